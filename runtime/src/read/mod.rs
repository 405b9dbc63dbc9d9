//! Reads a reply straight into the types that a tool declares.
//!
//! Each format is a [`Source`], which knows syntax alone. Each type is [`Readable`], and holds the rules for its
//! values, which are the same for every format. They meet through `dyn`, so generated code instantiates no parser.

mod body;
mod containers;
#[cfg(feature = "csv")]
mod csv;
mod drift;
mod fault;
mod field;
mod json;
mod members;
mod proof;
mod record;
mod scalars;
mod source;
#[cfg(all(test, feature = "xml", feature = "csv"))]
mod tests;
mod text;
#[cfg(feature = "xml")]
mod xml;

pub(crate) use body::{Body, read_json};
pub use body::{Format, read_bytes};
pub use containers::Boxed;
pub(crate) use drift::{note_failure, note_unknown_code_of};
pub use field::{Field, Slot};
pub use record::{Record, Shape};
pub use scalars::{read_code, want_code};
pub use source::{Readable, Source, Stop, Want};
