//! Runs the tools that Facade generates, and serves them over MCP.

mod error;
#[doc(hidden)]
pub mod private;

pub use error::{Code, Effect, Error, FunctionError, Result, Stage, StartError};

/// A boxed future that can move between threads.
pub type BoxFuture<'a, T> = std::pin::Pin<Box<dyn Future<Output = T> + Send + 'a>>;
