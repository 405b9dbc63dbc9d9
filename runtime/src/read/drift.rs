//! Counts how replies differ from their declared types, for `facade probe`.
//!
//! If `FACADE_DRIFT_FILE` is set, each reply that is read adds lines of JSON to that file, one for each thing seen:
//! `{"type": "Order", "key": "TOTAL", "seen": "misfit", "expected": "a decimal", "found": "null", "count": 3}`.
//! No line holds a value of a reply.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::Write as _;
use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::Serialize;

use super::source::{MISSING, Misfit, Read, Reason};

#[derive(PartialEq, Eq, Hash, Serialize)]
struct Observation {
    #[serde(rename = "type")]
    of: Option<&'static str>,
    key: Option<&'static str>,
    #[serde(flatten)]
    seen: Seen,
}

#[derive(PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "seen", rename_all = "snake_case")]
pub(super) enum Seen {
    /// A record that could have had the key.
    Record,
    /// The key, with any value.
    Key,
    /// A record that lacks a key that it needs.
    Missing,
    Misfit {
        expected: &'static str,
        found: &'static str,
    },
    /// A code that fell to `otherwise`.
    UnknownCode,
    /// A reply that is not in its format, or an expression that fails on it.
    Failure {
        cause: String,
    },
}

static FILE: LazyLock<Option<File>> =
    LazyLock::new(|| File::options().append(true).open(std::env::var_os("FACADE_DRIFT_FILE")?).ok());

thread_local! {
    // A reply is read without a pause, so on one thread.
    static WATCHING: Cell<bool> = const { Cell::new(false) };
    static UNKNOWN_CODE: Cell<bool> = const { Cell::new(false) };
    static COUNTS: RefCell<IndexMap<Observation, u64>> = RefCell::default();
}

/// Runs `read`, and writes down what it saw.
pub(super) fn watch(read: &mut dyn FnMut() -> Read<()>) -> Read<()> {
    if FILE.is_none() {
        return read();
    }
    WATCHING.set(true);
    let result = read();
    WATCHING.set(false);
    match result.as_ref().map_err(|stop| &*stop.0) {
        Ok(()) => {}
        Err(Reason::Misfit(misfit)) => note_misfit(misfit),
        Err(Reason::Broken(cause)) => note(None, Seen::Failure { cause: cause.clone() }),
    }
    note_code(None);
    flush();
    result
}

#[inline]
pub(super) fn is_watching() -> bool {
    WATCHING.get()
}

#[cold]
pub(super) fn note(field: Option<(&'static str, &'static str)>, seen: Seen) {
    let (of, key) = field.unzip();
    count(Observation { of, key, seen });
}

#[cold]
pub(super) fn note_misfit(misfit: &Misfit) {
    let Misfit { expected, found, field, .. } = *misfit;
    note(field, if found == MISSING { Seen::Missing } else { Seen::Misfit { expected, found } });
}

/// An enum does not know which field it is read for: that field calls [`note_code`] next.
pub(super) fn saw_unknown_code() {
    UNKNOWN_CODE.set(is_watching());
}

#[cold]
pub(super) fn note_code(field: Option<(&'static str, &'static str)>) {
    if UNKNOWN_CODE.take() {
        note(field, Seen::UnknownCode);
    }
}

/// For the filter `to`, which works after the reply has been read. `enumeration` is the path of the Rust type.
pub(crate) fn note_unknown_code_of(enumeration: &'static str) {
    if FILE.is_some() {
        count(Observation { of: enumeration.rsplit("::").next(), key: None, seen: Seen::UnknownCode });
        flush();
    }
}

/// For an expression that fails on what a reply holds.
pub(crate) fn note_failure(cause: &str) {
    if FILE.is_some() {
        note(None, Seen::Failure { cause: cause.to_owned() });
        flush();
    }
}

fn count(observation: Observation) {
    COUNTS.with_borrow_mut(|counts| *counts.entry(observation).or_default() += 1);
}

fn flush() {
    let Some(mut file) = FILE.as_ref() else { return };
    let mut lines = String::new();
    for (observation, count) in COUNTS.take() {
        let mut line = serde_json::json!(observation);
        line["count"] = count.into();
        lines += &format!("{line}\n");
    }
    if let Err(error) = file.write_all(lines.as_bytes()) {
        tracing::warn!("cannot write to FACADE_DRIFT_FILE: {error}");
    }
}
