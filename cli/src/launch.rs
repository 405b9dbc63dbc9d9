//! The command line and the environment of a spec's server: with the `.env` beside the spec, or with the mock.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{anyhow, bail};
use facade_spec::scenario::{self, Defaults};
use facade_spec::section::{Named, entries};
use facade_spec::{Disk, Sources, Text};
use tempfile::TempDir;

use crate::Result;
use crate::compile::{self, Profile};
use crate::load::{Loaded, refuse_errors};
use crate::mock::{Mock, Wiring};
use crate::report::Format;

const LARGEST_DOT_ENV: usize = 1 << 20;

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
        let chosen = options.caller.clone().or(std::env::var("FACADE_CALLER").ok());
        let (caller, variables, mocked) = if options.mock {
            let defaults = read_defaults(loaded)?;
            let (mock, wiring) = (Mock::start()?, Wiring::new(&mut loaded.spec));
            mock.forget_requests();
            defaults.iter().flat_map(|defaults| &defaults.upstream).for_each(|routes| mock.script(routes));
            let given: Vec<_> = defaults.iter().flat_map(|defaults| pairs(&defaults.env)).collect();
            let caller = defaults.iter().rev().find_map(|defaults| defaults.caller.as_ref());
            let caller = caller.filter(|caller| !caller.0.0.is_null()).map(|caller| caller.0.text());
            (caller, wiring.variables(&mock, &given).into_iter().collect(), Some((mock, wiring, tempfile::tempdir()?)))
        } else {
            let variables = dot_env(loaded.folder())?;
            (
                variables.iter().rfind(|(name, _)| name == "FACADE_CALLER").map(|(_, value)| value.clone()),
                variables,
                None,
            )
        };
        let profile = if options.release { Profile::Release } else { Profile::Instant };
        let binary = compile::server(&loaded.spec, &loaded.file, profile)?;
        Ok(Self { caller: chosen.or(caller), binary, variables, mocked })
    }

    pub fn command(&self) -> Command {
        let mut server = Command::new(&self.binary);
        match &self.mocked {
            Some((_, wiring, scratch)) => {
                wiring.apply(&mut server, &self.variables.iter().cloned().collect(), scratch.path());
            }
            None => drop(server.envs(self.variables.iter().cloned())),
        }
        server.envs(self.caller.iter().map(|caller| ("FACADE_CALLER", caller)));
        server
    }
}

/// The names and values of an `env` key.
pub fn pairs(env: &Option<Named<Text>>) -> impl Iterator<Item = (&str, &str)> {
    entries(env).iter().filter_map(|(name, value)| Some((name.as_str(), value.as_ref()?.as_str())))
}

/// The `defaults` of all scenario files, the first file's last, so that it prevails.
fn read_defaults(loaded: &mut Loaded) -> Result<Vec<Defaults>> {
    let mut diagnostics = Vec::new();
    let suites = scenario::read(&Disk, &loaded.file, &mut loaded.sources, &mut diagnostics);
    refuse_errors(&diagnostics, &loaded.sources, Format::Text, &mut io::stderr())?;
    Ok(suites.into_iter().rev().filter_map(|suite| suite.defaults).collect())
}

/// The variables of the `.env` in a folder, but for empty ones and those that the environment has already.
pub fn dot_env(folder: &Path) -> Result<Vec<(String, String)>> {
    let path = folder.join(".env");
    // A Python environment is often a folder of this name.
    if !path.is_file() {
        return Ok(Vec::new());
    }
    let mut sources = Sources::default();
    // No message shows a line of this file: it holds secrets.
    let file = sources.read(&Disk, &path, LARGEST_DOT_ENV, None);
    let file = file.map_err(|fault| anyhow!("{}: {}", path.display(), fault.message))?;
    // Only `${NAME}` stands for a variable. The library would also expand a password's `$word`, to nothing.
    const DOLLAR: &str = "\u{E000}";
    let text = sources[file].text.replace("\r\n", "\n").replace('$', DOLLAR).replace(&format!("{DOLLAR}{{"), "${");
    let mut variables = Vec::new();
    for entry in dotenvy::from_read_iter(text.as_bytes()) {
        match entry {
            Ok((name, value)) if value.is_empty() || std::env::var_os(&name).is_some() => {}
            Ok((name, value)) => variables.push((name, value.replace(DOLLAR, "$"))),
            Err(dotenvy::Error::LineParse(line, _)) => {
                let number = text[..text.find(line.trim()).unwrap_or(0)].matches('\n').count() + 1;
                let advice = "write NAME=value, with a value that has spaces, quotes or `\\` in single quotes";
                bail!("{}:{number}: {advice}", path.display());
            }
            Err(error) => bail!("{}: {error}", path.display()),
        }
    }
    Ok(variables)
}
