//! Classifies what has changed between two specs: who breaks, what more may leave or be done, and the rest.
//!
//! It compares [contracts](crate::contract), by name and never by position, so the order of a spec's keys and its
//! division into files do not count.

mod call;
mod input;
mod outcome;
mod output;
mod pair;
mod pattern;
mod rule;
mod sent;
mod server;
mod setting;
mod slot;
mod tool;

use std::collections::HashMap;
use std::fmt::Display;

pub use rule::{Class, Rule};

use self::pair::{Pair, gone_and_new, pair, pair_by, take_matches};
use crate::contract::{Formula, Server, Tool};
use crate::ir::Spec;
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Change {
    pub rule: Rule,
    /// `None` for a change to the server or to an upstream.
    pub tool: Option<String>,
    /// Text from the specs stands between backticks, and holds none.
    pub message: String,
    /// In the new spec. For what is gone, it is the place of what held it.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Diff {
    /// Worst first, then by tool.
    pub changes: Vec<Change>,
    /// The major version has risen, which allows breaking changes.
    pub is_new_major: bool,
}

impl Diff {
    pub fn between(old: &Spec, new: &Spec) -> Self {
        let mut log = Log { changes: Vec::new(), tool: None, span: new.name.span, upstreams: HashMap::new() };
        server::compare(&mut log, &Server::of(old), &Server::of(new));
        for (name, pair) in pair_by(&old.tools, &new.tools, |tool| tool.name.as_str()) {
            log.tool = Some(name.to_owned());
            log.span = pair.newer().map_or(new.name.span, |tool| tool.name.span);
            match pair {
                Pair::Gone(_) => log.add(Rule::ToolRemoved, "the tool is gone"),
                Pair::New(tool) => tool::added(&mut log, &Tool::of(new, tool)),
                Pair::Both(before, after) => {
                    let (mut was, is) = (Tool::of(old, before), Tool::of(new, after));
                    let renames = call::renames(&mut log, &was.steps.calls, &is.steps.calls);
                    if !renames.is_empty() {
                        was = Tool::with_calls_renamed(old, before, &renames);
                    }
                    tool::compare(&mut log, &was, &is);
                }
            }
        }
        log.changes.sort_by_key(|change| change.rule.class());
        let major = |spec: &Spec| semver::Version::parse(&spec.version).ok().map(|version| version.major);
        Self { changes: log.changes, is_new_major: major(new) > major(old) }
    }

    pub fn count(&self, class: Class) -> usize {
        self.changes.iter().filter(|change| change.rule.class() == class).count()
    }

    /// Whether callers break without a new major version to warn them.
    pub fn breaks(&self) -> bool {
        !self.is_new_major && self.count(Class::Breaking) > 0
    }
}

/// The changes so far, and where the next one is.
struct Log {
    changes: Vec<Change>,
    tool: Option<String>,
    span: Span,
    /// The new names of upstreams that were renamed.
    upstreams: HashMap<String, String>,
}

impl Log {
    fn add(&mut self, rule: Rule, message: impl Into<String>) {
        self.changes.push(Change { rule, tool: self.tool.clone(), message: message.into(), span: self.span });
    }

    fn at<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.span, span);
        let result = work(self);
        self.span = outer;
        result
    }

    /// Reports a value that has come, gone or changed.
    fn value<T: Display + PartialEq>(&mut self, rule: Rule, what: impl Display, old: Option<T>, new: Option<T>) {
        let message = match (old, new) {
            (Some(old), Some(new)) if old != new => {
                let (old, new) = contrast(&old.to_string(), &new.to_string());
                format!("{what} was {old}, and is {new}")
            }
            (Some(old), None) => format!("{what} was {}, and is gone", code(old)),
            (None, Some(new)) => format!("{what} is now {}", code(new)),
            _ => return,
        };
        self.add(rule, message);
    }

    /// Reports a formula under `rule` if it does something else, and as a rewording if it only reads otherwise.
    fn formula(&mut self, rule: Rule, what: impl Display, old: Option<&Formula>, new: Option<&Formula>) {
        match old.zip(new) {
            Some((old, new)) if old.meaning != new.meaning && old.text == new.text => {
                self.add(rule, format!("{what} is still {}, but what that rests on has changed", code(&new.text)));
            }
            both => {
                let rule =
                    if both.is_some_and(|(old, new)| old.meaning == new.meaning) { Rule::Reworded } else { rule };
                self.value(rule, what, old.map(|old| &old.text), new.map(|new| &new.text));
            }
        }
    }
}

const LONGEST_QUOTE: usize = 300;
/// How much of two long texts is shown before their first difference.
const LEAD_IN: usize = 40;

/// Text from a spec, as a message holds it: on one line, so that it cannot pass for another change.
fn code(text: impl Display) -> String {
    let text = text.to_string();
    let letters = text.trim().chars().take(LONGEST_QUOTE).map(|letter| match letter {
        '`' => '\'',
        _ if letter.is_control() => ' ',
        _ => letter,
    });
    let more = if text.trim().chars().nth(LONGEST_QUOTE).is_some() { "…" } else { "" };
    format!("`{}{more}`", letters.collect::<String>())
}

/// Two texts as [`code`], cut so that their first difference shows.
fn contrast(old: &str, new: &str) -> (String, String) {
    let same = old.bytes().zip(new.bytes()).take_while(|(old, new)| old == new).count();
    let from = if same < 2 * LEAD_IN { 0 } else { old.floor_char_boundary(same - LEAD_IN) };
    let cut = if from == 0 { "" } else { "…" };
    (code(format_args!("{cut}{}", &old[from..])), code(format_args!("{cut}{}", &new[from..])))
}

fn codes(texts: impl IntoIterator<Item = impl Display>) -> String {
    texts.into_iter().map(code).collect::<Vec<_>>().join(", ")
}
