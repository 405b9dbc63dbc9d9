//! Jinja's tests, as in `x is none` and `select('gt', 3)`.

use super::{Arguments, TESTS, signatures};
use crate::check::narrowing::says_present;
use crate::check::typed::Typed;
use crate::check::{Attempt, Checker};
use crate::ir::{Builtin, Comparison};
use crate::source::Span;
use crate::syntax::{Invocation, Syntax};
use crate::types::Type;

impl Checker<'_> {
    pub(in crate::check) fn tested(&mut self, subject: &Syntax, test: &Invocation, span: Span) -> Attempt {
        let subject =
            if says_present(&test.name).is_some() { self.expr_or_missing(subject) } else { self.expr(subject) };
        self.test(subject, test, span)
    }

    pub(super) fn test(&mut self, subject: Typed, test: &Invocation, span: Span) -> Attempt {
        let Some(signature) = signatures::find(TESTS, &test.name) else {
            return Ok(self.unknown("test", &test.name, TESTS));
        };
        let arguments = Arguments::bind(test, signature.parameters)?;
        let other = match (signature.name, signature.parameters) {
            (_, [parameter]) => self.given(&arguments, parameter),
            ("odd" | "even", _) => Typed::integer(2, span),
            (name, _) => Typed::boolean(name == "true", span),
        };
        if subject.is_invalid() {
            return Ok(subject);
        }
        let comparison = match signature.name {
            "none" | "undefined" => return Ok(subject.tested_for_none()),
            "defined" => return self.negated(subject.tested_for_none(), span),
            "true" | "false" => return Ok(self.compare(Comparison::Equal, [subject, other], span)?.or_false()),
            "in" => return self.contained([subject, other], span),
            name @ ("startingwith" | "endingwith") => {
                let builtin = if name == "startingwith" { Builtin::StartsWith } else { Builtin::EndsWith };
                return self.builtin(
                    builtin,
                    vec![(Some(subject), Type::String), (Some(other), Type::String)],
                    Type::Boolean,
                    span,
                );
            }
            name @ ("odd" | "even" | "divisibleby") => {
                let remainder = self.arithmetic(Builtin::Remainder, [subject, other], span)?;
                let comparison = if name == "odd" { Comparison::NotEqual } else { Comparison::Equal };
                return self.compare(comparison, [remainder, Typed::integer(0, span)], span);
            }
            "eq" => Comparison::Equal,
            "ne" => Comparison::NotEqual,
            "lt" => Comparison::Less,
            "le" => Comparison::LessOrEqual,
            "gt" => Comparison::Greater,
            _ => Comparison::GreaterOrEqual,
        };
        self.compare(comparison, [subject, other], span)
    }
}
