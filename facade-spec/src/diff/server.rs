//! The server's name and version, its upstreams and its functions.

use super::sent::{self, Role};
use super::{Log, Pair, Rule, call, code, codes, pair, pair_by, setting, take_matches};
use crate::contract::{Server, Setting, Upstream};

pub(super) fn compare(log: &mut Log, old: &Server, new: &Server) {
    let Server { name, version, description, upstreams, env: [required, _optional], functions } = new;
    log.value(Rule::ServerRenamed, "the server's name", Some(old.name.as_str()), Some(name.as_str()));
    log.at(version.span, |log| {
        log.value(Rule::SettingChanged, "the version", Some(old.version.as_str()), Some(version.as_str()))
    });
    log.value(Rule::Reworded, "the server's description", old.description.as_ref(), description.as_ref());
    let needed: Vec<_> = required.difference(&old.env[0]).collect();
    if !needed.is_empty() {
        log.add(Rule::SettingChanged, format!("the server no longer starts without {}", codes(needed)));
    }
    for (signature, pair) in pair(&old.functions, functions) {
        let what = format!("the function {}", code(signature));
        match pair {
            Pair::Gone(_) => log.add(Rule::SettingChanged, format!("{what} is gone")),
            Pair::New(_) => log.add(Rule::SettingChanged, format!("{what} is new: review its Rust")),
            Pair::Both(old, new) => {
                log.value(Rule::Reworded, format_args!("the description of {what}"), old.as_ref(), new.as_ref())
            }
        }
    }

    let (mut gone, mut added) = (Vec::new(), Vec::new());
    for pair in pair_by(&old.upstreams, upstreams, |upstream| upstream.name.as_str()).into_values() {
        match pair {
            Pair::Gone(old) => gone.push(old),
            Pair::New(new) => added.push(new),
            Pair::Both(old, new) => compare_upstream(log, old, new),
        }
    }
    let url = |upstream: &Upstream| upstream.settings.0.get(&Setting::Url).cloned();
    for (old, new) in take_matches(&mut gone, &mut added, |old, new| url(old) == url(new)) {
        log.upstreams.insert(old.name.to_string(), new.name.to_string());
        compare_upstream(log, old, new);
    }
    for old in gone {
        log.add(Rule::SettingChanged, format!("the upstream {} is gone", code(&old.name)));
    }
    for new in added {
        let message = format!("the upstream {} is new, at {}", code(&new.name), codes(url(new).map(|url| url.text)));
        log.at(new.name.span, |log| log.add(Rule::UpstreamChanged, message));
    }
}

fn compare_upstream(log: &mut Log, old: &Upstream, new: &Upstream) {
    // Whose name it acts in follows from its headers and its `auth`.
    let Upstream { name, per_caller: _, sends, settings, login } = new;
    log.at(name.span, |log| {
        log.value(Rule::Reworded, "the name of an upstream", Some(old.name.as_str()), Some(name.as_str()));
        let what = format!("the upstream {}", code(name));
        setting::compare(log, &what, Role::Upstream, &old.settings, settings);
        sent::compare(log, &what, Role::Upstream, &old.sends, sends);
        // Without a login on both sides, `auth` has changed.
        if let Some((old, new)) = old.login.as_ref().zip(login.as_ref()) {
            call::compare(log, Pair::Both(old, new), true);
        }
    });
}
