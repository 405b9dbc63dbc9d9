//! Filters, tests and functions: finds each by name, and types those of plain values.

mod functions;
mod lists;
mod predicates;
mod signatures;
mod texts;
mod time;

use signatures::Arguments;
pub use signatures::{FILTERS, FUNCTIONS, Signature, TESTS};

use super::typed::{Trust, Typed};
use super::types::Usage;
use super::{Attempt, Checker, values};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Builtin, Comparison, ExprKind, Literal, Op};
use crate::source::{Span, Text};
use crate::syntax::{Form, Invocation, Syntax};
use crate::types::{Declared, Type};

impl Checker<'_> {
    pub(super) fn filtered(&mut self, subject: &Syntax, filter: &Invocation, span: Span) -> Attempt {
        let takes_missing = matches!(filter.name.as_str(), "default" | "d" | "or_omit");
        let subject = if takes_missing { self.expr_or_missing(subject) } else { self.expr(subject) };
        self.filter(subject, filter, span)
    }

    fn filter(&mut self, subject: Typed, filter: &Invocation, span: Span) -> Attempt {
        if let Some(index) = self.declared.functions.get_index_of(filter.name.as_str()) {
            return self.user_function(index, Some(subject), filter, span);
        }
        let Some(signature) = signatures::find(FILTERS, &filter.name) else {
            return Ok(self.unknown("filter", &filter.name, FILTERS));
        };
        let arguments = &Arguments::bind(filter, signature.parameters)?;
        if subject.is_invalid() {
            return Ok(subject);
        }
        match signature.name {
            "default" => self.fallback(subject, arguments, span),
            "required" if *subject.ty().present() == Type::Never => Err(self.mismatch(&subject, "a value")),
            "required" => Ok(self.required(subject)),
            "or_omit" => Ok(Typed {
                traits: super::Traits { may_be_lost: false, may_be_omitted: true, ..subject.traits },
                ..subject
            }),
            "verbatim" => {
                let ty = subject.ty().clone();
                Ok(subject.then(Op::Verbatim, ty).trusted(Trust::default()))
            }
            "quote" => self.quote(subject, arguments, span),
            "string" => self.spread_one(subject, span, Self::say),
            "integer" => self.convert(subject, Type::Integer, span),
            "number" => self.convert(subject, Type::Number, span),
            "decimal" => self.convert(subject, Type::Decimal, span),
            "boolean" => self.convert(subject, Type::Boolean, span),
            "to" => match self.type_argument(arguments, "enum")? {
                (Declared { ty: Type::Invalid, .. }, _) => Ok(Typed::invalid(span)),
                (Declared { ty: Type::Enum(id), .. }, _) => self.name_of_code(subject, id, span),
                (_, name) => Err(Diagnostic::new(Code::BadArguments, name.span, format!("`{name}` is not an enum"))),
            },
            "abs" => self.numeric_builtin(Builtin::Abs, subject, None, span),
            "round" => {
                let digits = self.argument(arguments, "precision").unwrap_or(Typed::integer(0, span));
                self.numeric_builtin(Builtin::Round, subject, Some(digits), span)
            }
            name @ ("date" | "datetime" | "format_date" | "days_until" | "plus" | "local_date") => {
                self.time_filter(name, subject, arguments, span)
            }
            name @ ("lower" | "upper" | "capitalize" | "title" | "trim" | "replace" | "split" | "excerpt" | "tail"
            | "match" | "from_json" | "from_base64" | "to_base64") => self.text_filter(name, subject, arguments, span),
            "reverse" if *subject.ty().present() == Type::String => self.reversed_text(subject, span),
            name => self.spread_one(subject, span, |this, list| this.list_filter(name, list, arguments, span)),
        }
    }

    fn unknown(&mut self, kind: &str, name: &Text, built_in: &[Signature]) -> Typed {
        self.offer_functions(name, built_in, kind != "test");
        let own = self.declared.functions.keys().map(|name| &**name).filter(|_| kind != "test");
        let fault = Diagnostic::new(Code::UnknownFilter, name.span, format!("unknown {kind} `{name}`"));
        self.report_undeclared(match signatures::find(FILTERS, name) {
            Some(_) => fault.hint(format!("it is a filter: write `value | {name}`")),
            None => fault
                .suggest(name, built_in.iter().map(|known| known.name).chain(own))
                .hint("docs/reference/expressions.md lists all; what none can say goes under `functions`"),
        });
        Typed::invalid(name.span)
    }

    fn argument(&mut self, arguments: &Arguments<'_>, parameter: &str) -> Option<Typed> {
        arguments.get(parameter).map(|value| self.expr(value))
    }

    /// An argument that its signature requires.
    fn given(&mut self, arguments: &Arguments<'_>, parameter: &str) -> Typed {
        self.argument(arguments, parameter).unwrap_or(Typed::invalid(arguments.more.name.span))
    }

    /// A type's name, bare or in quotes.
    fn type_argument(&mut self, arguments: &Arguments<'_>, parameter: &str) -> Attempt<(Declared, Text)> {
        let name = match arguments.get(parameter) {
            Some(Syntax { form: Form::Name(name), .. }) => name.clone(),
            _ => arguments.literal(parameter)?.unwrap_or_default(),
        };
        Ok((self.named_type(&name, Usage::Reply), name))
    }

    fn convert(&mut self, subject: Typed, target: Type, span: Span) -> Attempt {
        self.spread_one(subject, span, |this, value| match value.ty() {
            same if *same == target => Ok(value),
            Type::String | Type::Boolean | Type::Integer | Type::Number | Type::Decimal => {
                Ok(this.fallible(Op::Convert, vec![value], target, span))
            }
            _ => Err(this.mismatch(&value, "a string, a number or a boolean")),
        })
    }

    /// The filter `default`.
    fn fallback(&mut self, mut subject: Typed, arguments: &Arguments<'_>, span: Span) -> Attempt {
        let mut fallback = self.guarded(Vec::new(), |this| this.given(arguments, "value"));
        // A decimal is a string in MCP, so authors write one so.
        if let (Type::Decimal, ExprKind::Literal(Literal::Text(digits))) = (subject.ty().present(), &fallback.expr.kind)
        {
            let digits =
                values::spelling(&self.spec.types, &Text::new(digits.as_str(), fallback.span()), &Type::Decimal)?;
            fallback = Typed::literal(Literal::Numeral(digits), Type::Decimal, fallback.span());
        }
        if arguments.flag("boolean")? == Some(true) {
            subject = self.spread_one(subject, span, |this, value| this.none_if_empty(value, span))?;
        }
        self.default(subject, fallback, span)
    }

    /// None for what Jinja takes for false: false, zero, and an empty text, list or map.
    fn none_if_empty(&mut self, value: Typed, span: Span) -> Attempt {
        let ty = value.ty().clone();
        let variable = self.local(&value, ty.clone(), "value");
        let (kept, zero) = (self.read(variable, span), Typed::integer(0, span));
        let sides = match ty {
            Type::String | Type::List(_) | Type::Map(_) => [kept.clone().then(Op::Length, Type::Integer), zero],
            Type::Boolean => [kept.clone(), Typed::boolean(false, span)],
            _ if ty.is_numeric() => [kept.clone(), zero],
            _ => return Ok(value),
        };
        let is_empty = self.compare(Comparison::Equal, sides, span)?;
        Ok(Typed::bind(variable, value, Typed::choice(is_empty, Typed::none(ty, span), kept.optional(), span)))
    }
}
