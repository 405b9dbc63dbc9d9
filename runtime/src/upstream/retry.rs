//! When to try again.

use std::time::Duration;

use http::HeaderMap;
use http::header::{DATE, RETRY_AFTER};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use tokio::time::{Instant, sleep};

use super::Prepared;
use crate::{Code, Context, Error};

const FIRST_BACKOFF: Duration = Duration::from_millis(100);
const LONGEST_BACKOFF: Duration = Duration::from_secs(5);

/// The retries that one request has left.
pub(crate) struct Retries<'a> {
    cx: &'a Context,
    left: u32,
    backoff: Duration,
}

impl Context {
    pub(crate) fn retries(&self, request: &Prepared) -> Retries<'_> {
        Retries::new(self, self.site(request.call).settings.retries)
    }
}

impl<'a> Retries<'a> {
    pub(super) fn new(cx: &'a Context, left: u32) -> Self {
        Self { cx, left, backoff: FIRST_BACKOFF }
    }

    /// Waits for the next attempt. False, at once, if `error` will not pass by itself, or no attempt or time is left.
    pub async fn pause(&mut self, error: &Error) -> bool {
        if self.left == 0 || error.signal().is_some() || !matches!(error.code(), Code::Unavailable | Code::RateLimited)
        {
            return false;
        }
        let pause = self.backoff.mul_f64(0.5 + fastrand::f64() / 2.0).max(error.retry_after().unwrap_or_default());
        if pause >= self.cx.time_to_answer() - Instant::now() {
            return false;
        }
        (self.left, self.backoff) = (self.left - 1, (self.backoff * 2).min(LONGEST_BACKOFF));
        sleep(pause).await;
        true
    }
}

/// `Retry-After`, in seconds or as a date. A date is read on the upstream's own clock, if the reply gives that.
pub(super) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get(RETRY_AFTER)?;
    if let Ok(seconds) = value.to_str().ok()?.trim().parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let date = |value: &http::HeaderValue| DateTimeParser::new().parse_timestamp(value.as_bytes()).ok();
    let now = headers.get(DATE).and_then(date).unwrap_or_else(Timestamp::now);
    Some(date(value)?.duration_since(now).try_into().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let after = |value: &str| {
            let now = "Tue, 05 Jan 2027 10:00:00 GMT".parse().unwrap();
            retry_after(&HeaderMap::from_iter([(DATE, now), (RETRY_AFTER, value.parse().unwrap())]))
        };
        assert_eq!(after("7"), Some(Duration::from_secs(7)));
        assert_eq!(after("Tue, 05 Jan 2027 10:01:00 GMT"), Some(Duration::from_secs(60)));
        assert_eq!(after("Tue, 05 Jan 2027 09:00:00 GMT"), Some(Duration::ZERO));
        assert_eq!([after("-1"), after("soon"), after("1e300"), after("NaN")], [None; 4]);
    }
}
