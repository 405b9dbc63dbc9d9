//! A tool's arguments: what is allowed, how they are checked, and how a handler gets them as its input type.
//!
//! Checked arguments are canonical, so that two calls which mean the same are equal: keys stand in the order of the
//! inputs, defaults are filled in, what is left out has no key, and each value has the JSON type of its schema.

mod check;
mod param;
#[cfg(test)]
mod tests;
mod typed;

pub(crate) use check::check;
pub use param::{Carried, Kind, Param};
pub use typed::{Argument, Nullable, member};
