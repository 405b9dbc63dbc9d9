//! What the end-to-end tests share. Everything here panics on failure, with what the command said.

mod cli;
pub mod clients;
#[cfg(unix)]
mod gitea;
pub mod http;
pub mod ledger;
pub mod postgres;
mod project;
pub mod random;
pub mod rig;
mod served;

use std::path::{Path, PathBuf};

pub use cli::{Run, facade, run};
pub use facade_cli::mcp::{Answer, Client, Hooks};
pub use facade_cli::mock::Mock;
pub use facade_cli::parallel::until;
#[cfg(unix)]
pub use gitea::Gitea;
pub use project::Project;
pub use served::{Served, signal, terminate};

/// The root of the repository.
pub fn root() -> &'static Path {
    static ROOT: std::sync::LazyLock<PathBuf> = std::sync::LazyLock::new(|| {
        let package = std::env::var_os("CARGO_MANIFEST_DIR").map_or(env!("CARGO_MANIFEST_DIR").into(), PathBuf::from);
        package.ancestors().find(|folder| folder.join("Cargo.lock").exists()).unwrap().to_owned()
    });
    &ROOT
}

/// Where the scripts of `.ci/setup` install programs.
pub fn tools() -> PathBuf {
    let variable = |name| std::env::var_os(name).map(PathBuf::from);
    let cache = || variable("XDG_CACHE_HOME").unwrap_or_else(|| std::env::home_dir().unwrap().join(".cache"));
    variable("FACADE_TOOLS").unwrap_or_else(|| cache().join("facade-tools"))
}

/// A port of loopback on which nothing listens. It lies below those that the system hands out, so it stays free while
/// its server restarts.
pub fn free_port() -> u16 {
    let is_free = |port: &u16| std::net::TcpListener::bind(("127.0.0.1", *port)).is_ok();
    std::iter::repeat_with(|| fastrand::u16(20_000..32_000)).take(100).find(is_free).expect("a port is free")
}
