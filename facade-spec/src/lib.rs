//! Parses and checks Facade specs.

pub mod diagnostic;
pub mod document;
pub mod files;
pub mod ir;
pub mod pattern;
pub mod provenance;
pub mod schema;
pub mod section;
pub mod source;
pub mod types;
pub mod yaml;

pub use diagnostic::{Code, Diagnostic};
pub use files::{Disk, Files};
pub use source::{Sources, Span, Text};
