//! One module for each command, with its `Args` and its `run`.

use std::io::Write;

use crate::{Result, Status};

mod add;
mod build;
mod call;
mod check;
mod clean;
mod completions;
mod contract;
mod diff;
mod expand;
mod impact;
mod journal;
mod lsp;
mod new;
mod probe;
mod run;
mod schema;
mod test;

/// The help of a command is the doc comment and the `after_help` of its `Args`.
macro_rules! commands {
    ($($variant:ident $module:ident,)*) => {
        #[derive(clap::Subcommand)]
        pub enum Command {
            $($variant($module::Args),)*
        }

        impl Command {
            pub fn run(self, out: &mut dyn Write) -> Result<Status> {
                match self {
                    $(Self::$variant(args) => $module::run(args, out),)*
                }
            }
        }
    };
}

commands! {
    New new,
    Add add,
    Check check,
    Call call,
    Run run,
    Test test,
    Build build,
    Expand expand,
    Contract contract,
    Diff diff,
    Probe probe,
    Impact impact,
    Journal journal,
    Schema schema,
    Clean clean,
    Lsp lsp,
    Completions completions,
}
