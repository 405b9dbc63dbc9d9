//! Regular expressions of a spec.

use std::sync::OnceLock;

use regex::Regex;

/// A regular expression that is compiled when it is first used.
#[derive(Debug)]
pub struct Pattern {
    written: &'static str,
    translated: &'static str,
    compiled: OnceLock<Option<Regex>>,
}

impl Pattern {
    /// `written` is as the spec has it, and `translated` means the same to the `regex` crate.
    pub const fn new(written: &'static str, translated: &'static str) -> Self {
        Self { written, translated, compiled: OnceLock::new() }
    }

    /// The pattern as the spec and the schemas have it.
    pub const fn written(&self) -> &'static str {
        self.written
    }

    /// Whether it matches anywhere in `text`.
    pub fn is_match(&self, text: &str) -> bool {
        self.regex().is_some_and(|regex| regex.is_match(text))
    }

    /// The first group of the first match or, if the pattern has no group, the match.
    pub fn find(&self, text: &str) -> Option<String> {
        let regex = self.regex()?;
        let found = if regex.captures_len() > 1 { regex.captures(text)?.get(1) } else { regex.find(text) };
        found.map(|found| found.as_str().to_owned())
    }

    /// The checker has compiled it before, so this is none only for code that no spec made.
    fn regex(&self) -> Option<&Regex> {
        self.compiled.get_or_init(|| Regex::new(self.translated).ok()).as_ref()
    }
}
