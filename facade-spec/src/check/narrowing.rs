//! What a test for none proves. A value is known by a key, made from how it is written.

use super::Checker;
use crate::syntax::{Form, Operator, Syntax};

impl Checker<'_> {
    pub(super) fn key(&self, syntax: &Syntax) -> String {
        match &syntax.form {
            Form::Name(name) => self.identity(name),
            Form::Field(base, name) => format!("{}.{:?}", self.key(base), name.as_str()),
            Form::Index(base, index) => format!("{}[{}]", self.key(base), self.key(index)),
            Form::Filter(base, filter) => {
                let named = filter.named.iter().map(|(name, value)| format!("{name}={}", self.key(value)));
                let arguments: Vec<_> = filter.positional.iter().map(|value| self.key(value)).chain(named).collect();
                format!("{}|{}({})", self.key(base), filter.name, arguments.join(","))
            }
            Form::Text(text) => format!("{text:?}"),
            _ => format!("({})", self.written(syntax.span)),
        }
    }

    pub(super) fn is_known_present(&self, syntax: &Syntax) -> bool {
        // A field of such a `body` proves nothing of the whole, which is read in another way.
        let is_read_twice = self.is_ambient(syntax, "body")
            && self.scope.view.body.is_some_and(|body| self.bodies.records.contains_key(&body));
        !is_read_twice && !self.scope.view.facts.is_empty() && self.scope.view.facts.contains(&self.key(syntax))
    }

    /// The keys of the values that are not none when `test` comes out as `outcome`.
    pub(super) fn facts(&self, test: &Syntax, outcome: bool) -> Vec<String> {
        match &test.form {
            Form::Not(inner) => self.facts(inner, !outcome),
            Form::Binary(operator @ (Operator::And | Operator::Or), left, right) => {
                let (mut left, right) = (self.facts(left, outcome), self.facts(right, outcome));
                let both_came_out_so = (*operator == Operator::And) == outcome;
                if both_came_out_so {
                    left.extend(right)
                } else {
                    left.retain(|fact| right.contains(fact))
                }
                left
            }
            Form::Test(value, test) if says_present(&test.name) == Some(outcome) => {
                // None spreads, so what has a field that is present is present too.
                let chain = std::iter::successors(Some(&**value), |value| match &value.form {
                    Form::Field(base, _) | Form::Index(base, _) => Some(base),
                    _ => None,
                });
                chain.map(|value| self.key(value)).collect()
            }
            Form::Filter(inner, filter) if filter.name.as_str() == "default" => match filter.positional.as_slice() {
                [Syntax { form: Form::Boolean(fallback), .. }] if *fallback != outcome => self.facts(inner, outcome),
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }
}

/// For a test of none: the outcome which says that the value is there.
pub fn says_present(test: &str) -> Option<bool> {
    match test {
        "none" | "undefined" => Some(false),
        "defined" => Some(true),
        _ => None,
    }
}
