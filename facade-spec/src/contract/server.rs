//! What all tools share: the server's name and version, its upstreams, and its Rust functions.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::call::{self, Call, Outcome, Sent};
use super::formula::{Formula, Time, Writer};
use super::setting::{Setting, Settings, describe_dialect};
use crate::ir::{self, Auth, EnvVariable, Expr, Function, OAuth2, Session, Spec, Tls};
use crate::provenance::{Provenance, member};
use crate::source::Text;

#[derive(Clone, Debug)]
pub struct Server {
    pub name: Text,
    pub version: Text,
    pub description: Option<String>,
    pub upstreams: Vec<Upstream>,
    /// The variables without which it does not start, and then the others.
    pub env: [BTreeSet<String>; 2],
    /// Each as its signature, with its description.
    pub functions: BTreeMap<String, Option<String>>,
}

impl Server {
    pub fn of(spec: &Spec) -> Self {
        let Spec {
            name,
            version,
            description,
            upstreams,
            functions,
            env,
            rust: _,
            tools: _,
            types: _,
            variables: _,
            shared_types: _,
            unused_types: _,
        } = spec;
        let variables = |wanted: bool| {
            env.iter()
                .filter(move |EnvVariable { name: _, required }| *required == wanted)
                .map(|variable| variable.name.clone())
                .collect()
        };
        Self {
            name: name.clone(),
            version: version.clone(),
            description: description.clone(),
            upstreams: upstreams.iter().map(|upstream| Upstream::of(spec, upstream)).collect(),
            env: [true, false].map(variables),
            functions: functions.iter().map(|function| signature(spec, function)).collect(),
        }
    }
}

fn signature(spec: &Spec, Function { name, description, args, returns }: &Function) -> (String, Option<String>) {
    let args: Vec<_> = args.iter().map(|arg| format!("{}: {}", arg.name, spec.types.show(&arg.declared.ty))).collect();
    (format!("{name}({}) -> {}", args.join(", "), spec.types.show(&returns.ty)), description.clone())
}

#[derive(Clone, Debug)]
pub struct Upstream {
    pub name: Text,
    /// Its requests are made in the caller's name.
    pub per_caller: bool,
    /// Its own headers, by place.
    pub sends: BTreeMap<String, Sent>,
    pub settings: Settings,
    pub login: Option<Call>,
}

impl Upstream {
    fn of(spec: &Spec, upstream: &ir::Upstream) -> Self {
        let ir::Upstream {
            name,
            url,
            sign_in_url,
            auth,
            headers,
            per_caller,
            timeout,
            retries,
            max_reply,
            concurrency,
            rate,
            tls,
            dialect,
        } = upstream;
        let session = if let Some(Auth::Session(session)) = auth { Some(&**session) } else { None };
        let login = session.map(|session| session.login);
        let provenance = Provenance::of_calls(spec, login.as_slice());
        let writer = &mut Writer::new(spec, provenance, HashMap::new(), HashSet::new());
        let mut settings = Settings::default();
        settings.set(Setting::Url, writer.template(url));
        settings.set(Setting::SignInUrl, sign_in_url.as_ref().map(|url| writer.template(url)));
        settings.set(Setting::Auth, auth.as_ref().and_then(|auth| describe_auth(writer, auth)));
        let expired = session.iter().flat_map(|session| &session.expired).map(|rule| Outcome::new(writer, rule).case());
        settings.set(Setting::SessionExpired, Formula::joined(expired.map(|case| ("on".to_owned(), case))));
        settings.set_plain(Setting::Timeout, Some(Time(*timeout)));
        settings.set_plain(Setting::Retries, Some(retries));
        settings.set_plain(Setting::MaxReply, Some(size(*max_reply)));
        settings.set_plain(Setting::Concurrency, Some(concurrency));
        settings.set_plain(Setting::Rate, rate.map(|(count, period)| format!("{count} in {}", Time(period))));
        let Tls { ca, certificate, key } = tls;
        let files = [("ca", ca), ("certificate", certificate), ("key", key)].into_iter();
        let files = files.filter_map(|(key, file)| Some((key.to_owned(), writer.template(&file.as_ref()?.written))));
        settings.set(Setting::Tls, Formula::joined(files));
        settings.set(Setting::Dialect, describe_dialect(dialect));
        let sends =
            headers.iter().map(|(name, value)| (member("headers", &name.to_lowercase()), Sent::new(writer, value)));
        Self {
            name: name.clone(),
            per_caller: *per_caller,
            sends: sends.collect(),
            settings,
            login: login.and_then(|id| Some(call::describe(writer, id, spec.call(id)?))),
        }
    }
}

fn describe_auth<'a>(writer: &mut Writer<'a>, auth: &'a Auth) -> Option<Formula> {
    let mut shown = Vec::new();
    let secrets: Vec<(String, &Expr)> = match auth {
        Auth::Bearer(token) => vec![("bearer".into(), token)],
        Auth::Basic { user, password } => vec![("basic.user".into(), user), ("basic.password".into(), password)],
        Auth::Header(name, value) => vec![(member("api_key.header", name), value)],
        Auth::Query(name, value) => vec![(member("api_key.query", name), value)],
        Auth::OAuth2(oauth2) => {
            let OAuth2 { token_url, client_id, client_secret, scope, exchange } = &**oauth2;
            shown.push(("oauth2.token_url".to_owned(), writer.template(token_url)));
            shown.extend(scope.iter().map(|scope| ("oauth2.scope".to_owned(), writer.template(scope))));
            shown.extend(exchange.then(|| ("oauth2.exchange".to_owned(), Formula::plain(true))));
            vec![("oauth2.client_id".into(), client_id), ("oauth2.client_secret".into(), client_secret)]
        }
        Auth::Session(session) => {
            let Session { login: _, headers, query, lenient_body: _, expired: _ } = &**session;
            shown.push(("session".to_owned(), Formula::plain("the login's cookies")));
            let headers = headers.iter().map(|(name, value)| (member("session.send.headers", name), value));
            headers.chain(query.iter().map(|(name, value)| (member("session.send.query", name), value))).collect()
        }
    };
    Formula::joined(secrets.into_iter().map(|(key, value)| (key, writer.secret(value))).chain(shown))
}

fn size(bytes: u64) -> String {
    let unit = [("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)]
        .into_iter()
        .find(|(_, unit)| bytes.is_multiple_of(*unit));
    unit.map_or_else(|| format!("{bytes} bytes"), |(name, unit)| format!("{}{name}", bytes / unit))
}
