//! Where a value comes from.

use std::collections::BTreeSet;
use std::fmt::Write as _;
use std::sync::Arc;

use crate::ir::{Spec, VariableId};

/// A value that enters a tool from outside, or a part of one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin {
    pub root: Root,
    pub path: Arc<[Step]>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Root {
    /// Something that this call got back.
    Legacy(VariableId, ReplyPart),
    Input(Arc<str>),
    /// `id`, `scopes` or a declared claim.
    Caller(Arc<str>),
    Env(Arc<str>),
    Now,
    Today,
    Intent,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ReplyPart {
    /// The body, as the call's `returns`. Of a paged call it is one page.
    Body,
    /// The body, as the call's outcomes see it.
    OutcomeBody,
    /// The body of a `recover` that has its own `returns`.
    RecoveryBody,
    Status,
    Header(Arc<str>),
    ObservedAt,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    /// A field of a record, or a key of a map that the spec names.
    Field(Arc<str>),
    /// Any item of a list, or any value of a map.
    Item,
    /// Any key of a map.
    Key,
    /// What `from_json` finds inside a text.
    Packed,
}

impl From<Root> for Origin {
    fn from(root: Root) -> Self {
        Self { root, path: Arc::default() }
    }
}

impl Origin {
    pub(super) fn then(&self, step: Step) -> Self {
        Self { root: self.root.clone(), path: self.path.iter().cloned().chain([step]).collect() }
    }

    /// The call whose reply holds it. The time of a reply is Facade's own, and no legacy data.
    pub fn call(&self) -> Option<VariableId> {
        match &self.root {
            Root::Legacy(call, part) if *part != ReplyPart::ObservedAt => Some(*call),
            _ => None,
        }
    }

    /// The name of the innermost field or header.
    pub fn field_name(&self) -> Option<&str> {
        let field =
            self.path.iter().rev().find_map(|step| if let Step::Field(name) = step { Some(&**name) } else { None });
        field.or(if let Root::Legacy(_, ReplyPart::Header(name)) = &self.root { Some(name) } else { None })
    }

    /// Whether `other` is this, or a part of it.
    pub fn holds(&self, other: &Self) -> bool {
        self.root == other.root && other.path.starts_with(&self.path)
    }

    /// As an expression would spell it, such as `order.LINES[].QTY`.
    pub fn show(&self, spec: &Spec) -> String {
        self.show_with(|call| &spec[call].name)
    }

    pub(crate) fn show_with<'a>(&self, name_of: impl Fn(VariableId) -> &'a str) -> String {
        let mut text = match &self.root {
            Root::Legacy(call, part) => {
                let call = name_of(*call);
                match part {
                    ReplyPart::Body => call.to_owned(),
                    ReplyPart::OutcomeBody => format!("body({call})"),
                    ReplyPart::RecoveryBody => format!("recover({call})"),
                    ReplyPart::Status => format!("status({call})"),
                    ReplyPart::Header(name) => format!("header({call}, {})", quoted(name)),
                    ReplyPart::ObservedAt => format!("observed_at({call})"),
                }
            }
            Root::Input(name) => name.to_string(),
            Root::Caller(name) => member("caller", name),
            Root::Env(name) => member("env", name),
            Root::Now => "now".into(),
            Root::Today => "today".into(),
            Root::Intent => "intent".into(),
        };
        for step in self.path.iter() {
            match step {
                Step::Field(name) => text = member(&text, name),
                Step::Item => text.push_str("[]"),
                Step::Key => text.push_str("[key]"),
                Step::Packed => text.push_str("[json]"),
            }
        }
        text
    }
}

/// `parent.name`, or `parent['name']` for a name that is not a word; the word alone if there is no parent.
pub fn member(parent: &str, name: &str) -> String {
    let is_word = name.starts_with(|first: char| !first.is_numeric())
        && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    match (is_word, parent.is_empty()) {
        (true, true) => name.to_owned(),
        (true, false) => [parent, ".", name].concat(),
        (false, _) => [parent, "[", &quoted(name), "]"].concat(),
    }
}

/// A text literal of the expression language.
pub(crate) fn quoted(text: &str) -> String {
    let mut literal = String::from("'");
    for letter in text.chars() {
        match letter {
            '\'' | '\\' => literal.extend(['\\', letter]),
            _ if letter.is_control() => drop(write!(literal, "{}", letter.escape_default())),
            _ => literal.push(letter),
        }
    }
    literal + "'"
}

/// All that is behind one value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Behind {
    /// The value is one of these, unchanged.
    pub copied: BTreeSet<Origin>,
    /// The value is worked out from these.
    pub computed: BTreeSet<Origin>,
    /// These only choose it: they stand in a condition, a filter, a sort key or an index.
    pub deciding: BTreeSet<Origin>,
}

impl Behind {
    /// What the value is made of.
    pub fn content(&self) -> impl Iterator<Item = &Origin> {
        self.copied.union(&self.computed)
    }

    /// Everything, each origin once.
    pub fn all(&self) -> impl Iterator<Item = &Origin> {
        self.content().chain(self.only_deciding())
    }

    pub fn only_deciding(&self) -> impl Iterator<Item = &Origin> {
        self.deciding.iter().filter(|origin| !self.copied.contains(origin) && !self.computed.contains(origin))
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.copied.extend(other.copied.iter().cloned());
        self.computed.extend(other.computed.iter().cloned());
        self.deciding.extend(other.deciding.iter().cloned());
    }
}
