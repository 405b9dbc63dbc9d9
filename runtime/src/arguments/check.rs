//! Checks arguments against a tool's inputs, and makes them canonical.
//!
//! Values are read from their JSON text by the type that is wanted, so no digit of a decimal passes through a float,
//! and nothing is parsed deeper than the inputs go.

use std::borrow::Cow;
use std::fmt::{self, Display, Write as _};

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::{Carried, Kind, Param};
use crate::value::{is_xml_text, parse, time};
use crate::{Code, Error, Result, Spec};

/// An error names this many faults, and counts the rest.
const FAULTS_NAMED: usize = 20;
/// A message repeats this many characters of a key that the client chose.
const KEY_SHOWN: usize = 64;

/// The canonical form of `json`, or `invalid_input` that names each bad argument.
pub(crate) fn check(spec: &Spec, params: &[Param], json: &str) -> Result<Value> {
    let mut checker = Checker { spec, message: String::new(), faults: 0 };
    let value = checker.record(params, if json == "null" { "{}" } else { json }, &Place::Top);
    if checker.faults == 0 {
        return Ok(value);
    }
    if checker.faults > FAULTS_NAMED {
        let _ = write!(checker.message, " There are {} more faults.", checker.faults - FAULTS_NAMED);
    }
    Err(Error::new(Code::InvalidInput, checker.message))
}

/// Where a value stands, as in `lines[2].sku`.
enum Place<'a> {
    Top,
    Key(&'a Place<'a>, &'a str),
    Index(&'a Place<'a>, usize),
}

impl Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Top => f.write_str("The arguments"),
            Self::Key(Self::Top, key) => write!(f, "{key:.KEY_SHOWN$}"),
            Self::Key(record, key) => write!(f, "{record}.{key:.KEY_SHOWN$}"),
            Self::Index(list, index) => write!(f, "{list}[{index}]"),
        }
    }
}

struct Checker<'a> {
    spec: &'a Spec,
    message: String,
    faults: usize,
}

impl Checker<'_> {
    /// Notes a fault, and gives the value that stands in for the bad one.
    fn fault(&mut self, place: &Place<'_>, what: impl Display) -> Value {
        self.faults += 1;
        if self.faults <= FAULTS_NAMED {
            let _ = write!(self.message, "{}{place} {what}.", if self.faults == 1 { "" } else { " " });
        }
        Value::Null
    }

    fn record(&mut self, fields: &[Param], json: &str, place: &Place<'_>) -> Value {
        let Ok(Members(members)) = serde_json::from_str(json) else { return self.fault(place, "must be an object") };
        let mut record = Map::with_capacity(fields.len());
        for field in fields {
            let place = Place::Key(place, field.name);
            let mut given = members.iter().filter(|(Key(key), _)| key == field.name).map(|(_, value)| value.get());
            let value = match (given.next().filter(|&json| json != "null" || field.nullable), field.default) {
                _ if given.next().is_some() => self.fault(&place, "is given twice"),
                (Some(json), _) | (None, Some(json)) => self.value(field, json, &place),
                (None, None) if field.optional => continue,
                (None, None) => self.fault(&place, format_args!("is required: {}", Allowed(field))),
            };
            record.insert(field.name.to_owned(), value);
        }
        for (Key(key), _) in members.iter().filter(|(Key(key), _)| fields.iter().all(|field| field.name != key)) {
            self.fault(&Place::Key(place, key), format_args!("is not known ({})", Known(fields)));
        }
        record.into()
    }

    fn value(&mut self, param: &Param, json: &str, place: &Place<'_>) -> Value {
        if json == "null" && (param.optional || param.nullable) {
            return Value::Null;
        }
        // Some clients send every value as text, lists and objects included.
        let quoted = json.starts_with('"');
        let text = match quoted.then(|| serde_json::from_str(json)) {
            Some(Ok(Key(text))) => text,
            Some(Err(_)) => return self.fault(place, "is not valid Unicode"),
            None => Cow::Borrowed(json),
        };
        let value = match param.kind {
            Kind::Record(fields) => Some(self.record(fields, &text, place)),
            Kind::List(item) => self.list(param, item, &text, place),
            Kind::Map(item) => self.map(param, item, &text, place),
            _ => scalar(param, text, quoted),
        };
        match value {
            Some(value) => self.carry(param.carried, value, place),
            None => self.fault(place, format_args!("must be {}", Allowed(param))),
        }
    }

    fn list(&mut self, list: &Param, item: &Param, json: &str, place: &Place<'_>) -> Option<Value> {
        let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
        let checked = |(index, json): (usize, &&RawValue)| self.value(item, json.get(), &Place::Index(place, index));
        within(items.len(), None, list.max_items).then(|| items.iter().enumerate().map(checked).collect())
    }

    fn map(&mut self, map: &Param, item: &Param, json: &str, place: &Place<'_>) -> Option<Value> {
        let Members(members) = serde_json::from_str(json).ok()?;
        within(members.len(), None, map.max_items).then_some(())?;
        let mut entries = Map::with_capacity(members.len());
        for (Key(key), json) in &members {
            let place = Place::Key(place, key);
            let value = self.value(item, json.get(), &place);
            if entries.insert(key.to_string(), value).is_some() {
                self.fault(&place, "is given twice");
            }
        }
        Some(entries.into())
    }

    fn carry(&mut self, places: &[Carried], value: Value, place: &Place<'_>) -> Value {
        match places.iter().find_map(|&carried| self.obstacle(carried, &value)) {
            Some(obstacle) => self.fault(place, obstacle),
            None => value,
        }
    }

    /// What keeps `carried` from carrying the text in `value`.
    fn obstacle(&self, carried: Carried, value: &Value) -> Option<&'static str> {
        let text = match value {
            Value::String(text) => text.as_str(),
            Value::Array(items) => return items.iter().find_map(|item| self.obstacle(carried, item)),
            Value::Object(members) => return members.values().find_map(|member| self.obstacle(carried, member)),
            _ => return None,
        };
        match carried {
            Carried::Segment => matches!(text, "" | "." | "..").then_some("must not be empty, `.` or `..`"),
            Carried::Header => (text.bytes().any(|byte| byte.is_ascii_control() && byte != b'\t'))
                .then_some("must not hold a line break or another control character"),
            Carried::Xml => (!is_xml_text(text)).then_some("must not hold a control character"),
            Carried::Charset(upstream) => (!self.spec.upstreams[upstream].dialect.can_carry(text))
                .then_some("holds a character that the upstream system cannot store"),
        }
    }
}

