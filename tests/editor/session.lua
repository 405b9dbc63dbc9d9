-- Edits tools/orders.yaml in Neovim, and prints as JSON what the editor was shown. setup.lua is the manual's set-up.

dofile('setup.lua')
vim.cmd.filetype('on')

local published = 0
vim.api.nvim_create_autocmd('DiagnosticChanged', { callback = function() published = published + 1 end })

--- The errors that the editor shows once `action` has caused a check.
---@param action fun()
---@return table[]
local function errors_after(action)
  local before = published
  action()
  assert(vim.wait(30000, function() return published > before end, 5), 'no diagnostics came')
  local errors = vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR })
  return vim.tbl_map(function(error) return { error.lnum, error.col, error.message } end, errors)
end

---@param text string
local function retype_last_line(text)
  vim.api.nvim_buf_set_lines(0, -2, -1, true, { text })
end

--- Asks at the end of the last line.
---@param method string
---@return table
local function ask(method)
  local line = vim.api.nvim_buf_line_count(0) - 1
  local position = { line = line, character = vim.str_utfindex(vim.fn.getline('$'), 'utf-16') }
  local params = { textDocument = vim.lsp.util.make_text_document_params(0), position = position }
  local answer = assert(vim.lsp.get_clients({ name = 'facade' })[1]:request_sync(method, params, 30000, 0))
  return assert(answer.result, vim.inspect(answer))
end

local seen = {}
seen.opened = errors_after(function() vim.cmd.edit('tools/orders.yaml') end)
seen.hover = ask('textDocument/hover').contents.value
seen.misspelt = errors_after(function() retype_last_line('      номер: order.ORD_NUM') end)

errors_after(function() retype_last_line('      total: order.') end)
local items = ask('textDocument/completion')
seen.fields = vim.tbl_map(function(item) return item.label .. ': ' .. item.detail end, items)
seen.completed = errors_after(function() vim.lsp.util.apply_text_edits({ items[2].textEdit }, vim.fn.bufnr(), 'utf-16') end)
seen.completed_line = vim.fn.getline('$')

errors_after(function() retype_last_line('      number: order.ORD_NO') end)
vim.o.hidden = true
vim.lsp.util.show_document(ask('textDocument/definition'), 'utf-16')
seen.definition = { vim.fn.expand('%:t'), vim.fn.expand('<cword>') }

vim.cmd.substitute('/ORD_NO/NUMBER/')
vim.cmd.buffer('tools/orders.yaml')
seen.follows_the_document = vim.wait(30000, function()
  return #vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR }) == 1
end, 5)

io.stdout:write(vim.json.encode(seen))
