//! Whether a sent value fits a schema.

use regex_syntax::hir::{Class, Hir, HirKind};

use super::Fit;
use crate::diagnostic::Code;
use crate::document::{Bounds, Kind, Location, ObjectId, Property, Schema, Sent};
use crate::ir::{Expr, ExprKind, Literal, Op, Part};
use crate::source::{Span, Text};
use crate::types::{LegacyCode, RecordId, Type};

/// Where a value goes.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub name: &'a str,
    /// In the document.
    pub span: Span,
    /// JSON tells `1` from `"1"`. A path, a query, a header and a form do not.
    pub is_json: bool,
}

pub fn is_list(value: &Expr) -> bool {
    let value = value.carried_value();
    matches!(value.kind, ExprKind::List(_)) || matches!(value.ty.present(), Type::List(_))
}

/// The text of a plain value that the spec writes out.
pub fn written(value: &Expr) -> Option<&str> {
    match &value.carried_value().kind {
        ExprKind::Literal(Literal::Text(text) | Literal::Digits(text) | Literal::Numeral(text)) => Some(text),
        ExprKind::Template(parts) => match &parts[..] {
            [] => Some(""),
            [Part::Text(text)] => Some(text),
            _ => None,
        },
        _ => None,
    }
}

/// How deep a recursive input is compared with a recursive schema.
const DEEPEST: usize = 8;

