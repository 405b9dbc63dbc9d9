//! Turns a checked spec into a server binary.
//!
//! Cargo compiles the runtime and its dependencies, once for all specs (`runtime`). The generated crates are then
//! compiled by rustc alone (`rustc`), which spares an edit cargo's look at two hundred crates, and its lock.
//! A server is kept under a digest of all that it was made from, so an unchanged spec starts neither.

mod cache;
mod cargo;
mod crates;
mod runtime;
mod rustc;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use facade_spec::ir::Spec;

pub use cache::Cache;
pub use cargo::{cargo, messages};
pub use crates::around_tool;

use self::cache::digest;
use self::runtime::Runtime;
use self::rustc::Workshop;
use crate::Result;
use crate::progress::Progress;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    /// Compiles soonest, since it links the runtime as a shared library. It runs only while the cache has that.
    Instant,
    /// One file that stands alone.
    Quick,
    /// Runs fastest.
    Release,
}

/// The path, in the cache, of a server for `spec`, which was read from `file`.
pub fn server(spec: &Spec, file: &Path, profile: Profile) -> Result<PathBuf> {
    let functions = crates::functions_module(spec)?;
    let cache = Cache::open()?;
    let progress = Progress::default();
    let mut runtime = Runtime::obtain(&cache, profile, &facade_codegen::features(spec), &progress)?;
    let profile =
        if profile == Profile::Instant && !runtime.share(&cache, &progress)? { Profile::Quick } else { profile };
    let plan = crates::plan(spec, &functions, profile);

    // Each spec, and each group that `call` has cut out of one, keeps its own incremental state.
    let part = spec.tools.first().filter(|_| plan.groups.is_empty()).map(|tool| tool.name.as_str());
    let (file, shape) = (file.canonicalize()?, format!("{profile:?} {part:?}"));
    let folder = cache.workshop(&digest([file.as_os_str().as_encoded_bytes(), shape.as_bytes()]));
    let workshop = Workshop { folder: &folder, runtime: &runtime, profile, progress: &progress };
    let kept = || Some(cache.server(&workshop.digest(&plan))).filter(|server| cache::touch(server));
    if let Some(server) = kept() {
        return Ok(server);
    }

    let lock = cache::lock(&folder, &progress)?;
    if let Some(server) = kept() {
        return Ok(server);
    }
    let built = workshop.build(&plan, &spec.name, &lock)?;
    let server = cache.server(&workshop.digest(&plan));
    // A rename is whole or not at all, so a server in the cache is never half written.
    fs::rename(&built, &server).with_context(|| format!("cannot write {}", server.display()))?;
    cache.prune();
    Ok(server)
}
