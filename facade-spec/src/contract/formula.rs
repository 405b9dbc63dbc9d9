//! The parts that a contract is made of, and the writer that makes them from expressions.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt;
use std::time::Duration;

use serde::{Serialize, Serializer};

use super::meaning::{Meanings, digest};
use super::spelling::Speller;
use crate::ir::{Expr, ExprKind, Part, Spec, VariableId, VariableKind};
use crate::provenance::{Origin, Provenance};
use crate::types::EnumId;

/// An expression, a template or a plain setting. It is written as its text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Formula {
    pub text: String,
    /// Equal for two that do the same, however they are spelled.
    pub meaning: u64,
    /// Of a template: the meanings of the values between its texts.
    pub values: Vec<u64>,
}

impl Formula {
    pub(super) fn new(text: String, meaning: u64) -> Self {
        Self { text, meaning, values: Vec::new() }
    }

    pub fn plain(value: impl fmt::Display) -> Self {
        let text = value.to_string();
        let meaning = digest(&text);
        Self::new(text, meaning)
    }

    /// Several named formulas as one, whatever their order.
    pub(super) fn joined(parts: impl IntoIterator<Item = (String, Self)>) -> Option<Self> {
        let mut parts: Vec<_> = parts.into_iter().collect();
        parts.sort_by(|left, right| left.0.cmp(&right.0));
        let meaning = digest(parts.iter().map(|(name, part)| (name, part.meaning)).collect::<Vec<_>>());
        let texts: Vec<_> = parts.iter().map(|(name, part)| format!("{name}: {}", part.text)).collect();
        (!parts.is_empty()).then(|| Self::new(texts.join("; "), meaning))
    }

    /// Whether this template shows every value that `other` does.
    pub fn has_values_of(&self, other: &Self) -> bool {
        other.values.iter().all(|value| self.values.contains(value))
    }
}

impl Serialize for Formula {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

/// A length of time, written as a spec would: `24h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub Duration);

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", jiff::SignedDuration::try_from(self.0).unwrap_or(jiff::SignedDuration::MAX))
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Describes the expressions of one tool or one upstream.
pub(super) struct Writer<'a> {
    pub spec: &'a Spec,
    pub provenance: Provenance<'a>,
    call_names: HashMap<VariableId, String>,
    speller: Speller<'a>,
    meanings: Meanings<'a>,
}

impl<'a> Writer<'a> {
    pub fn new(
        spec: &'a Spec,
        provenance: Provenance<'a>,
        call_names: HashMap<VariableId, String>,
        listed_enums: HashSet<EnumId>,
    ) -> Self {
        let (speller, meanings) = (Speller::new(spec, &call_names), Meanings::new(spec, &call_names, listed_enums));
        Self { spec, provenance, call_names, speller, meanings }
    }

    pub fn expression(&mut self, expr: &Expr) -> Formula {
        Formula::new(self.speller.expression(expr), self.meanings.of(expr))
    }

    pub fn template(&mut self, expr: &Expr) -> Formula {
        Formula { text: self.speller.template(expr), meaning: self.meanings.of(expr), values: self.values(expr) }
    }

    fn values(&mut self, template: &Expr) -> Vec<u64> {
        let value = template.carried_value();
        match &value.kind {
            ExprKind::Literal(_) => Vec::new(),
            ExprKind::Template(parts) => {
                parts.iter().filter_map(Part::value).flat_map(|part| self.values(part)).collect()
            }
            _ => vec![self.meanings.of(value)],
        }
    }

    /// An expression whose text the checked form has kept.
    pub fn written(&mut self, text: &str, expr: &Expr) -> Formula {
        Formula::new(text.trim().to_owned(), self.meanings.of(expr))
    }

    /// A credential, of which only the origins are shown: a diff is posted where a spec is not.
    pub fn secret(&mut self, expr: &'a Expr) -> Formula {
        let behind = self.provenance.behind(expr);
        let origins: Vec<_> = self.origins(behind.all()).into_iter().collect();
        let text = if origins.is_empty() { "written in the spec".into() } else { origins.join(", ") };
        Formula::new(text, self.meanings.of(expr))
    }

    pub fn call_name(&self, call: VariableId) -> &str {
        self.call_names.get(&call).map_or(self.spec[call].name.as_str(), String::as_str)
    }

    pub fn origin(&self, origin: &Origin) -> String {
        origin.show_with(|call| self.call_name(call))
    }

    pub fn origins<'o>(&self, origins: impl IntoIterator<Item = &'o Origin>) -> BTreeSet<String> {
        origins.into_iter().map(|origin| self.origin(origin)).collect()
    }

    /// Each `let` that the formulas so far rest on, as `name = value`.
    pub fn lets(&mut self) -> BTreeSet<String> {
        let variables = self.meanings.lets.iter().map(|id| &self.spec[*id]);
        variables
            .filter_map(|variable| match &variable.kind {
                VariableKind::Let(value) => Some(format!("{} = {}", variable.name, self.speller.expression(value))),
                _ => None,
            })
            .collect()
    }
}
