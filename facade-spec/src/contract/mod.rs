//! What a facade promises and does, for a reviewer: the files of `contract/`, and what [`diff`](crate::diff) compares.
//!
//! Each step takes its input apart without `..`: the checked form here, and the contract in the review page and the
//! diff. A key that is added to the language does not compile until all three have a place for it.

mod call;
mod diagram;
mod errors;
mod folder;
mod formula;
mod meaning;
mod page;
mod server;
mod setting;
mod spelling;
mod steps;
mod tool;
mod values;

pub use call::{Call, Outcome, Sent};
pub use errors::{Cause, PossibleError, next_step};
pub use folder::{Folder, Update, assert_fresh};
pub use formula::{Formula, Time};
pub use server::{Server, Upstream};
pub use setting::{Setting, Settings};
pub use steps::{Rule, Steps};
pub use tool::{Claim, Repeat, Tool};
pub use values::{Exposure, Input, Leaving, Output, Slot, describe_codes, describe_limits};

/// The value of `facade_contract` in each file. It rises when a key goes or changes its meaning.
pub const FORMAT_VERSION: u32 = 1;
