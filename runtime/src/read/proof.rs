//! Whether a reply shows anything of its type.
//!
//! A field that does not fit fails only who reads it, so `{}` passes for any record. That is not enough for a reply
//! that is taken as the proof of a write.

use super::fault::Fault;
use crate::error::{Error, Result};

/// What the values that were read say of a reply.
#[derive(Clone, Copy)]
pub enum Proof {
    /// Some plain value fits.
    Shown,
    /// No plain value fits, and this is the first that should have.
    Lacking(Fault),
    /// There is no plain value, and none was needed.
    Silent,
}

impl Proof {
    pub(super) fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Silent, _) | (_, Self::Shown) => other,
            _ => self,
        }
    }

    pub(crate) fn check(self) -> Result<()> {
        match self {
            Self::Lacking(fault) => Err(Error::upstream(fault.unpack())),
            Self::Shown | Self::Silent => Ok(()),
        }
    }
}
