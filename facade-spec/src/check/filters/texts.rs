//! Filters of text.

use super::Arguments;
use crate::check::typed::{Trust, Typed};
use crate::check::{Attempt, Checker};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Builtin, Literal, Op};
use crate::pattern;
use crate::source::Span;
use crate::types::{RecordKind, Type};

const LANGUAGES: [(&str, Builtin); 4] = [
    ("odata", Builtin::QuoteOdata),
    ("sql", Builtin::QuoteSql),
    ("json", Builtin::QuoteJson),
    ("lucene", Builtin::QuoteLucene),
];

impl Checker<'_> {
    pub(super) fn quote(&mut self, subject: Typed, arguments: &Arguments<'_>, span: Span) -> Attempt {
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
            let quoted = this.builtin(builtin, vec![(Some(text), Type::String)], Type::String, span)?;
            Ok(quoted.trusted(Trust::of_own("'")))
        })
    }

    pub(super) fn text_filter(&mut self, name: &str, subject: Typed, arguments: &Arguments<'_>, span: Span) -> Attempt {
        let subject = match subject.ty().present() {
            Type::Enum(_) => self.spread_one(subject, span, Self::say)?,
            _ => self.coerce_present(subject, &Type::String)?,
        };
        let has = |parameter| arguments.get(parameter).is_some();
        let (old, new, count) = (("old", Type::String), ("new", Type::String), ("count", Type::Integer));
        let (separator, length) = (("separator", Type::String.optional()), ("length", Type::Integer));
        let (builtin, parameters, result) = match name {
            "lower" => (Builtin::ToLowercase, vec![], Type::String),
            "upper" => (Builtin::ToUppercase, vec![], Type::String),
            "capitalize" => (Builtin::Capitalize, vec![], Type::String),
            "title" => (Builtin::Title, vec![], Type::String),
            "trim" if has("chars") => (Builtin::TrimCharacters, vec![("chars", Type::String)], Type::String),
            "trim" => (Builtin::Trim, vec![], Type::String),
            "replace" if has("count") => (Builtin::ReplaceAtMost, vec![old, new, count], Type::String),
            "replace" => (Builtin::Replace, vec![old, new], Type::String),
            "split" if has("count") => (Builtin::SplitAtMost, vec![separator, count], Type::String.list()),
            "split" => (Builtin::Split, vec![separator], Type::String.list()),
            "excerpt" => (Builtin::Excerpt, vec![length], self.excerpt_type(span)),
            "tail" => (Builtin::Tail, vec![length], self.excerpt_type(span)),
            "from_base64" => (Builtin::FromBase64, vec![], Type::String),
            "to_base64" => (Builtin::ToBase64, vec![], Type::String),
            "match" => return self.first_match(subject, arguments, span),
            _ => return self.unpacked(subject, arguments, span),
        };
        let own = subject.traits.trust;
        let mut operands = vec![(Some(subject), Type::String)];
        operands.extend(parameters.into_iter().map(|(parameter, ty)| (self.argument(arguments, parameter), ty)));
        let trust = match (name, operands.get(2)) {
            ("replace", Some((Some(new), _))) => own.with_inserted(new.traits.trust),
            ("from_base64", _) => Trust::FREE,
            // The upstream decodes it, so a mix inside is as bad as a plain one.
            ("to_base64", _) => Trust { mixed: own.mixed, ..Trust::default() },
            _ => own,
        };
        Ok(self.builtin(builtin, operands, result, span)?.trusted(trust))
    }

    pub(super) fn reversed_text(&mut self, text: Typed, span: Span) -> Attempt {
        let nothing = || (Some(Typed::literal(Literal::Text(String::new()), Type::String, span)), Type::String);
        let (characters, separator) = (Type::String.list(), (nothing().0, Type::String.optional()));
        let split =
            self.builtin(Builtin::Split, vec![(Some(text), Type::String), separator], characters.clone(), span)?;
        let reversed =
            self.builtin(Builtin::Reversed, vec![(Some(split), characters.clone())], characters.clone(), span)?;
        self.builtin(Builtin::Join, vec![(Some(reversed), characters), nothing()], Type::String, span)
    }

    fn excerpt_type(&mut self, span: Span) -> Type {
        let fields = [("text", Type::String), ("truncated", Type::Boolean), ("total_chars", Type::Integer)];
        self.built_in_record("Excerpt", RecordKind::Excerpt, &fields, span)
    }

    fn first_match(&mut self, text: Typed, arguments: &Arguments<'_>, span: Span) -> Attempt {
        let regex = arguments.literal("regex")?.unwrap_or_default();
        let pattern = pattern::for_server(&regex).map_err(|why| Diagnostic::new(Code::BadPattern, regex.span, why))?;
        self.apply(Op::Match(pattern), vec![(Some(text), Type::String)], Type::String.optional(), span)
    }

    fn unpacked(&mut self, text: Typed, arguments: &Arguments<'_>, span: Span) -> Attempt {
        let (declared, _) = self.type_argument(arguments, "type")?;
        self.spread_one(text, span, |this, text| {
            Ok(this.fallible(Op::FromJson, vec![text], declared.ty, span).trusted(Trust::FREE).losable())
        })
    }
}
