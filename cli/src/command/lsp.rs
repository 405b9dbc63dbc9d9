use std::io::Write;

use crate::{Result, Status};

const EXAMPLES: &str = "\
An editor starts it. In Neovim:
  vim.lsp.config('facade', { cmd = { 'facade', 'lsp' }, filetypes = { 'yaml' } })
  vim.lsp.enable('facade')

It needs no compiler.";

/// Serve an editor: errors as you type, completion, hover and go to definition
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Editors add this by habit; there is no other transport
    #[arg(long, hide = true)]
    stdio: bool,
}

pub fn run(_: Args, out: &mut dyn Write) -> Result<Status> {
    crate::lsp::serve(out)
}
