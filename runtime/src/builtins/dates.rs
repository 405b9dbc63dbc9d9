//! Filters for dates and times.

use jiff::SignedDuration;
use jiff::civil::Time;
use jiff::tz::Offset;

use super::Fault;
use crate::value::{Date, Timestamp, time};

const OUT_OF_RANGE: Fault = Fault::new("the result is outside the years 0 to 9999");
const DAY_IN_SECONDS: i64 = 86_400;

fn found(reason: time::Reason) -> Fault {
    Fault(format!("found {reason}").into())
}

/// The filter `date`. Without a format, ISO 8601.
pub fn date(text: &str, format: Option<&str>) -> Result<Date, Fault> {
    time::read_date(text.trim(), format, None).map_err(found)
}

/// The filter `datetime`. `zone` is for a time without an offset.
pub fn datetime(text: &str, format: Option<&str>, zone: Option<&str>) -> Result<Timestamp, Fault> {
    time::read_datetime(text.trim(), format, zone).map_err(found)
}

/// The filter `format_date`, of a date.
pub fn format_date(date: Date, format: &str) -> Result<String, Fault> {
    time::spell_date(date, Some(format), None).map_err(found)
}

/// The filter `format_date`, of a datetime. Without a zone, in UTC.
pub fn format_datetime(instant: Timestamp, format: &str, zone: Option<&str>) -> Result<String, Fault> {
    time::spell_datetime(instant, Some(format), zone).map_err(found)
}

/// The filter `days_until`, of dates. Negative if `to` is earlier.
pub fn days_until(from: Date, to: Date) -> i64 {
    from.duration_until(to).as_secs() / DAY_IN_SECONDS
}

/// The filter `days_until`, of datetimes: whole days, toward zero.
pub fn days_until_time(from: Timestamp, to: Timestamp) -> i64 {
    from.duration_until(to).as_secs() / DAY_IN_SECONDS
}

fn span(days: i64, hours: i64, minutes: i64) -> Option<SignedDuration> {
    let minutes = (i128::from(days) * 24 + i128::from(hours)) * 60 + i128::from(minutes);
    i64::try_from(minutes * 60).ok().map(SignedDuration::from_secs)
}

/// The filter `plus`, of a date.
pub fn plus_days(date: Date, days: i64) -> Result<Date, Fault> {
    span(days, 0, 0).and_then(|span| time::checked_date(date.checked_add(span).ok()?).ok()).ok_or(OUT_OF_RANGE)
}

/// The filter `plus`, of a datetime. A day is 24 hours.
pub fn plus(instant: Timestamp, days: i64, hours: i64, minutes: i64) -> Result<Timestamp, Fault> {
    let later = span(days, hours, minutes).and_then(|span| instant.checked_add(span).ok());
    later.and_then(|later| time::checked_instant(later).ok()).ok_or(OUT_OF_RANGE)
}

/// The filter `local_date`.
pub fn local_date(instant: Timestamp, zone: &str) -> Result<Date, Fault> {
    time::checked_date(time::time_zone(Some(zone)).map_err(found)?.to_datetime(instant).date()).map_err(found)
}

/// Midnight in UTC.
pub fn start_of_day(date: Date) -> Result<Timestamp, Fault> {
    Offset::UTC.to_timestamp(date.to_datetime(Time::midnight())).map_err(|_| OUT_OF_RANGE)
}
