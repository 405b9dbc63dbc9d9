//! `FACADE_TRACE`: a file that gets one line of JSON for each request, with its reply and without credentials.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::sync::Mutex;
use std::time::Duration;

use http::header::{COOKIE, SET_COOKIE};
use http::{HeaderMap, HeaderName, HeaderValue};
use serde_json::{Value, json};
use url::form_urlencoded;

use super::auth::Grant;
use super::exchange::Role;
use super::site::Site;
use super::transport::Failure;
use super::{Prepared, Reply, lock};
use crate::read::{Body, Format};
use crate::{Env, Spec, StartError};

const VARIABLE: &str = "FACADE_TRACE";
const HIDDEN: &str = "***";
/// A shorter secret would be found in other text by chance.
const SHORTEST_SECRET: usize = 8;

pub(super) struct TraceFile {
    file: Mutex<File>,
    /// The values of the spec's variables, but for URLs.
    secrets: Vec<String>,
}

impl TraceFile {
    pub fn open(spec: &Spec, env: &Env) -> Result<Option<Self>, StartError> {
        let Some(path) = env.variable(VARIABLE) else { return Ok(None) };
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.create(true).append(true).open(path);
        let file = file.map_err(|error| StartError::new(format_args!("{VARIABLE}: {path}: {error}")))?;
        let values = spec.env.iter().filter_map(|variable| env.optional(variable.name));
        let secrets = values.flat_map(|value| match url::Url::parse(&value) {
            Ok(url) if url.has_host() => url.query_pairs().map(|(_, value)| value.into_owned()).collect(),
            _ => vec![value],
        });
        Ok(Some(Self { file: Mutex::new(file), secrets: secrets.collect() }))
    }

    pub fn record(
        &self,
        site: &Site,
        request: &Prepared,
        grant: &Grant<'_>,
        role: Role,
        reply: Result<&Reply, &Failure>,
        took: Duration,
    ) {
        let mut credentials = HeaderMap::new();
        grant.add_headers(&mut credentials);
        let secrets = self.secrets(&credentials, &grant.stamp.query);
        let scrub = |text: &str| secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, HIDDEN));
        // Whatever a login sends or gets is a credential, or may be.
        let shown = |text: &str| if role == Role::Login { HIDDEN.to_owned() } else { scrub(text) };
        let header = |name: &HeaderName, value: &HeaderValue, is_hidden: bool| {
            let text = String::from_utf8_lossy(value.as_bytes());
            let value = match name.as_str() {
                _ if is_hidden => HIDDEN.to_owned(),
                "content-length" | "content-type" | "date" | "server" | "user-agent" => scrub(&text),
                "location" if role == Role::Login => scrub(text.split(['?', ';', '#']).next().unwrap_or_default()),
                _ => shown(&text),
            };
            [name.to_string(), value]
        };

        let target = grant.target(&request.target);
        let target = String::from_utf8_lossy(&target);
        let (path, query) = target.split_once('?').unwrap_or((&target, ""));
        let is_credential = |key: &str| form_urlencoded::parse(grant.stamp.query.as_bytes()).any(|(own, _)| own == key);
        let query = form_urlencoded::parse(query.as_bytes())
            .map(|(key, value)| [key.to_string(), if is_credential(&key) { HIDDEN.to_owned() } else { shown(&value) }]);
        let is_setting = |name: &HeaderName| site.settings.headers.iter().any(|(own, _)| name == own);
        let headers =
            site.headers.iter().chain(&request.headers).map(|(name, value)| header(name, value, is_setting(name)));
        let headers = headers.chain(credentials.iter().map(|(name, value)| header(name, value, true)));
        let dialect = &site.settings.dialect;
        let body = Body { bytes: &request.body, format: Format::Text, delimiter: None, content_type: None, dialect };

        let received = reply.ok().map(|reply| &reply.received);
        let reply_headers = received
            .iter()
            .flat_map(|received| &received.headers)
            .map(|(name, value)| header(name, value, name == SET_COOKIE));
        let line: Value = json!({
            "upstream": site.settings.name,
            "call": request.call.name,
            "method": request.method.as_str(),
            "path": scrub(path.strip_prefix(site.base.prefix()).unwrap_or(path)),
            "query": query.collect::<Vec<_>>(),
            "headers": headers.collect::<Vec<_>>(),
            "body": (!request.body.is_empty()).then(|| shown(&body.text())),
            "status": reply.ok().map(Reply::status),
            "error": reply.err().map(Failure::to_string),
            "reply_headers": reply_headers.collect::<Vec<_>>(),
            "reply": reply.ok().map(|reply| shown(&reply.body().text())).unwrap_or_default(),
            "format": format!("{:?}", request.format).to_lowercase(),
            "ms": took.as_secs_f64() * 1000.0,
        });
        if let Err(error) = lock(&self.file).write_all(format!("{line}\n").as_bytes()) {
            tracing::warn!(%error, "{VARIABLE} cannot be written");
        }
    }

    /// What must not show even where an upstream repeats it, as written and as a URL has it. The longest come first.
    fn secrets(&self, credentials: &HeaderMap, query: &str) -> Vec<String> {
        let mut secrets = self.secrets.clone();
        for (name, value) in credentials {
            let value = String::from_utf8_lossy(value.as_bytes());
            if name == COOKIE {
                secrets.extend(value.split("; ").filter_map(|cookie| Some(cookie.split_once('=')?.1.to_owned())));
            } else {
                secrets.extend(value.rsplit(' ').next().map(str::to_owned));
            }
        }
        secrets.extend(form_urlencoded::parse(query.as_bytes()).map(|(_, value)| value.into_owned()));
        secrets.retain(|secret| secret.len() >= SHORTEST_SECRET);
        let encoded: Vec<_> = secrets.iter().map(|secret| super::encode::form_value(secret).to_string()).collect();
        secrets.extend(encoded);
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        secrets
    }
}
