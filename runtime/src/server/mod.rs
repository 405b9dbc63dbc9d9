//! Serves a spec over MCP, as a whole program.

mod exchange;
pub(crate) mod flags;
mod handler;
#[cfg(feature = "http")]
mod http;
mod message;
mod question;
mod reply;
mod stdio;
#[cfg(all(test, feature = "http"))]
mod tests;

use std::io::IsTerminal as _;
use std::num::NonZeroU16;
use std::process::ExitCode;
use std::time::Duration;

use crate::env::Flag;
use crate::{Env, Facade, Spec, StartError, telemetry};

const HTTP: Flag =
    Flag::new("http", "FACADE_HTTP", "ADDR", "Serve Streamable HTTP at /mcp on this address, in place of stdio");
const CHECK_CONFIG: Flag = Flag::switch(
    "check-config",
    "FACADE_CHECK_CONFIG",
    "Name every setting that is missing or wrong, and do not serve",
);
pub(crate) const CALLER: Flag = Flag::new(
    "caller",
    "FACADE_CALLER",
    "JSON",
    r#"On stdio, the caller's claims, such as {"sub":"u-1","scope":"a b"}"#,
);
const MAX_REQUEST: Flag =
    Flag::new("max-request", "FACADE_MAX_REQUEST", "SIZE", "The largest message from a client [default: 4MiB]");
const DRAIN: Flag =
    Flag::new("drain", "FACADE_DRAIN", "TIME", "After SIGTERM, how long open calls may go on [default: 25s]");
const THREADS: Flag = Flag::new(
    "threads",
    "FACADE_THREADS",
    "N",
    "Threads that run calls [default: 1 on stdio, one for each core on HTTP]",
);
const FLAGS: &[Flag] = &[HTTP, CHECK_CONFIG, CALLER, MAX_REQUEST, DRAIN, THREADS];

/// The settings of both transports.
#[derive(Clone, Copy, Default)]
struct Settings {
    max_request: usize,
    drain: Duration,
}

enum Transport {
    Stdio(Settings),
    #[cfg(feature = "http")]
    Http(Box<http::Setup>),
}

/// Runs the whole server of `spec`: reads the command line and the environment, and serves until it is told to stop.
///
/// ```no_run
/// # use facade_runtime::Spec;
/// # static SPEC: Spec = Spec { name: "", version: "", description: None, env: &[], upstreams: &[], tools: &[] };
/// fn main() -> std::process::ExitCode {
///     facade_runtime::main(&SPEC)
/// }
/// ```
pub fn main(spec: &'static Spec) -> ExitCode {
    let ended = run(spec, flags::read(spec));
    telemetry::flush();
    let Err(error) = ended else { return ExitCode::SUCCESS };
    eprintln!("{} cannot start:", spec.name);
    error.problems().iter().for_each(|problem| eprintln!("  - {problem}"));
    ExitCode::FAILURE
}

fn run(spec: &'static Spec, mut env: Env) -> Result<(), StartError> {
    let mut problems = StartError::default();
    let facade = problems.gather(Facade::start(spec, &mut env));
    problems.gather(telemetry::install(&env));
    let only_check = problems.gather(env.switch(&CHECK_CONFIG)).unwrap_or_default();
    let threads = problems.gather(env.parsed::<NonZeroU16>(&THREADS)).flatten();
    let settings = problems.gather(Settings::new(&env)).unwrap_or_default();
    let transport = problems.gather(Transport::new(spec, &env, settings));
    problems.check()?;
    let (facade, transport) = facade.zip(transport).ok_or_else(StartError::default)?;
    if only_check {
        println!("The settings of {} {} are complete.", spec.name, spec.version);
        return Ok(());
    }

    let threads = threads.map_or_else(|| transport.usual_threads(), |threads| threads.get().into());
    let runtime = match threads {
        1 => tokio::runtime::Builder::new_current_thread().enable_all().build(),
        _ => tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build(),
    };
    let runtime = runtime.map_err(StartError::new)?;
    let served = runtime.block_on(transport.serve(facade));
    // A read of standard input may still be blocking a thread.
    runtime.shutdown_background();
    served
}

impl Settings {
    fn new(env: &Env) -> Result<Self, StartError> {
        let mut problems = StartError::default();
        let max_request = problems.gather(env.size(&MAX_REQUEST)).flatten().unwrap_or(4 << 20);
        let drain = problems.gather(env.duration(&DRAIN)).flatten().unwrap_or(Duration::from_secs(25));
        problems.check().map(|()| Self { max_request, drain })
    }
}

impl Transport {
    fn new(spec: &'static Spec, env: &Env, settings: Settings) -> Result<Self, StartError> {
        match env.setting(&HTTP) {
            None => Ok(Self::Stdio(settings)),
            #[cfg(feature = "http")]
            Some(_) => Ok(Self::Http(Box::new(http::Setup::new(spec, env, settings)?))),
            #[cfg(not(feature = "http"))]
            Some(_) => Err(HTTP.problem("this server was built without the feature `http` of facade-runtime")),
        }
    }

    fn usual_threads(&self) -> usize {
        match self {
            Self::Stdio(_) => 1,
            #[cfg(feature = "http")]
            Self::Http(_) => std::thread::available_parallelism().map_or(1, usize::from),
        }
    }

    async fn serve(self, facade: Facade) -> Result<(), StartError> {
        let stop = stop_signal().map_err(StartError::new)?;
        match self {
            Self::Stdio(settings) => {
                if std::io::stdin().is_terminal() {
                    eprintln!("Waiting for an MCP client on standard input. See --help for other ways to serve.");
                }
                stdio::serve(facade, settings, rmcp::transport::io::stdio_pipes(), stop).await;
            }
            #[cfg(feature = "http")]
            Self::Http(setup) => setup.bind(facade)?.serve(stop).await,
        }
        Ok(())
    }
}

/// Ends at SIGTERM or Ctrl-C, both of which are caught from now on.
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let (mut terminate, mut interrupt) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?)
    };
    #[cfg(windows)]
    let (mut terminate, mut interrupt) = (tokio::signal::windows::ctrl_shutdown()?, tokio::signal::windows::ctrl_c()?);
    Ok(async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
        tracing::info!("stopping once the open calls have ended");
    })
}
