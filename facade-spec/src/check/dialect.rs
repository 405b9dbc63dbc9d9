//! Charsets, date formats and time zones, checked while the spec is, and not at the first call.

use super::{Attempt, Checker};
use crate::ast;
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Text;
use crate::types::Dialect;

const NAMED_FORMATS: [&str; 4] = ["epoch", "epoch_ms", "dotnet", "rfc2822"];

impl Checker<'_> {
    pub(super) fn dialect(&mut self, syntax: &ast::Dialect) -> Dialect {
        let mut checked = |text: &Option<Text>, check: fn(&Text) -> Attempt<()>| {
            text.as_ref().and_then(|text| self.reported(check(text)).map(|()| text.to_string()))
        };
        let mut dialect = Dialect {
            charset: checked(&syntax.charset, charset),
            nulls: syntax.nulls.as_ref().map(|nulls| nulls.iter().map(Text::to_string).collect()),
            date: checked(&syntax.date, time_format),
            datetime: checked(&syntax.datetime, time_format),
            timezone: checked(&syntax.timezone, time_zone),
            decimal_comma: syntax.decimal.map(|mark| mark == ast::DecimalMark::Comma),
            booleans: None,
        };
        match syntax.booleans.as_ref().map(|pair| (&pair.value[..], pair.span)) {
            Some(([yes, no], _)) if yes.to_lowercase() != no.to_lowercase() => {
                dialect.booleans = Some([yes.to_string(), no.to_string()])
            }
            Some((_, span)) => self.report(Diagnostic::new(
                Code::BadValue,
                span,
                "give two spellings: that of true, then that of false",
            )),
            None => {}
        }
        dialect
    }
}

fn charset(label: &Text) -> Attempt<()> {
    let unknown = || Diagnostic::new(Code::BadValue, label.span, format!("unknown charset `{label}`"));
    let known = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
    known.map(drop).ok_or_else(|| unknown().hint("write it as a browser would, such as `windows-1252` or `shift_jis`"))
}

pub fn time_format(format: &Text) -> Attempt<()> {
    let fault =
        |why: String| Diagnostic::new(Code::BadValue, format.span, format!("`{format}` is not a date format: {why}"));
    if NAMED_FORMATS.contains(&format.as_str()) {
        return Ok(());
    }
    if !format.contains('%') {
        return Err(fault("it has no `%` field".into())
            .hint("write it as `%d.%m.%Y %H:%M:%S` is written")
            .suggest(format, NAMED_FORMATS));
    }
    let sample = jiff::Timestamp::UNIX_EPOCH.to_zoned_datetime(jiff::tz::TimeZone::UTC);
    jiff::fmt::strtime::format(format.as_str(), &sample).map(drop).map_err(|error| fault(error.to_string()))
}

pub fn time_zone(name: &Text) -> Attempt<()> {
    jiff::tz::db().get(name).map(drop).map_err(|_| {
        let known: Vec<_> = jiff::tz::db().available().map(|zone| zone.to_string()).collect();
        let nearest = crate::diagnostic::nearest(name, known.iter().map(String::as_str)).unwrap_or("Europe/Berlin");
        Diagnostic::new(Code::BadValue, name.span, format!("unknown time zone `{name}`"))
            .hint(format!("write a name such as `{nearest}`"))
    })
}
