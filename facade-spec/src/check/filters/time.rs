//! Filters of dates and times.

use super::Arguments;
use crate::check::dialect::{time_format, time_zone};
use crate::check::typed::{Trust, Typed};
use crate::check::{Attempt, Checker};
use crate::ir::{Builtin, ExprKind, Literal};
use crate::source::Span;
use crate::syntax::Syntax;
use crate::types::Type;

impl Checker<'_> {
    pub(super) fn time_filter(&mut self, name: &str, subject: Typed, arguments: &Arguments<'_>, span: Span) -> Attempt {
        arguments.get("format").and_then(Syntax::as_text).as_ref().map(time_format).transpose()?;
        arguments.get("zone").and_then(Syntax::as_text).as_ref().map(time_zone).transpose()?;
        let (format, zone) = (self.argument(arguments, "format"), self.argument(arguments, "zone"));
        let (text, maybe_text) = (Type::String, Type::String.optional());
        let own = subject.ty().present().clone();
        let (builtin, operands, result) = match (name, &own) {
            ("date", Type::Date) | ("datetime", Type::DateTime) if format.is_none() && zone.is_none() => {
                return Ok(subject);
            }
            ("datetime", Type::Date) if format.is_none() && zone.is_none() => {
                (Builtin::StartOfDay, vec![(Some(subject), own)], Type::DateTime)
            }
            ("date" | "datetime", Type::String | Type::Integer | Type::Number | Type::Decimal) => {
                let zone = zone.or_else(|| self.zone_of_reply(&subject));
                let mut operands =
                    vec![(Some(self.spread_one(subject, span, Self::say)?), text), (format, maybe_text.clone())];
                if name == "date" {
                    (Builtin::Date, operands, Type::Date)
                } else {
                    operands.push((zone, maybe_text));
                    (Builtin::Datetime, operands, Type::DateTime)
                }
            }
            ("date", Type::DateTime) => {
                return Err(self
                    .mismatch(&subject, "a string")
                    .hint("the day depends on the zone: use `| local_date('UTC')`"));
            }
            ("date" | "datetime", _) => return Err(self.mismatch(&subject, "a string or an integer")),
            ("format_date", Type::Date) if zone.is_none() => {
                (Builtin::FormatDate, vec![(Some(subject), own), (format, text)], Type::String)
            }
            ("format_date", Type::DateTime) => {
                (Builtin::FormatDatetime, vec![(Some(subject), own), (format, text), (zone, maybe_text)], Type::String)
            }
            ("days_until", Type::Date | Type::DateTime) => {
                let builtin = if own == Type::Date { Builtin::DaysUntil } else { Builtin::DaysUntilTime };
                (builtin, vec![(Some(subject), own.clone()), (self.argument(arguments, "other"), own)], Type::Integer)
            }
            ("plus", Type::Date) if arguments.get("hours").or(arguments.get("minutes")).is_none() => {
                (Builtin::PlusDays, vec![(Some(subject), own), self.amount(arguments, "days", span)], Type::Date)
            }
            ("plus", Type::DateTime) => {
                let amounts = ["days", "hours", "minutes"].map(|unit| self.amount(arguments, unit, span));
                (Builtin::Plus, [(Some(subject), own)].into_iter().chain(amounts).collect(), Type::DateTime)
            }
            ("local_date", Type::DateTime) => {
                (Builtin::LocalDate, vec![(Some(subject), own), (zone, text)], Type::Date)
            }
            (_, Type::Date) => return Err(self.mismatch(&subject, "`datetime`")),
            _ => return Err(self.mismatch(&subject, "`date` or `datetime`")),
        };
        let trust = operands
            .get(1)
            .and_then(|(format, _)| format.as_ref())
            .map_or(Trust::default(), |format| format.traits.trust);
        Ok(self.builtin(builtin, operands, result, span)?.trusted(trust))
    }

    /// The `timezone` of the dialect that a value of a reply is in, if only one is possible.
    fn zone_of_reply(&self, value: &Typed) -> Option<Typed> {
        let spec = value.traits.from_reply.then_some(&self.spec)?;
        let mut zones = Vec::new();
        value.expr.visit(&mut |expr| {
            if let ExprKind::Field(record, name) = &expr.kind
                && let Type::Record(id) = record.ty.present()
                && let Some(dialect) = spec.types[*id].field(name).and_then(|field| field.declared.dialect.as_ref())
            {
                zones.extend(dialect.timezone.as_ref().map(Some));
            }
        });
        if zones.is_empty() {
            let read = spec.needs([&value.expr], |id| spec.call(id).is_none());
            let upstream = |id| spec.upstreams.get(spec.call(id)?.exchange.request.upstream);
            zones.extend(read.into_iter().filter_map(upstream).map(|upstream| upstream.dialect.timezone.as_ref()));
        }
        // The item of a list does not say which call it came from.
        if zones.is_empty() {
            zones.extend(spec.upstreams.iter().map(|upstream| upstream.dialect.timezone.as_ref()));
        }
        zones.dedup();
        let [Some(zone)] = zones[..] else { return None };
        Some(Typed::literal(Literal::Text(zone.clone()), Type::String, value.span()))
    }

    fn amount(&mut self, arguments: &Arguments<'_>, unit: &str, span: Span) -> (Option<Typed>, Type) {
        (Some(self.argument(arguments, unit).unwrap_or(Typed::integer(0, span))), Type::Integer)
    }
}
