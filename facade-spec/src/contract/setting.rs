//! The keys of calls and upstreams that hold one value each. The contract files and the review page show them all,
//! and the diff has a rule for each.

use std::collections::BTreeMap;
use std::fmt::Display;

use serde::{Serialize, Serializer};

use super::formula::Formula;
use crate::types::Dialect;
use crate::words;

words! {
    pub enum Setting {
        When = "when",
        OnFailure = "on_failure",
        Format = "format",
        Delimiter = "delimiter",
        Cache = "cache",
        PollUntil = "poll.until",
        PollEvery = "poll.every",
        PollFor = "poll.for",
        FirstPage = "pages",
        PagesBy = "pages.by",
        PagesParam = "pages.param",
        PagesItems = "pages.items",
        PagesNext = "pages.next",
        PagesTotal = "pages.total",
        PagesMax = "pages.max",
        Deduplicated = "deduplicated",
        Found = "recover.found",
        Settle = "recover.settle",
        Url = "url",
        SignInUrl = "sign_in_url",
        Auth = "auth",
        SessionExpired = "auth.session.expired",
        Timeout = "timeout",
        Retries = "retries",
        MaxReply = "max_reply",
        Concurrency = "concurrency",
        Rate = "rate",
        Tls = "tls",
        Dialect = "dialect",
    }
}

impl Serialize for Setting {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.word())
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Settings(pub BTreeMap<Setting, Formula>);

impl Settings {
    pub(super) fn set(&mut self, setting: Setting, value: impl Into<Option<Formula>>) {
        self.0.extend(value.into().map(|value| (setting, value)));
    }

    pub(super) fn set_plain(&mut self, setting: Setting, value: Option<impl Display>) {
        self.set(setting, value.map(Formula::plain));
    }
}

pub(super) fn describe_dialect(dialect: &Dialect) -> Option<Formula> {
    let Dialect { charset, nulls, date, datetime, timezone, decimal_comma, booleans } = dialect;
    let keys = [
        ("charset", charset.clone()),
        ("nulls", nulls.as_ref().map(|nulls| format!("{nulls:?}"))),
        ("date", date.clone()),
        ("datetime", datetime.clone()),
        ("timezone", timezone.clone()),
        ("decimal", decimal_comma.map(|comma| if comma { "comma" } else { "point" }.into())),
        ("booleans", booleans.as_ref().map(|booleans| format!("{booleans:?}"))),
    ];
    Formula::joined(keys.into_iter().filter_map(|(key, value)| Some((key.to_owned(), Formula::plain(value?)))))
}
