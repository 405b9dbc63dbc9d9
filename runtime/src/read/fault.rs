//! Why a field has no value, in seven bytes.
//!
//! Every field of every record has room for a fault, so its size decides the memory that a long list takes. The words
//! are kept once, in a table that the spec bounds: a few entries for each field that is read.

use std::sync::{LazyLock, Mutex, MutexGuard};

use indexmap::IndexSet;

use super::source::{Misfit, Place};
use crate::sync::lock;

/// A [`Misfit`], packed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    entry: [u8; 3],
    position: [u8; 4],
}

fn table() -> MutexGuard<'static, IndexSet<Misfit>> {
    static TABLE: LazyLock<Mutex<IndexSet<Misfit>>> = LazyLock::new(Mutex::default);
    lock(&TABLE)
}

impl Fault {
    #[cold]
    pub(super) fn pack(mut misfit: Misfit) -> Self {
        let position = match &mut misfit.place {
            Place::Whole => 0,
            Place::Byte(position) | Place::Line(position) => std::mem::take(position),
        };
        let [low, middle, high, ..] = table().insert_full(misfit).0.to_le_bytes();
        Self { entry: [low, middle, high], position: u32::try_from(position).unwrap_or(u32::MAX).to_le_bytes() }
    }

    pub(super) fn unpack(self) -> Misfit {
        let [low, middle, high] = self.entry;
        let mut misfit = table()[u32::from_le_bytes([low, middle, high, 0]) as usize];
        if let Place::Byte(position) | Place::Line(position) = &mut misfit.place {
            *position = u32::from_le_bytes(self.position).into();
        }
        misfit
    }
}
