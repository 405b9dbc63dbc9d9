-- Posts the lines of a file in turn, counts replies that are not successes, and prints a line of JSON.
-- A line is a bearer token, which may be empty, a tab, and a body. The second argument is a pause in milliseconds.

local requests, turn, threads = {}, 0, {}
failed, typed = 0, 0

function setup(thread) table.insert(threads, thread) end

function init(args)
  for line in io.lines(args[1]) do
    local token, body = line:match("^([^\t]*)\t(.*)$")
    wrk.headers["Authorization"] = token ~= "" and "Bearer " .. token or nil
    table.insert(requests, wrk.format("POST", nil, nil, body))
  end
  local pause = tonumber(args[2])
  if pause > 0 then delay = function() return math.random(0, 2 * pause) end end
end

function request()
  turn = turn % #requests + 1
  return requests[turn]
end

function response(status, _, body)
  if status ~= 200 or not body:find('"structuredContent"', 1, true) or body:find('"isError":true', 1, true) then
    failed = failed + 1
    if status == 200 and body:find('"facade/error"', 1, true) and not body:find('"internal"', 1, true) then
      typed = typed + 1
    end
  end
end

function done(summary, latency)
  local e = summary.errors
  print(string.format('{"calls":%d,"micros":%d,"p50":%d,"p99":%d,"errors":%d,"typed_errors":%d}', summary.requests,
    summary.duration, latency:percentile(50), latency:percentile(99),
    threads[1]:get("failed") + e.connect + e.read + e.write + e.timeout, threads[1]:get("typed")))
end