/// `text` is the content of a JSON string if `quoted`, and the JSON itself if not.
fn scalar(param: &Param, text: Cow<'_, str>, quoted: bool) -> Option<Value> {
    fn bounded<N: PartialOrd + Copy>(param: &Param, text: &str, parse: fn(&str) -> Option<N>) -> Option<N> {
        parse(text).filter(|&number| within(number, param.min.and_then(parse), param.max.and_then(parse)))
    }
    // A number with a fraction may have been respelled on its way, so only a whole one can stand for text.
    let is_text = quoted || text.strip_prefix('-').unwrap_or(&text).bytes().all(|byte| byte.is_ascii_digit());
    match param.kind {
        Kind::String => {
            let has_bounds = param.min_length.or(param.max_length).is_some();
            let fits = is_text
                && (!has_bounds || within(text.chars().count(), param.min_length, param.max_length))
                && param.pattern.is_none_or(|pattern| pattern.is_match(&text));
            fits.then(|| text.into())
        }
        Kind::Enum(names) => names.contains(&&*text).then(|| text.into()),
        Kind::Integer => bounded(param, &text, parse::integer).map(Value::from),
        Kind::Number => bounded(param, &text, parse::number).map(Value::from),
        Kind::Decimal => bounded(param, &text, parse::decimal).map(|decimal| decimal.to_string().into()),
        Kind::Boolean => text.parse::<bool>().ok().map(Value::from),
        Kind::Date => bounded(param, &text, time::iso_date).map(|date| date.to_string().into()),
        Kind::DateTime => bounded(param, &text, time::iso_datetime).map(|time| time.to_string().into()),
        Kind::List(_) | Kind::Map(_) | Kind::Record(_) => None,
    }
}

fn within<N: PartialOrd>(value: N, min: Option<N>, max: Option<N>) -> bool {
    min.is_none_or(|min| value >= min) && max.is_none_or(|max| value <= max)
}

/// What an input takes, in words.
struct Allowed<'a>(&'a Param);

impl Display for Allowed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn range<N: Display>(f: &mut fmt::Formatter<'_>, min: Option<N>, max: Option<N>, unit: &str) -> fmt::Result {
            match (min, max) {
                (Some(min), Some(max)) => write!(f, ", from {min} to {max}{unit}"),
                (Some(min), None) => write!(f, ", at least {min}{unit}"),
                (None, Some(max)) => write!(f, ", at most {max}{unit}"),
                (None, None) => Ok(()),
            }
        }
        let param = self.0;
        f.write_str(match param.kind {
            Kind::Enum(names) => return write!(f, "one of {}", names.join(", ")),
            Kind::String => "text",
            Kind::Integer => "a 64-bit integer",
            Kind::Number => "a number",
            Kind::Decimal => "a decimal of up to 28 digits, such as \"12.50\"",
            Kind::Boolean => "true or false",
            Kind::Date => "a date such as 2026-10-28",
            Kind::DateTime => "a time with its offset, such as 2026-10-28T13:00:00Z",
            Kind::List(_) => "a list",
            Kind::Map(_) | Kind::Record(_) => "an object",
        })?;
        if let Some(pattern) = param.pattern {
            write!(f, " that matches {}", pattern.written())?;
        }
        range(f, param.min, param.max, "")?;
        range(f, param.min_length, param.max_length, " characters")?;
        range(f, None, param.max_items, " items")
    }
}

/// The names that a record knows, in words.
struct Known<'a>(&'a [Param]);

impl Display for Known<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.0.iter().map(|field| field.name).collect();
        if names.is_empty() { f.write_str("nothing is taken") } else { write!(f, "allowed: {}", names.join(", ")) }
    }
}

/// Text that is borrowed unless it has escapes.
#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

/// The members of an object, in order and with any repeats, their values not yet parsed.
struct Members<'a>(Vec<(Key<'a>, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
