//! Turns `tracing` events into lines of JSON or of readable text.
//!
//! The audit line of every call passes here. A general subscriber keeps spans and builds each line through
//! `fmt`, which alone would cost more than the rest of a call's telemetry.

use std::cell::Cell;
use std::fmt;
use std::io::Write as _;
use std::str::FromStr;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::fmt::temporal::DateTimePrinter;
use serde::Serialize;
use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};

use super::AUDIT;
use super::sink::Sink;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Json,
    Text,
}

impl FromStr for Format {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_lowercase().as_str() {
            "json" => Ok(Self::Json),
            "text" => Ok(Self::Text),
            _ => Err("it must be json or text"),
        }
    }
}

pub(super) struct Log {
    pub(super) sink: Arc<Sink>,
    pub(super) format: Format,
    pub(super) level: LevelFilter,
    pub(super) audit: bool,
}

thread_local! {
    static SPARE: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

impl Subscriber for Log {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        if metadata.target() == AUDIT {
            return self.audit;
        }
        // Below the level of errors, libraries print whole messages, with their arguments and results.
        let library = ["rmcp", "hyper", "tokio", "rustls"].iter().any(|name| metadata.target().starts_with(name));
        metadata.is_event()
            && *metadata.level() <= if library { self.level.min(LevelFilter::ERROR) } else { self.level }
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(self.level.max(LevelFilter::INFO))
    }

    fn event(&self, event: &Event<'_>) {
        let spare = SPARE.try_with(Cell::take).unwrap_or_default();
        let mut line = Line::begin(spare, self.format, *event.metadata().level());
        event.record(&mut line);
        let bytes = line.end();
        self.sink.push(&bytes);
        let _ = SPARE.try_with(|spare| spare.set(bytes));
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

/// One line on its way. Writing to memory cannot fail, so results are dropped.
struct Line {
    bytes: Vec<u8>,
    format: Format,
}

impl Line {
    fn begin(mut bytes: Vec<u8>, format: Format, level: Level) -> Self {
        const TIME: DateTimePrinter = DateTimePrinter::new().precision(Some(3));
        let [before_time, before_level, after_level] = match format {
            Format::Json => [r#"{"time":""#, r#"","level":""#, "\""],
            Format::Text => ["", " ", ""],
        };
        bytes.clear();
        bytes.extend_from_slice(before_time.as_bytes());
        let _ = TIME.print_timestamp(&Timestamp::now(), &mut bytes);
        for part in [before_level, level.as_str(), after_level] {
            bytes.extend_from_slice(part.as_bytes());
        }
        Self { bytes, format }
    }

    fn field(&mut self, field: &Field, value: &(impl Serialize + ?Sized)) {
        self.key(field);
        let _ = serde_json::to_writer(&mut self.bytes, value);
    }

    fn key(&mut self, field: &Field) {
        let (before, after) = match self.format {
            Format::Json => (",\"", "\":"),
            Format::Text => (" ", "="),
        };
        self.bytes.extend_from_slice(before.as_bytes());
        self.bytes.extend_from_slice(field.name().as_bytes());
        self.bytes.extend_from_slice(after.as_bytes());
    }

    /// Text from outside can neither begin a line of its own, nor pass for another field, nor steer a terminal.
    fn readable(&mut self, field: &Field, value: &str) {
        let plain = |letter: char| letter.is_alphanumeric() || "-_.:/@|".contains(letter);
        if field.name() == "message" {
            self.bytes.push(b' ');
            self.bytes.extend_from_slice(value.replace(char::is_control, " ").as_bytes());
        } else if !value.is_empty() && value.chars().all(plain) {
            self.key(field);
            self.bytes.extend_from_slice(value.as_bytes());
        } else {
            self.key(field);
            let _ = write!(self.bytes, "{value:?}");
        }
    }

    fn end(mut self) -> Vec<u8> {
        self.bytes.extend_from_slice(if self.format == Format::Json { b"}\n" } else { b"\n" });
        self.bytes
    }
}

impl Visit for Line {
    fn record_str(&mut self, field: &Field, value: &str) {
        match self.format {
            Format::Json => self.field(field, value),
            Format::Text => self.readable(field, value),
        }
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.field(field, &value);
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.field(field, &value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.field(field, &value);
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.field(field, &value);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::telemetry::sink::tests::Writes;

    fn logged(format: Format, level: LevelFilter, events: impl FnOnce()) -> String {
        let writes = Writes::default();
        let sink = Sink::start(writes.clone()).unwrap();
        tracing::subscriber::with_default(Log { sink: Arc::clone(&sink), format, level, audit: true }, events);
        sink.flush();
        writes.text()
    }

    const HOSTILE: &str = "u\" level=ERROR\n\u{1b}[2J";

    #[test]
    fn a_json_line_keeps_types_and_text() {
        let text = logged(Format::Json, LevelFilter::INFO, || tracing::warn!(caller = HOSTILE, tries = 2, "slow"));
        let mut line: Value = serde_json::from_str(&text).unwrap();
        line["time"].take().as_str().unwrap().parse::<Timestamp>().unwrap();
        assert_eq!(line, json!({"time": null, "level": "WARN", "message": "slow", "caller": HOSTILE, "tries": 2}));
    }

    #[test]
    fn text_from_outside_stays_on_its_line_and_in_its_field() {
        let text = logged(Format::Text, LevelFilter::INFO, || tracing::info!(tool = "get", caller = HOSTILE, "a\nb"));
        assert_eq!(text.split_once(' ').unwrap().1, "INFO a b tool=get caller=\"u\\\" level=ERROR\\n\\u{1b}[2J\"\n");
    }

    #[test]
    fn the_level_neither_silences_the_audit_nor_lets_libraries_print_messages() {
        let events = || {
            tracing::info!(target: AUDIT, "audit");
            tracing::debug!("ours");
            tracing::warn!(target: "rmcp::service", "theirs");
        };
        let last_words = |level| {
            let text = logged(Format::Text, level, events);
            text.lines().map(|line| line.rsplit(' ').next().unwrap().to_owned()).collect::<Vec<_>>()
        };
        assert_eq!(last_words(LevelFilter::OFF), ["audit"]);
        assert_eq!(last_words(LevelFilter::TRACE), ["audit", "ours"]);
    }
}