impl Fit<'_> {
    /// The value of a parameter, or of a key of a body.
    pub(super) fn member(&mut self, value: &Expr, property: &Property, is_json: bool) {
        let Property { name, schema, .. } = property;
        let carried = value.carried_value();
        let may_be_left_out = carried.ty.is_optional() && !self.sources.text(carried.span).contains("or_omit");
        if property.must_be_sent() && may_be_left_out && !schema.nullable {
            let fault = self.report(carried.span, format!("`{name}` is required, but this may be none"), name.span);
            fault.code = Code::MayBeNone;
            fault.hints.push("make the input required, or give it a `default`".into());
        }
        self.value(value, schema, Place { name, span: name.span, is_json });
        self.note_sent(carried, property);
    }

    fn note_sent(&mut self, value: &Expr, property: &Property) {
        let Some(uses) = &mut self.uses else { return };
        let mut gives = match (written(value), &value.kind) {
            (Some(text), _) => Bounds::of_text(text),
            (_, ExprKind::Variable(id)) => self.inputs.get(id).map(Bounds::of_input).unwrap_or_default(),
            _ => Bounds::default(),
        };
        let mut takes = Bounds::of_schema(&property.schema);
        // The check itself compares these with the document's list.
        if written(value).is_some() || matches!(value.ty.innermost(), Type::Enum(_) | Type::Sent | Type::Boolean) {
            takes.codes.clear();
        }
        if let Type::Enum(_) = value.ty.innermost() {
            gives = takes.clone();
        }
        uses.send(value.span, Sent { name: property.name.clone(), gives, takes });
    }

    pub(super) fn value(&mut self, value: &Expr, schema: &Schema, place: Place) {
        let value = value.carried_value();
        let span = value.span;
        match (&value.kind, &schema.kind) {
            (_, Kind::Any) | (ExprKind::Literal(Literal::Null | Literal::None), _) => {}
            (_, Kind::Either(choices)) => self.either(choices, |this, choice| this.value(value, choice, place)),
            (ExprKind::Op(Op::Present, operands, _), _) => self.value(&operands[0], schema, place),
            (ExprKind::If(parts), _) => parts[1..].iter().for_each(|branch| self.value(branch, schema, place)),
            (ExprKind::Spread(_, body), _) if *value.ty.innermost() == Type::Sent => self.value(body, schema, place),
            // The author has joined the list as this server wants it.
            (ExprKind::Op(Op::Delimited(_), ..), Kind::List(_)) if !place.is_json => {}
            (ExprKind::Object(members), Kind::Object(id)) => self.object(members, *id, span, place, None),
            (ExprKind::Object(members), Kind::Map(item)) => {
                members.iter().for_each(|(_, member)| self.value(member, item, place))
            }
            (ExprKind::Object(_), _) => self.mismatch(span, "a mapping", schema, place, None),
            (ExprKind::List(items), Kind::List(item)) => items.iter().for_each(|inner| self.value(inner, item, place)),
            (ExprKind::List(_), _) => self.mismatch(span, "a list", schema, place, None),
            (ExprKind::Each(each), Kind::List(item)) if let Some(inner) = &each.value => self.value(inner, item, place),
            (ExprKind::Literal(Literal::Digits(digits) | Literal::Numeral(digits)), _) => {
                let ty = if digits.contains(['.', 'e', 'E']) { Type::Number } else { Type::Integer };
                self.spelled(digits, Some(ty), span, schema, place);
            }
            (ExprKind::Literal(Literal::Text(text)), _) if value.ty == Type::String => {
                self.spelled(text, None, span, schema, place)
            }
            (ExprKind::Template(parts), _) if let [Part::Text(text)] = &parts[..] => {
                self.spelled(text, None, span, schema, place)
            }
            (ExprKind::Template(parts), _) if parts.is_empty() && !place.is_json => {}
            (_, Kind::Plain(Type::Integer | Type::Number)) if !place.is_json && self.is_digits(value) => {}
            _ => self.typed(&value.ty, span, schema, place, 0),
        }
    }

    /// Passes if any choice does; if none does, the faults of the nearest stand.
    fn either(&mut self, choices: &[Schema], mut check: impl FnMut(&mut Self, &Schema)) {
        let before = self.faults.len();
        let mut attempts = Vec::new();
        for choice in choices {
            check(self, choice);
            attempts.push(self.faults.split_off(before));
        }
        let weight = |faults: &Vec<crate::Diagnostic>| {
            let errors = faults.iter().filter(|fault| fault.is_error());
            (errors.clone().any(|fault| fault.code == Code::TypeMismatch), errors.count())
        };
        self.faults.extend(attempts.into_iter().min_by_key(weight).unwrap_or_default());
    }

    /// `paged` is a key that paging sets.
    pub(super) fn object(
        &mut self,
        members: &[(Text, Expr)],
        id: ObjectId,
        span: Span,
        place: Place,
        paged: Option<&Text>,
    ) {
        let object = &self.objects[id];
        let (among, owner): (Vec<_>, _) = (object.properties.iter().collect(), place.title());
        for (key, value) in members {
            match (self.known(key, &among, &owner, object.others.is_some()), &object.others) {
                (Some(property), _) => self.member(value, property, place.is_json),
                (None, Some(others)) => self.value(value, others, Place { name: key, ..place }),
                (None, None) => {}
            }
        }
        if let Some(key) = paged.filter(|key| !key.contains('.')) {
            self.known(key, &among, &owner, object.others.is_some());
        }
        let keys = || members.iter().map(|(key, _)| key).chain(paged);
        self.require(&among, Location::Form, &owner, span, |name| keys().any(|key| key.as_str() == name));
    }

    /// A value that the spec writes out. `ty` is its type if it is not text.
    pub(super) fn spelled(&mut self, text: &str, ty: Option<Type>, span: Span, schema: &Schema, place: Place) {
        let reads_as = |wanted: &Type| match wanted {
            Type::Integer => text.parse::<i128>().is_ok(),
            Type::Number | Type::Decimal => text.replace(',', ".").parse::<f64>().is_ok(),
            Type::Boolean => {
                let own = self.upstream.dialect.booleans.iter().flatten().map(String::as_str);
                own.chain(["true", "false", "1", "0"]).any(|word| word.eq_ignore_ascii_case(text))
            }
            _ => true,
        };
        match &schema.kind {
            Kind::Either(choices) => {
                self.either(choices, |this, choice| this.spelled(text, ty.clone(), span, choice, place))
            }
            Kind::List(item) if !place.is_json => {
                text.split([',', '|', ' ']).for_each(|one| self.spelled(one, ty.clone(), span, item, place))
            }
            Kind::Plain(wanted)
                if if place.is_json { self.is_json_of(ty.as_ref(), wanted) } else { reads_as(wanted) } =>
            {
                if !schema.codes.is_empty()
                    && !schema.codes.iter().any(|code| code.to_string() == text)
                    && *wanted != Type::Boolean
                {
                    let codes: Vec<_> = schema.codes.iter().map(LegacyCode::to_string).collect();
                    let fault = self.report(span, format!("{} cannot be `{text}`", place.title()), place.span);
                    *fault = fault.clone().suggest(text, codes.iter().map(String::as_str));
                }
            }
            Kind::Any | Kind::Binary => {}
            _ => self.mismatch(
                span,
                &format!("{} `{text}`", if ty.is_some() { "the value" } else { "the text" }),
                schema,
                place,
                None,
            ),
        }
    }

    fn is_json_of(&self, written: Option<&Type>, wanted: &Type) -> bool {
        match written {
            None => matches!(wanted, Type::String | Type::Date | Type::DateTime),
            Some(written) => {
                written == wanted || (written.is_numeric() && matches!(wanted, Type::Number | Type::Decimal))
            }
        }
    }

    fn typed(&mut self, ty: &Type, span: Span, schema: &Schema, place: Place, depth: usize) {
        let (spec, dialect) = (self.spec, &self.upstream.dialect);
        match (ty.present(), &schema.kind) {
            (Type::Invalid | Type::Never, _) | (_, Kind::Any) => {}
            _ if depth > DEEPEST => {}
            (_, Kind::Either(choices)) => {
                self.either(choices, |this, choice| this.typed(ty, span, choice, place, depth))
            }
            (Type::List(inner), Kind::List(item)) | (Type::Map(inner), Kind::Map(item)) => {
                self.typed(inner, span, item, place, depth + 1)
            }
            (Type::Map(_), Kind::Object(_)) | (Type::Record(_), Kind::Map(_)) => {}
            (Type::Record(record), Kind::Object(id)) => self.record(*record, *id, span, place, depth),
            (one, Kind::List(item)) if !place.is_json && !matches!(one, Type::List(_)) => {
                self.typed(ty, span, item, place, depth)
            }
            (Type::Enum(names), Kind::Plain(_)) => {
                for code in spec.types[*names].names.iter().filter_map(|name| name.codes.first()) {
                    let ty = match code {
                        LegacyCode::Text(_) => None,
                        LegacyCode::Integer(_) => Some(Type::Integer),
                        LegacyCode::Boolean(_) => Some(Type::Boolean),
                    };
                    self.spelled(&code.to_string(), ty, span, schema, place);
                }
            }
            (Type::String | Type::Sent, Kind::Binary | Kind::Plain(Type::String | Type::Date | Type::DateTime)) => {}
            (given, Kind::Plain(wanted))
                if given.is_plain() && {
                    // The dialect decides how these are spelled.
                    let is_respelled = match given {
                        Type::Boolean => dialect.booleans.is_some(),
                        Type::Date => dialect.date.is_some(),
                        Type::DateTime => dialect.datetime.is_some(),
                        _ => false,
                    };
                    let is_text = !place.is_json || matches!(given, Type::Date | Type::DateTime);
                    let is_wider = given.is_numeric() && matches!(wanted, Type::Number | Type::Decimal);
                    given == wanted || is_respelled || is_wider || (is_text && *wanted == Type::String)
                } => {}
            (given, wanted) => {
                let hint = match (given, wanted) {
                    (Type::List(_), Kind::Plain(_)) => Some("make it one text with `| join(',')`".into()),
                    (_, Kind::List(_)) if given.is_plain() => Some("put it in a list: `[\"{{ value }}\"]`".into()),
                    (Type::Boolean, Kind::Plain(wanted)) if wanted.is_numeric() => None,
                    (_, Kind::Plain(_)) if given.is_plain() => {
                        Some(format!("convert it with `| {}`", schema.describe()))
                    }
                    _ => None,
                };
                self.mismatch(span, &spec.types.show(given), schema, place, hint);
            }
        }
    }

    /// A record input that is sent whole.
    fn record(&mut self, record: RecordId, id: ObjectId, span: Span, place: Place, depth: usize) {
        let (record, object) = (&self.spec.types[record], &self.objects[id]);
        let (among, owner): (Vec<_>, _) = (object.properties.iter().collect(), place.title());
        for field in &record.fields {
            if let Some(property) = self.known(&field.name, &among, &owner, object.others.is_some()) {
                let place = Place { name: &property.name, span: property.name.span, ..place };
                self.typed(&field.declared.ty, field.name.span, &property.schema, place, depth + 4);
            }
        }
        self.require(&among, Location::Form, &owner, span, |name| record.field(name).is_some());
    }

    /// Whether it is an input whose pattern allows only digits, as long ids are given.
    fn is_digits(&self, value: &Expr) -> bool {
        fn digits_only(tree: &Hir) -> bool {
            let is_digit = |character: char| character.is_ascii_digit() || character == '-';
            match tree.kind() {
                HirKind::Literal(literal) => literal.0.iter().all(|byte| is_digit(char::from(*byte))),
                HirKind::Class(Class::Unicode(class)) => {
                    class.iter().all(|range| (range.start()..=range.end()).all(is_digit))
                }
                other => other.subs().iter().all(digits_only),
            }
        }
        let ExprKind::Variable(id) = value.kind else { return false };
        let pattern = self.inputs.get(&id).and_then(|declared| declared.limits.pattern.as_ref());
        pattern.is_some_and(|pattern| regex_syntax::parse(&pattern.rust).is_ok_and(|tree| digits_only(&tree)))
    }

    fn mismatch(&mut self, span: Span, given: &str, schema: &Schema, place: Place, hint: Option<String>) {
        let fault = self.report(
            span,
            format!("{} takes {}, but this is {given}", place.title(), schema.describe()),
            place.span,
        );
        fault.code = Code::TypeMismatch;
        fault.hints.extend(hint);
    }
}

impl Place<'_> {
    fn title(self) -> String {
        if self.name == "the body" { self.name.to_owned() } else { format!("`{}`", self.name) }
    }
}
