//! Runs the tools that Facade generates, and serves them over MCP.
//!
//! Generated code has a [`Spec`], named `SPEC`. There are three ways to use it:
//!
//! - [`main`] is a whole server, on stdio or HTTP.
//! - [`Facade::tool_router`] mounts the tools in an rmcp server of your own.
//! - Each tool is also a plain function, which takes a [`Facade`] and a [`Caller`], and fails with an [`Error`].
//!
//! The features `http`, `auth`, `otlp`, `xml`, `csv`, `sqlite` and `postgres` are all on by default.

// What only a feature uses is unused without it. Dead code shows in a build with all of them.
#![cfg_attr(
    not(all(feature = "auth", feature = "otlp", feature = "xml", feature = "csv", feature = "sqlite")),
    allow(dead_code, unused_imports, unused_variables)
)]

mod arguments;
#[cfg(feature = "http")]
mod auth;
mod builtins;
mod caller;
mod confirm;
mod context;
mod control;
mod data_folder;
mod dispatch;
mod env;
mod error;
mod facade;
pub mod journal;
mod limits;
#[doc(hidden)]
pub mod private;
mod read;
mod seal;
mod server;
mod spec;
mod success;
mod sync;
mod telemetry;
mod text_file;
mod upstream;
mod value;
mod write;

pub use arguments::Nullable;
pub use caller::Caller;
pub use error::{Code, Effect, Error, FunctionError, Result, Stage, StartError};
pub use facade::Facade;
pub use mimalloc::MiMalloc as Allocator;
pub use rmcp;
pub use server::main;
pub use spec::Spec;
pub use value::{Date, Decimal, Entry, Excerpt, Limited, Map, Timestamp, Window};

pub(crate) use context::Context;
pub(crate) use env::Env;
pub(crate) use spec::Tool;
pub(crate) use success::Success;

/// A boxed future that can move between threads.
pub type BoxFuture<'a, T> = std::pin::Pin<Box<dyn Future<Output = T> + Send + 'a>>;
