//! Reads a reply straight into the types that a tool declares.
//!
//! Each format is a [`Source`], which knows syntax alone. Each type is [`Readable`], and holds the rules for its
//! values, which are the same for every format. They meet through `dyn`, so generated code instantiates no parser.

mod body;
mod containers;
#[cfg(feature = "csv")]
mod csv;
mod json;
mod record;
mod scalars;
mod source;
mod text;
#[cfg(feature = "xml")]
mod xml;

pub use body::Format;
pub(crate) use body::{Body, read_json};
pub use containers::Boxed;
pub use record::{Field, Record, Shape, Slot};
pub use scalars::{read_code, want_code};
pub use source::{Readable, Source, Stop, Want};
