//! The operators, filters and functions of the spec language, which generated code calls by name.

mod convert;
mod dates;
mod fault;
mod index;
mod lists;
mod numbers;
mod order;
#[cfg(test)]
mod tests;
mod texts;

pub use convert::*;
pub use dates::*;
pub use fault::*;
pub use index::Index;
pub use lists::*;
pub use numbers::*;
pub use order::*;
pub use texts::*;

use crate::error::Result;

/// `and` in three-valued logic. `right` is not evaluated if `left` is false.
pub fn and(left: Option<bool>, right: impl FnOnce() -> Result<Option<bool>>) -> Result<Option<bool>> {
    decided_by(false, left, right)
}

/// `or` in three-valued logic. `right` is not evaluated if `left` is true.
pub fn or(left: Option<bool>, right: impl FnOnce() -> Result<Option<bool>>) -> Result<Option<bool>> {
    decided_by(true, left, right)
}

fn decided_by(
    decisive: bool,
    left: Option<bool>,
    right: impl FnOnce() -> Result<Option<bool>>,
) -> Result<Option<bool>> {
    if left == Some(decisive) {
        return Ok(left);
    }
    right().map(|right| if right == Some(decisive) { right } else { left.and(right) })
}
