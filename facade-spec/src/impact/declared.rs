//! Compares the fields that a tool reads, as the spec declares them, with a sample or with another source's types.

use super::codes::{conversions, new_codes};
use super::rename::replacement;
use super::{broken, changed};
use crate::diagnostic::Diagnostic;
use crate::document::{Member, Sample, is_none, one_by_one};
use crate::ir::{Format, Spec, VariableId};
use crate::provenance::{Provenance, Read, ReplyPart, Root, Step};
use crate::source::{Span, Text};
use crate::types::{Declared, Dialect, EnumId, Type, Types};
use crate::yaml::Node;

/// What is known of a part of the new reply.
#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "there are few of them")]
pub enum Evidence<'a> {
    Values(Vec<&'a Node>),
    Typed(&'a Types, Declared),
}

/// A field as the new reply has it.
struct Found<'a> {
    evidence: Evidence<'a>,
    span: Span,
    may_be_none: bool,
}

pub fn against_samples<'a>(
    spec: &'a Spec,
    provenance: &mut Provenance<'a>,
    call: VariableId,
    samples: &[Sample],
) -> Vec<Diagnostic> {
    let Some(exchange) = spec.call(call).map(|call| &call.exchange) else { return Vec::new() };
    let path = exchange.request.written_path.span;
    let is_odd = |sample: &&Sample| {
        (sample.format, sample.delimiter.unwrap_or(b',')) != (exchange.format, exchange.delimiter.unwrap_or(b','))
    };
    match samples.iter().find(is_odd) {
        _ if exchange.format == Format::Text => Vec::new(),
        Some(odd) if odd.format != exchange.format => {
            vec![broken(
                path,
                format!("the sample is {}, but the call reads {}", odd.format.word(), exchange.format.word()),
            )]
        }
        Some(odd) if odd.root.as_list().and_then(|rows| rows[0].as_map()).is_some_and(|cells| cells.len() > 1) => {
            let delimiter = char::from(odd.delimiter.unwrap_or(b','));
            vec![broken(path, format!("the sample's delimiter is {delimiter:?}, which is not the call's"))]
        }
        _ => against(
            spec,
            provenance,
            call,
            Evidence::Values(samples.iter().map(|sample| &sample.root).collect()),
            "the sample",
        ),
    }
}

/// `source` names the evidence in messages.
pub fn against<'a>(
    spec: &'a Spec,
    provenance: &mut Provenance<'a>,
    call: VariableId,
    reply: Evidence,
    source: &str,
) -> Vec<Diagnostic> {
    let Some(exchange) = spec.call(call).map(|call| &call.exchange) else { return Vec::new() };
    let tool = spec
        .tools
        .iter()
        .find(|tool| tool.handler().is_some_and(|handler| handler.calls.first() == provenance.calls.first()));
    let enums = tool.map(|tool| conversions(spec, tool, provenance)).unwrap_or_default();
    let comparer =
        Comparer { spec, source, format: exchange.format, dialect: &spec.upstreams[exchange.request.upstream].dialect };
    let mut causes = Vec::new();
    for read in provenance.reads.iter().filter(|read| read.origin.root == Root::Legacy(call, ReplyPart::Body)) {
        let Some((_, way)) = read.origin.path.split_last() else { continue };
        // What fails on the way is found by the read of that part.
        let Some(parent) = way.iter().try_fold(reply.clone(), |evidence, step| comparer.step(&evidence, step)) else {
            continue;
        };
        let converted = enums
            .iter()
            .filter(|(origin, _)| read.origin.holds(origin) && origin.field_name() == Some(&read.field.name));
        causes.extend(comparer.field(read, &parent, converted.map(|(_, names)| *names).collect()));
    }
    causes
}

struct Comparer<'a> {
    spec: &'a Spec,
    source: &'a str,
    format: Format,
    dialect: &'a Dialect,
}

