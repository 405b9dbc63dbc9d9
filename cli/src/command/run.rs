use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::Write;
use std::process::Command;

use anyhow::{Context, ensure};
use serde_json::{Map, Value, json};

use crate::launch::{self, Launch};
use crate::load::{Loaded, SpecPath};
use crate::{Result, Status, dot_env};

const EXAMPLES: &str = "\
Examples:
  facade run                             Serve the spec in this folder on stdio
  facade run shop --mock --http 127.0.0.1:8080
  facade run shop --print-config         The entry for an MCP client's settings
  facade run shop -- --help              The server's own flags

Variables come from the environment, then from the .env beside the spec.";

/// Serve a spec over MCP
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    spec: SpecPath,
    #[command(flatten)]
    launch: launch::Options,
    /// Serve Streamable HTTP at /mcp on this address, and not stdio
    #[arg(long, value_name = "ADDR")]
    http: Option<String>,
    /// Print the entry for an MCP client's settings, and serve nothing
    #[arg(long)]
    print_config: bool,
    /// Flags for the server
    #[arg(last = true, value_name = "FLAGS")]
    flags: Vec<OsString>,
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<Status> {
    let mut loaded = args.spec.load()?;
    if args.print_config {
        writeln!(out, "{:#}", json!({ "mcpServers": { loaded.spec.name.as_str(): client_entry(&args, &loaded)? } }))?;
        return Ok(Status::Fine);
    }
    let launch = Launch::new(&mut loaded, &args.launch)?;
    let mut server = launch.command();
    server.args(args.http.iter().flat_map(|address| ["--http", address])).args(&args.flags);
    // Signals and the exit status are then the server's own. The mock needs this process to stay.
    #[cfg(unix)]
    if !args.launch.mock {
        return Err(std::os::unix::process::CommandExt::exec(&mut server)).context("cannot start the server");
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(supervise(server))
}

/// Runs the server until it ends, or this process is told to.
async fn supervise(server: Command) -> Result<Status> {
    #[cfg(unix)]
    let mut told = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut told = tokio::signal::windows::ctrl_close()?;
    let mut server = tokio::process::Command::from(server).spawn().context("cannot start the server")?;
    let ended = tokio::select! {
        ended = server.wait() => ended?,
        // A terminal has sent the same signal to the server.
        _ = tokio::signal::ctrl_c() => return stop(server).await,
        _ = told.recv() => return stop(server).await,
    };
    ensure!(ended.success(), "the server ended with {ended}");
    Ok(Status::Fine)
}

async fn stop(mut server: tokio::process::Child) -> Result<Status> {
    const GRACE: std::time::Duration = std::time::Duration::from_millis(500);
    if tokio::time::timeout(GRACE, server.wait()).await.is_err() {
        server.kill().await?;
    }
    Ok(Status::Fine)
}

fn client_entry(args: &Args, loaded: &Loaded) -> Result<Value> {
    if let Some(address) = &args.http {
        return Ok(json!({ "type": "http", "url": format!("http://{address}/mcp") }));
    }
    let mut words = vec![OsString::from("run"), std::path::absolute(&loaded.file)?.into()];
    words.extend(args.launch.mock.then(|| "--mock".into()));
    words.extend(args.launch.release.then(|| "--release".into()));
    words.extend((!args.flags.is_empty()).then(|| "--".into()));
    let words: Vec<_> = words.iter().chain(&args.flags).map(|word| word.to_string_lossy()).collect();

    let mut env = if args.launch.mock { Map::new() } else { variables_to_fill_in(loaded)? };
    env.extend(args.launch.caller.iter().map(|caller| ("FACADE_CALLER".to_owned(), json!(caller))));
    Ok(json!({ "command": std::env::current_exe()?.to_string_lossy(), "args": words, "env": env }))
}

/// No value of a variable is printed: those in `.env` are read from there, and the others are left for the user.
fn variables_to_fill_in(loaded: &Loaded) -> Result<Map<String, Value>> {
    let in_file = dot_env::read(loaded.folder())?;
    let is_missing =
        |wanted: &str| in_file.iter().all(|(name, _)| name != wanted && name.strip_suffix("_FILE") != Some(wanted));
    let required = loaded.spec.env.iter().filter(|variable| variable.required && is_missing(&variable.name));
    let mut env: Map<_, _> = required.map(|variable| (variable.name.clone(), json!(""))).collect();
    if loaded.spec.tools.iter().any(|tool| tool.needs_caller) && is_missing("FACADE_CALLER") {
        let scopes = loaded.spec.tools.iter().flat_map(|tool| &tool.scopes).map(|scope| scope.as_str());
        let scopes = Vec::from_iter(BTreeSet::from_iter(scopes)).join(" ");
        env.insert("FACADE_CALLER".into(), json!({ "sub": "me", "scope": scopes }).to_string().into());
    }
    Ok(env)
}
