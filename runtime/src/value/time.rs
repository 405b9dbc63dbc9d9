//! Dates and times, to and from text in each format that a spec can name.

use std::cell::RefCell;

use jiff::civil::{DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::{DateTimeParser, Pieces};
use jiff::fmt::{rfc2822, strtime};
use jiff::tz::{Offset, TimeZone};

use super::{Date, Decimal, Timestamp, parse};

/// Why a text is no date, or a date has no text. It never shows the value.
pub(crate) type Reason = &'static str;

const MISSPELLED: Reason = "text in another format";
const NO_FORMAT: Reason = "text that is not ISO 8601, and the spec names no other format";
const OUT_OF_RANGE: Reason = "a time outside the years 0 to 9999";
const UNWRITABLE: Reason = "a format that cannot be written";

/// A time as a text gives it.
enum Written {
    /// With the offset of the writer's clock, if the text has one.
    Instant(Timestamp, Option<Offset>),
    Local(DateTime),
}

/// Exactly `YYYY-MM-DD`. The library's parser also takes other forms, and a time that it then drops.
#[inline]
pub(crate) fn iso_date(text: &str) -> Option<Date> {
    let &[y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2] = text.as_bytes() else { return None };
    let pair = |tens: u8, ones: u8| {
        (tens.is_ascii_digit() && ones.is_ascii_digit()).then(|| ((tens - b'0') * 10 + (ones - b'0')) as i8)
    };
    Date::new(i16::from(pair(y1, y2)?) * 100 + i16::from(pair(y3, y4)?), pair(m1, m2)?, pair(d1, d2)?).ok()
}

/// RFC 3339.
pub(crate) fn iso_datetime(text: &str) -> Option<Timestamp> {
    read_datetime(text, None, None).ok()
}

#[inline]
pub(crate) fn read_date(text: &str, format: Option<&str>, zone: Option<&str>) -> Result<Date, Reason> {
    match iso_date(text) {
        Some(date) if format.is_none() => Ok(date),
        _ => read_other_date(text, format, zone),
    }
}

fn read_other_date(text: &str, format: Option<&str>, zone: Option<&str>) -> Result<Date, Reason> {
    let date = match format {
        None => unmistakable_date(text)?,
        Some(format @ ("epoch" | "epoch_ms" | "dotnet" | "rfc2822" | "%s")) => match read(text, Some(format))? {
            Written::Instant(instant, Some(offset)) => offset.to_datetime(instant).date(),
            Written::Instant(instant, None) => time_zone(zone)?.to_datetime(instant).date(),
            Written::Local(local) => local.date(),
        },
        Some(format) => fields(text, format)?.to_date().map_err(|_| MISSPELLED)?,
    };
    checked_date(date)
}

/// `zone` is for a time without an offset. Where clocks change, it is read as RFC 5545 says.
pub(crate) fn read_datetime(text: &str, format: Option<&str>, zone: Option<&str>) -> Result<Timestamp, Reason> {
    checked_instant(match read(text, format)? {
        Written::Instant(instant, _) => instant,
        Written::Local(_) if zone.is_none() => return Err("a time without an offset, and no `timezone` is set"),
        Written::Local(local) => time_zone(zone)?.to_timestamp(local).map_err(|_| OUT_OF_RANGE)?,
    })
}

pub(crate) fn spell_date(date: Date, format: Option<&str>, zone: Option<&str>) -> Result<String, Reason> {
    let Some(format) = format else { return Ok(date.to_string()) };
    // A format of dates and times gets the start of the day.
    strtime::format(format, date).ok().filter(|_| format.contains('%')).map(Ok).unwrap_or_else(|| {
        let zone = zone.filter(|_| !ends_in_zulu(format));
        let start = time_zone(zone)?.to_timestamp(date.to_datetime(Time::midnight())).map_err(|_| OUT_OF_RANGE)?;
        spell_datetime(start, Some(format), zone)
    })
}

pub(crate) fn spell_datetime(instant: Timestamp, format: Option<&str>, zone: Option<&str>) -> Result<String, Reason> {
    let floor = |unit: i128| instant.as_nanosecond().div_euclid(unit);
    let zoned = |zone| time_zone(zone).map(|zone| instant.to_zoned_datetime(zone));
    match format {
        None => Ok(instant.to_string()),
        Some("epoch") => Ok(floor(1_000_000_000).to_string()),
        Some("epoch_ms") => Ok(floor(1_000_000).to_string()),
        Some("dotnet") => Ok(format!("/Date({})/", floor(1_000_000))),
        Some("rfc2822") => rfc2822::to_string(&zoned(zone)?).map_err(|_| UNWRITABLE),
        Some(format) => {
            strtime::format(format, &zoned(zone.filter(|_| !ends_in_zulu(format)))?).map_err(|_| UNWRITABLE)
        }
    }
}

/// Whether a JSON body holds times of this format as numbers.
pub(crate) fn is_numeric(format: Option<&str>) -> bool {
    matches!(format, Some("epoch" | "epoch_ms"))
}

pub(crate) fn checked_date(date: Date) -> Result<Date, Reason> {
    if date.year() >= 0 { Ok(date) } else { Err(OUT_OF_RANGE) }
}

pub(crate) fn checked_instant(instant: Timestamp) -> Result<Timestamp, Reason> {
    const YEAR_ZERO: Timestamp = Timestamp::constant(-62_167_219_200, 0);
    if instant >= YEAR_ZERO { Ok(instant) } else { Err(OUT_OF_RANGE) }
}

/// A zone by its name or its offset, or else UTC.
pub(crate) fn time_zone(name: Option<&str>) -> Result<TimeZone, Reason> {
    thread_local! {
        /// A reply asks for one zone for each of its rows, and the database takes a lock and reads the clock.
        static LAST: RefCell<Option<(String, TimeZone)>> = const { RefCell::new(None) };
    }
    let Some(name) = name else { return Ok(TimeZone::UTC) };
    LAST.with_borrow_mut(|last| match last {
        Some((known, zone)) if known == name => Ok(zone.clone()),
        _ => {
            let zone = DateTimeParser::new().parse_time_zone(name).map_err(|_| "an unknown time zone")?;
            Ok(last.insert((name.to_owned(), zone)).1.clone())
        }
    })
}

/// Also a date with an offset, as XML Schema allows, or with the time of midnight, as many systems store one.
fn unmistakable_date(text: &str) -> Result<Date, Reason> {
    /// Those in which no day can be taken for a month, whatever its number.
    const FORMATS: [&str; 7] = ["%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"];
    if let Some((date, offset)) = text.split_at_checked(10)
        && (offset == "Z" || strtime::parse("%:z", offset).is_ok())
    {
        return iso_date(date).ok_or(MISSPELLED);
    }
    let Ok(pieces) = Pieces::parse(text) else {
        return FORMATS.iter().find_map(|format| fields(text, format).ok()?.to_date().ok()).ok_or(NO_FORMAT);
    };
    if pieces.time().is_some_and(|time| time != Time::midnight()) {
        return Err("a time of day as well");
    }
    Ok(pieces.date())
}

fn read(text: &str, format: Option<&str>) -> Result<Written, Reason> {
    match format {
        None => {
            let pieces = Pieces::parse(text).map_err(|_| NO_FORMAT)?;
            let time = pieces.time().ok_or("a date without a time")?;
            at_offset(pieces.date().to_datetime(time), pieces.to_numeric_offset())
        }
        Some("epoch") => Ok(Written::Instant(since_epoch(text, 1_000_000_000)?, None)),
        Some("epoch_ms") => Ok(Written::Instant(since_epoch(text, 1_000_000)?, None)),
        Some("dotnet") => dotnet(text).ok_or(MISSPELLED),
        Some("rfc2822") => {
            let zoned = rfc2822::parse(text).map_err(|_| MISSPELLED)?;
            Ok(Written::Instant(zoned.timestamp(), Some(zoned.offset())))
        }
        Some(format) => {
            let fields = fields(text, format)?;
            if let Some(instant) = fields.timestamp() {
                return Ok(Written::Instant(instant, None));
            }
            if fields.iana_time_zone().is_some() {
                let zoned = fields.to_zoned_datetime().map_err(|_| MISSPELLED)?;
                return Ok(Written::Instant(zoned.timestamp(), Some(zoned.offset())));
            }
            let offset = fields.offset().or(ends_in_zulu(format).then_some(Offset::UTC));
            at_offset(fields.to_datetime().map_err(|_| MISSPELLED)?, offset)
        }
    }
}

fn at_offset(local: DateTime, offset: Option<Offset>) -> Result<Written, Reason> {
    let Some(offset) = offset else { return Ok(Written::Local(local)) };
    Ok(Written::Instant(offset.to_timestamp(local).map_err(|_| OUT_OF_RANGE)?, Some(offset)))
}

fn fields(text: &str, format: &str) -> Result<BrokenDownTime, Reason> {
    let fields = strtime::parse(format, text).map_err(|_| MISSPELLED)?;
    // `%Y` would take `05.01.27` for the year 27.
    match fields.year() {
        Some(year) if year < 1000 && !text.contains(&format!("{year:04}")) => Err("a year without its century"),
        _ => Ok(fields),
    }
}

/// A format such as `%Y-%m-%dT%H:%M:%SZ`, whose last letter says that the time is in UTC.
fn ends_in_zulu(format: &str) -> bool {
    format.ends_with('Z') && !format.ends_with("%Z")
}

fn since_epoch(text: &str, unit_in_nanoseconds: i64) -> Result<Timestamp, Reason> {
    let nanoseconds = parse::decimal(text).ok_or(MISSPELLED)?.checked_mul(Decimal::from(unit_in_nanoseconds));
    let nanoseconds = nanoseconds.ok_or(OUT_OF_RANGE)?.trunc().normalize().mantissa();
    let seconds = i64::try_from(nanoseconds / 1_000_000_000).map_err(|_| OUT_OF_RANGE)?;
    Timestamp::new(seconds, (nanoseconds % 1_000_000_000) as i32).map_err(|_| OUT_OF_RANGE)
}

/// `/Date(1767225600000+0300)/`. The milliseconds are in UTC whatever the offset.
fn dotnet(text: &str) -> Option<Written> {
    let inner = text.trim_matches(['\\', '/']).strip_prefix("Date(")?.strip_suffix(')')?;
    let (milliseconds, offset) = match inner.rfind(['+', '-']) {
        Some(at) if at > 0 => (&inner[..at], strtime::parse("%z", &inner[at..]).ok()?.offset()),
        _ => (inner, None),
    };
    Some(Written::Instant(Timestamp::from_millisecond(milliseconds.parse().ok()?).ok()?, offset))
}
