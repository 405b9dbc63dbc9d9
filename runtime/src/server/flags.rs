//! The server's command line, which is made of the flags that each part declares.

use clap::{Arg, ArgAction, Command};

use crate::env::Flag;
use crate::{Env, Spec};

const GROUPS: &[(&str, &[Flag])] = &[
    ("Serving", super::FLAGS),
    #[cfg(feature = "http")]
    ("HTTP", super::http::FLAGS),
    #[cfg(feature = "http")]
    ("Sign-in", crate::auth::FLAGS),
    ("Logs and traces", crate::telemetry::FLAGS),
    ("Limits", crate::limits::FLAGS),
    ("State", crate::write::FLAGS),
];

pub(crate) fn all() -> impl Iterator<Item = &'static Flag> {
    GROUPS.iter().flat_map(|&(_, flags)| flags)
}

/// The variables of the process, with the command line's flags over them. Exits on `--help` or a wrong flag.
pub(super) fn read(spec: &Spec) -> Env {
    let mut env = Env::of_process();
    if std::env::args_os().len() > 1 {
        let mut given = command(spec).get_matches();
        for flag in all() {
            if let Some(value) = given.remove_one(flag.long) {
                env.set(flag, value);
            }
        }
    }
    env
}

fn command(spec: &Spec) -> Command {
    let flags = GROUPS.iter().flat_map(|&(heading, flags)| flags.iter().map(move |flag| argument(heading, flag)));
    let variables: String = (spec.env.iter())
        .map(|variable| format!("\n  {}{}", variable.name, if variable.required { "" } else { " (optional)" }))
        .collect();
    let variables = if variables.is_empty() { variables } else { format!("Variables of this spec:{variables}\n\n") };
    Command::new(spec.name)
        .version(spec.version)
        .about(format!("An MCP server. {}", spec.description.unwrap_or_default()))
        .args(flags)
        .args_override_self(true)
        .after_help(format!(
            "{variables}In place of any variable NAME, NAME_FILE may name a file that holds its value."
        ))
}

fn argument(heading: &'static str, flag: &Flag) -> Arg {
    let argument = Arg::new(flag.long)
        .long(flag.long)
        .help(format!("{} [env: {}]", flag.help, flag.variable))
        .help_heading(heading);
    match flag.value {
        Some(name) => argument.value_name(name),
        None => argument.action(ArgAction::Set).num_args(0).default_missing_value("true"),
    }
}