impl Comparer<'_> {
    fn step<'e>(&self, from: &Evidence<'e>, step: &Step) -> Option<Evidence<'e>> {
        match (step, from) {
            (Step::Field(name), _) => self.find(from, name).map(|found| found.evidence),
            // One item reads as a list of one.
            (Step::Item, Evidence::Typed(types, declared)) => {
                Some(Evidence::Typed(types, declared.items().unwrap_or(declared.clone())))
            }
            (Step::Item, Evidence::Values(values)) => Some(Evidence::Values(one_by_one(values))),
            (Step::Key | Step::Packed, _) => None,
        }
    }

    fn find<'e>(&self, within: &Evidence<'e>, name: &str) -> Option<Found<'e>> {
        match within {
            Evidence::Typed(types, declared) => {
                let Type::Record(id) = declared.ty.present() else { return None };
                let field = types[*id].field(name)?;
                let evidence = Evidence::Typed(types, field.declared.clone());
                Some(Found { evidence, span: field.name.span, may_be_none: field.declared.ty.is_optional() })
            }
            Evidence::Values(values) => {
                let is_it = |key: &Text| {
                    key.as_str() == name || (self.format == Format::Csv && key.to_lowercase() == name.to_lowercase())
                };
                let objects: Vec<_> = values.iter().filter_map(|value| value.as_map()).collect();
                let found: Vec<_> =
                    objects.iter().filter_map(|members| members.iter().find(|(key, _)| is_it(key))).collect();
                let span = found.first()?.0.span;
                let may_be_none = found.len() < objects.len();
                Some(Found {
                    evidence: Evidence::Values(found.into_iter().map(|(_, value)| value).collect()),
                    span,
                    may_be_none,
                })
            }
        }
    }

    /// All that a part of the reply has; `None` if it shows nothing of that.
    fn members(&self, within: &Evidence) -> Option<Vec<Member>> {
        match within {
            Evidence::Typed(types, declared) => match declared.ty.present() {
                Type::Record(id) => {
                    Some(types[*id].fields.iter().map(|field| Member::of_field(types, field)).collect())
                }
                Type::List(_) => Some(Vec::new()),
                _ => None,
            },
            Evidence::Values(values) => {
                let is_filled =
                    |value: &&Node| value.as_map().is_some() || value.as_list().is_some_and(|items| !items.is_empty());
                let mut seen = std::collections::HashSet::new();
                let keys = values
                    .iter()
                    .flat_map(|value| value.as_map().unwrap_or_default())
                    .filter(|(key, _)| seen.insert(key.as_str()));
                values.iter().any(is_filled).then(|| keys.map(|(key, _)| Member::named(key)).collect())
            }
        }
    }

    fn field(&self, read: &Read, parent: &Evidence, mut enums: Vec<EnumId>) -> Vec<Diagnostic> {
        let (name, declared, source) = (&read.field.name, &read.field.declared, self.source);
        let Some(found) = self.find(parent, name) else { return self.missing(read, parent).into_iter().collect() };
        let dialect = declared.dialect.as_deref().unwrap_or(self.dialect);
        let (misfit, has_null, codes) = match &found.evidence {
            Evidence::Typed(types, now) => {
                let codes =
                    now.item.as_ref().map_or(&now.codes, |item| &item.codes).iter().map(ToString::to_string).collect();
                ((!reads_as(&now.ty, &declared.ty)).then(|| Member::kind_of(types, now.ty.present())), false, codes)
            }
            Evidence::Values(values) => {
                let present: Vec<_> = values.iter().copied().filter(|value| !is_none(value, dialect)).collect();
                let odd = present.iter().find(|value| !self.fits(value, &declared.ty, dialect));
                // Empty text is text, and an empty element an empty record or list.
                let is_empty = self.format != Format::Json
                    && matches!(declared.ty, Type::String | Type::Record(_) | Type::List(_));
                let codes: indexmap::IndexSet<_> =
                    one_by_one(&present).iter().filter_map(|value| value.as_str()).collect();
                (
                    odd.map(|value| kind(value).to_owned()),
                    present.len() < values.len() && !is_empty,
                    codes.into_iter().map(str::to_owned).collect::<Vec<_>>(),
                )
            }
        };
        let wanted = Member::kind_of(&self.spec.types, declared.ty.present());
        let mut causes = Vec::new();
        if let Some(misfit) = misfit {
            causes.push(broken(read.span, format!("`{name}` is read as {wanted}, but in {source} it is {misfit}")));
        } else if (found.may_be_none || has_null) && !declared.ty.is_optional() {
            let level = if matches!(found.evidence, Evidence::Values(_)) { broken } else { changed };
            let cause = level(
                read.span,
                format!("`{name}` is declared as always there, but in {source} it may be missing or null"),
            );
            causes.push(
                cause.hint(format!("the call then fails; declare it as `{}?`", self.spec.types.show(&declared.ty))),
            );
        }
        enums.extend(if let Type::Enum(names) = declared.ty.innermost() { Some(*names) } else { None });
        causes.extend(
            enums.into_iter().filter_map(|names| {
                new_codes(&self.spec.types[names], &Text::new(name.text.clone(), read.span), &codes)
            }),
        );
        causes.into_iter().map(|cause| cause.related(found.span, format!("in {source}"))).collect()
    }

    fn missing(&self, read: &Read, parent: &Evidence) -> Option<Diagnostic> {
        let (members, record) = (self.members(parent)?, &self.spec.types[read.record]);
        let may_be_empty = self.format == Format::Xml && matches!(read.field.declared.ty, Type::List(_));
        let mut gone = Member::of_field(&self.spec.types, read.field);
        if matches!(parent, Evidence::Values(_)) {
            gone.kind.clear();
        }
        let replacement = replacement(&gone, &members, |other| record.field(&other.name).is_none());
        let is_needed = !(gone.may_be_none || may_be_empty) || self.format == Format::Csv;
        let message = format!("{} has no `{}`", self.source, gone.name);
        let cause = match parent {
            // One reply may lack an optional field by chance.
            Evidence::Values(_) if !is_needed => {
                changed(read.span, message).hint("if it is gone, the tool finds nothing there from now on")
            }
            _ => broken(read.span, message),
        };
        Some(match replacement {
            Some(found) => cause
                .related(found.name.span, format!("in {}", self.source))
                .hint(format!("the likely replacement is `{}`", found.name)),
            None => cause,
        })
    }

    fn fits(&self, value: &Node, ty: &Type, dialect: &Dialect) -> bool {
        let text = value.as_str().unwrap_or_default();
        let numeral = if dialect.decimal_comma == Some(true) {
            text.replace([' ', '\u{A0}'], "").replace(',', ".")
        } else {
            text.to_owned()
        };
        let spelled = |format: &Option<String>, usual: bool| match format.as_deref() {
            Some(format) if format.contains('%') => usual || jiff::fmt::strtime::parse(format, text).is_ok(),
            Some(_) => true,
            None => usual,
        };
        match ty.present() {
            _ if value.is_null() => true,
            Type::List(item) => one_by_one(&[value]).iter().all(|one| self.fits(one, item, dialect)),
            Type::Record(_) | Type::Map(_) => value.as_map().is_some() || value.as_list().is_some_and(<[_]>::is_empty),
            plain if plain.is_plain() && value.as_str().is_none() => {
                value.get("#text").is_some_and(|text| self.fits(text, ty, dialect))
            }
            Type::Integer => numeral.parse::<f64>().is_ok_and(|number| number.fract() == 0.0),
            Type::Number | Type::Decimal => numeral.parse::<f64>().is_ok(),
            Type::Boolean => ["true", "false", "1", "0"]
                .into_iter()
                .chain(dialect.booleans.iter().flatten().map(String::as_str))
                .any(|word| word.eq_ignore_ascii_case(text)),
            Type::Date => spelled(&dialect.date, text.parse::<jiff::civil::Date>().is_ok()),
            Type::DateTime => {
                let is_local = dialect.timezone.is_some() && text.parse::<jiff::civil::DateTime>().is_ok();
                spelled(&dialect.datetime, is_local || text.parse::<jiff::Timestamp>().is_ok())
            }
            _ => true,
        }
    }
}

/// What a value is, without the value: a sample may hold real data.
fn kind(value: &Node) -> &'static str {
    match value.as_number() {
        Some(_) => "a number",
        None if value.as_bool().is_some() => "a boolean",
        None if value.as_list().is_some() => "a list",
        None if value.as_map().is_some() => "an object",
        None => "other text",
    }
}

/// Whether every value of the type `now` can be read as `declared`.
fn reads_as(now: &Type, declared: &Type) -> bool {
    match (now.present(), declared.present()) {
        (Type::Opaque, _) | (_, Type::Opaque) | (Type::Record(_) | Type::Map(_), Type::Record(_) | Type::Map(_)) => {
            true
        }
        (Type::List(now), Type::List(declared)) => reads_as(now, declared),
        (one, Type::List(item)) => reads_as(one, item),
        (now, Type::String | Type::Enum(_)) => now.is_plain(),
        (now, Type::Number | Type::Decimal) => now.is_numeric(),
        // A format of its own is given as text.
        (Type::String, Type::Date | Type::DateTime) => true,
        (now, declared) => now == declared,
    }
}
