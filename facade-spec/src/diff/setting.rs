//! The keys of calls and upstreams that hold one value each.

use super::sent::Role;
use super::{Log, Pair, Rule, pair};
use crate::contract::{Setting, Settings};

pub(super) fn compare(log: &mut Log, owner: &str, role: Role, old: &Settings, new: &Settings) {
    for (setting, pair) in pair(&old.0, &new.0) {
        let rule = match setting {
            Setting::When if role == Role::Write => Rule::WriteChanged,
            Setting::When => Rule::ReadWidened,
            Setting::Deduplicated | Setting::Found | Setting::Settle | Setting::SessionExpired => Rule::RepeatChanged,
            Setting::FirstPage if pair.newer().is_some() => Rule::ReadingChanged,
            Setting::Dialect => Rule::ReadingChanged,
            Setting::PagesItems if matches!(pair, Pair::Both(..)) => Rule::ReadingChanged,
            Setting::Url if matches!(pair, Pair::Both(old, new) if old.text != new.text && origin(&old.text) == origin(&new.text)) => {
                Rule::RequestChanged
            }
            Setting::Url | Setting::SignInUrl | Setting::Auth | Setting::Tls => Rule::UpstreamChanged,
            Setting::Format
            | Setting::Delimiter
            | Setting::FirstPage
            | Setting::PagesBy
            | Setting::PagesParam
            | Setting::PagesItems
            | Setting::PagesNext
            | Setting::PagesTotal
            | Setting::PollUntil => Rule::RequestChanged,
            Setting::OnFailure
            | Setting::Cache
            | Setting::PagesMax
            | Setting::PollEvery
            | Setting::PollFor
            | Setting::Timeout
            | Setting::Retries
            | Setting::MaxReply
            | Setting::Concurrency
            | Setting::Rate => Rule::SettingChanged,
        };
        log.formula(rule, format_args!("`{}` of {owner}", setting.word()), pair.older(), pair.newer());
    }
}

/// The template of a URL, without the plain path at its end.
fn origin(url: &str) -> &str {
    let from = url.rfind("}}").max(url.find("://").map(|at| at + 3)).unwrap_or(0);
    url[from..].find('/').map_or(url, |at| &url[..from + at])
}
