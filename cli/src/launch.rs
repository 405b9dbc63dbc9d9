//! The command line and the environment of a spec's server: with the `.env` beside the spec, or with the mock.

use std::io;
use std::path::PathBuf;
use std::process::Command;

use facade_spec::scenario::{self, Defaults};
use facade_spec::section::{Named, entries};
use facade_spec::{Disk, Text};
use tempfile::TempDir;

use crate::compile::{self, Profile};
use crate::load::{Loaded, refuse_errors};
use crate::mock::{Mock, Wiring};
use crate::report::Format;
use crate::{Result, dot_env};

const CALLER: &str = "FACADE_CALLER";

/// How to start a server, for `#[command(flatten)]`.
#[derive(Clone, Default, clap::Args)]
pub struct Options {
    /// Answer from the scenarios' default replies, and reach no real system
    #[arg(long)]
    pub mock: bool,
    /// The caller's claims, such as {"sub": "u-1", "scope": "orders.read"} [default: $FACADE_CALLER]
    #[arg(long, value_name = "JSON")]
    pub caller: Option<String>,
    /// Compile with optimisations
    #[arg(long)]
    pub release: bool,
}

/// What a server needs for as long as it runs.
pub struct Launch {
    /// The claims that the server is given, as JSON.
    pub caller: Option<String>,
    binary: PathBuf,
    variables: Vec<(String, String)>,
    mocked: Option<(Mock, Wiring, TempDir)>,
}

impl Launch {
    /// Compiles the spec, and starts the mock if it is wanted.
    pub fn new(loaded: &mut Loaded, options: &Options) -> Result<Self> {
        let (default_caller, variables, mocked) = if options.mock {
            let defaults = read_defaults(loaded)?;
            let (mock, wiring) = (Mock::start()?, Wiring::new(&mut loaded.spec));
            mock.forget_requests();
            defaults.iter().flat_map(|defaults| &defaults.upstream).for_each(|routes| mock.script(routes));
            let given: Vec<_> = defaults.iter().flat_map(|defaults| pairs(&defaults.env)).collect();
            let variables = wiring.variables(&mock, &given).into_iter().collect();
            (caller_of(&defaults), variables, Some((mock, wiring, tempfile::tempdir()?)))
        } else {
            let variables = dot_env::additions(loaded.folder())?;
            (dot_env::value(&variables, CALLER), variables, None)
        };
        let in_environment = std::env::var(CALLER).ok().filter(|claims| !claims.is_empty());
        let caller = options.caller.clone().or(in_environment).or(default_caller);
        let profile = if options.release { Profile::Release } else { Profile::Instant };
        let binary = compile::server(&loaded.spec, &loaded.file, profile)?;
        Ok(Self { caller, binary, variables, mocked })
    }

    pub fn command(&self) -> Command {
        let mut server = Command::new(&self.binary);
        match &self.mocked {
            Some((_, wiring, scratch)) => {
                wiring.apply(&mut server, &self.variables.iter().cloned().collect(), scratch.path());
            }
            None => drop(server.envs(self.variables.iter().cloned())),
        }
        server.envs(self.caller.iter().map(|caller| (CALLER, caller)));
        server
    }
}

/// The names and values of an `env` key.
pub fn pairs(env: &Option<Named<Text>>) -> impl Iterator<Item = (&str, &str)> {
    entries(env).iter().filter_map(|(name, value)| Some((name.as_str(), value.as_ref()?.as_str())))
}

fn caller_of(defaults: &[Defaults]) -> Option<String> {
    let claims = &defaults.iter().rev().find_map(|defaults| defaults.caller.as_ref())?.0;
    (!claims.0.is_null()).then(|| claims.text())
}

/// The `defaults` of all scenario files, the first file's last, so that it prevails.
fn read_defaults(loaded: &mut Loaded) -> Result<Vec<Defaults>> {
    let mut diagnostics = Vec::new();
    let suites = scenario::read(&Disk, &loaded.file, &mut loaded.sources, &mut diagnostics);
    refuse_errors(&diagnostics, &loaded.sources, Format::Text, &mut io::stderr())?;
    Ok(suites.into_iter().rev().filter_map(|suite| suite.defaults).collect())
}
