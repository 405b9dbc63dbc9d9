//! Everything that generated code names. It is no public interface: it changes with the code generator.

pub use {schemars, serde, serde_json};

pub use crate::BoxFuture;
pub use crate::error::{Code, Error, FunctionError, Result, StartError, function};
