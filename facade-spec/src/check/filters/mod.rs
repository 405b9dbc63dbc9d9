//! Filters, tests and functions: finds each by name, and types those of plain values.

mod functions;
mod lists;
mod predicates;
mod signatures;
mod time;

use signatures::Arguments;
pub use signatures::{FILTERS, FUNCTIONS, Signature, TESTS};

use super::typed::{Trust, Typed};
use super::types::{Usage, translated};
use super::{Attempt, Checker};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Builtin, Op};
use crate::source::{Span, Text};
use crate::syntax::{Form, Invocation, Syntax};
use crate::types::{Declared, RecordKind, Type};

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
            "default" => {
                let fallback = self.guarded(Vec::new(), |this| this.given(arguments, "value"));
                self.default(subject, fallback, span)
            }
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
            | "match" | "from_json" | "from_base64") => self.text_filter(name, subject, arguments, span),
            name => self.spread_one(subject, span, |this, list| this.list_filter(name, list, arguments, span)),
        }
    }

    fn unknown(&mut self, kind: &str, name: &Text, built_in: &[Signature]) -> Typed {
        self.offer_functions(name, built_in, kind != "test");
        let own = self.declared.functions.keys().map(|name| &**name).filter(|_| kind != "test");
        let fault = Diagnostic::new(Code::UnknownFilter, name.span, format!("unknown {kind} `{name}`"));
        self.report_undeclared(match signatures::find(FILTERS, name) {
            Some(_) => fault.hint(format!("it is a filter: write `value | {name}`")),
            None => fault.suggest(name, built_in.iter().map(|known| known.name).chain(own)),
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

    fn quote(&mut self, subject: Typed, arguments: &Arguments<'_>, span: Span) -> Attempt {
        const LANGUAGES: [(&str, Builtin); 4] = [
            ("odata", Builtin::QuoteOdata),
            ("sql", Builtin::QuoteSql),
            ("json", Builtin::QuoteJson),
            ("lucene", Builtin::QuoteLucene),
        ];
        let language = arguments.literal("language")?.unwrap_or_default();
        let Some(&(_, builtin)) = LANGUAGES.iter().find(|(name, _)| *name == language.as_str()) else {
            let fault = Diagnostic::new(Code::BadArguments, language.span, format!("cannot quote for `{language}`"));
            return Err(fault.suggest(&language, LANGUAGES.map(|(name, _)| name)));
        };
        self.spread_one(subject, span, |this, value| {
            let text = match value.ty() {
                Type::Enum(_) => this.fallible(Op::Code, vec![value], Type::String, span),
                _ => this.say(value)?,
            };
            Ok(Typed::op(Op::Builtin(builtin), vec![text], Type::String, span).trusted(Trust::of_own("'")))
        })
    }

    fn text_filter(&mut self, name: &str, subject: Typed, arguments: &Arguments<'_>, span: Span) -> Attempt {
        let subject = match subject.ty().present() {
            Type::Enum(_) => self.spread_one(subject, span, Self::say)?,
            _ => self.coerce_present(subject, &Type::String)?,
        };
        let (builtin, parameters, result): (_, &[(&str, Type)], _) = match name {
            "lower" => (Builtin::ToLowercase, &[], Type::String),
            "upper" => (Builtin::ToUppercase, &[], Type::String),
            "capitalize" => (Builtin::Capitalize, &[], Type::String),
            "title" => (Builtin::Title, &[], Type::String),
            "trim" => (Builtin::Trim, &[], Type::String),
            "replace" => (Builtin::Replace, &[("old", Type::String), ("new", Type::String)], Type::String),
            "split" => (Builtin::Split, &[("separator", Type::String.optional())], Type::String.list()),
            "excerpt" | "tail" => {
                let fields = [("text", Type::String), ("truncated", Type::Boolean), ("total_chars", Type::Integer)];
                let excerpt = self.built_in_record("Excerpt", RecordKind::Excerpt, &fields, span);
                (if name == "tail" { Builtin::Tail } else { Builtin::Excerpt }, &[("length", Type::Integer)], excerpt)
            }
            "match" => {
                let pattern = translated(&arguments.literal("regex")?.unwrap_or_default())?;
                return self.apply(
                    Op::Match(pattern),
                    vec![(Some(subject), Type::String)],
                    Type::String.optional(),
                    span,
                );
            }
            "from_json" => {
                let (declared, _) = self.type_argument(arguments, "type")?;
                return self.spread_one(subject, span, |this, text| {
                    Ok(this.fallible(Op::FromJson, vec![text], declared.ty, span).trusted(Trust::FREE).losable())
                });
            }
            _ => {
                return Ok(self
                    .builtin(Builtin::FromBase64, vec![(Some(subject), Type::String)], Type::String, span)?
                    .trusted(Trust::FREE));
            }
        };
        let mut operands = vec![(Some(subject), Type::String)];
        operands.extend(parameters.iter().map(|(parameter, ty)| (self.argument(arguments, parameter), ty.clone())));
        // What is searched for does not end up in the result.
        let kept = operands
            .iter()
            .enumerate()
            .filter(|(position, _)| *position != 1)
            .filter_map(|(_, (operand, _))| operand.as_ref());
        let trust = kept.fold(Trust::default(), |trust, operand| trust.either(operand.traits.trust));
        Ok(self.builtin(builtin, operands, result, span)?.trusted(trust))
    }
}
