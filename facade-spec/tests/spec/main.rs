//! The tests of this crate that need no compiler, as modules of one binary so that they are linked once.

mod documents;
mod review;
