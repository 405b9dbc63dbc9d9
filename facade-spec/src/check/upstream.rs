//! Upstreams: their settings, limits and credentials.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::call::Role;
use super::request::header_name;
use super::scope::{Binding, Place};
use super::sent::Slot;
use super::tool::Progress;
use super::typed::{Traits, Trust, Typed};
use super::types::Usage;
use super::{Attempt, Checker};
use crate::ast;
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Auth, Call, Expr, Literal, Mode, OAuth2, PemFile, Session, Tls, Upstream, VariableKind};
use crate::section::{At, Named, Period, entries, items};
use crate::source::Text;
use crate::types::Type;

const USUAL_TIMEOUT: Duration = Duration::from_secs(10);
const USUAL_RETRIES: u32 = 2;
const USUAL_MAX_REPLY: u64 = 16 << 20;
const USUAL_CONCURRENCY: u32 = 32;

impl<'a> Checker<'a> {
    pub(super) fn upstreams(&mut self) {
        for (name, syntax) in self.declared.upstreams.values() {
            let mut upstream = Upstream {
                name: name.clone(),
                url: Typed::invalid(name.span).expr,
                sign_in_url: None,
                auth: None,
                headers: Vec::new(),
                per_caller: false,
                timeout: USUAL_TIMEOUT,
                retries: USUAL_RETRIES,
                max_reply: USUAL_MAX_REPLY,
                concurrency: USUAL_CONCURRENCY,
                rate: None,
                tls: Tls::default(),
                dialect: Default::default(),
            };
            if let Some(syntax) = syntax {
                self.tool = Progress { trusts_replies: true, ..Progress::default() };
                self.apart(Place::FixedSetting, |this| this.fixed_settings(syntax, &mut upstream));
                self.apart(Place::Setting, |this| this.credentials(syntax, &mut upstream));
            }
            self.spec.upstreams.push(upstream);
        }
    }

    fn fixed_settings(&mut self, syntax: &'a ast::Upstream, upstream: &mut Upstream) {
        self.open_document(&upstream.name, syntax.openapi.as_ref());
        if let Some(url) = &syntax.url.0 {
            upstream.url = self.url(url);
        }
        upstream.sign_in_url = syntax.sign_in_url.as_ref().map(|url| self.url(url));
        upstream.timeout = syntax.timeout.map_or(USUAL_TIMEOUT, |timeout| self.lasting(timeout));
        upstream.retries = self.count(syntax.retries, 0..=10).unwrap_or(USUAL_RETRIES);
        upstream.concurrency = self.count(syntax.concurrency, 1..=10_000).unwrap_or(USUAL_CONCURRENCY);
        upstream.max_reply =
            syntax.max_reply.as_ref().and_then(|size| self.reported(byte_size(size))).unwrap_or(USUAL_MAX_REPLY);
        upstream.rate = syntax.rate.as_ref().and_then(|written| self.reported(rate(written)));
        upstream.dialect = syntax.dialect.as_ref().map(|dialect| self.dialect(dialect)).unwrap_or_default();
        self.declared_type(syntax.error_body.as_ref(), "ErrorBody", Usage::Reply);
        if let Some(tls) = &syntax.tls {
            if tls.certificate.is_some() != tls.key.is_some() && tls.unread.is_empty() {
                self.report(Diagnostic::new(Code::MissingKey, tls.span, "`certificate` and `key` go together"));
            }
            let [ca, certificate, key] =
                [&tls.ca, &tls.certificate, &tls.key].map(|path| path.as_ref().map(|path| self.file_setting(path)));
            upstream.tls = Tls { ca, certificate, key };
        }
    }

    fn url(&mut self, written: &Text) -> Expr {
        let lower = written.to_lowercase();
        if !["http://", "https://", "{{", "{%"].iter().any(|start| lower.starts_with(start)) {
            self.report(Diagnostic::new(Code::BadValue, written.span, "a URL starts with `https://` or `http://`"));
        }
        self.setting(written, Slot::Text)
    }

    /// A path that is written out is relative to the spec, wherever the server is started.
    fn file_setting(&mut self, written: &Text) -> PemFile {
        let setting = self.setting(written, Slot::Text);
        if written.contains("{{") || written.contains("{%") {
            return PemFile { path: setting.clone(), written: setting };
        }
        let path = self.path(written);
        let path = std::path::absolute(&path).unwrap_or(path).to_string_lossy().into_owned();
        PemFile { path: Typed::literal(Literal::Text(path), Type::String, written.span).expr, written: setting }
    }

    fn setting(&mut self, written: &Text, slot: Slot) -> Expr {
        self.text_template(written, slot).expr
    }

    fn settings(&mut self, written: &Option<Named<Text>>, slot: Slot) -> Vec<(Text, Expr)> {
        let values = entries(written)
            .iter()
            .filter_map(|(name, value)| Some((name.clone(), self.sent(value.as_ref()?, slot).expr)));
        let values: Vec<_> = values.collect();
        if slot == Slot::Header {
            self.check_headers(&values);
        }
        values
    }

    fn credentials(&mut self, syntax: &'a ast::Upstream, upstream: &mut Upstream) {
        upstream.headers = self.settings(&syntax.headers, Slot::Header);
        upstream.auth = syntax.auth.as_ref().and_then(|auth| self.auth(auth, syntax));
        let exchanges_tokens = matches!(&upstream.auth, Some(Auth::OAuth2(oauth)) if oauth.exchange);
        upstream.per_caller = exchanges_tokens || self.reads_caller(&self.request_settings(upstream));
    }

    /// The expressions that each request to an upstream may evaluate.
    pub(super) fn request_settings<'e>(&'e self, upstream: &'e Upstream) -> Vec<&'e Expr> {
        let mut all = upstream.credentials();
        if let Some(Auth::Session(session)) = &upstream.auth {
            all.extend(self.spec.call(session.login).into_iter().flat_map(Call::expressions));
            all.extend(session.expired.iter().flat_map(|rule| rule.expressions()));
        }
        all
    }

    fn auth(&mut self, auth: &'a ast::Auth, upstream: &'a ast::Upstream) -> Option<Auth> {
        let mut kinds = Vec::new();
        kinds.extend(auth.bearer.as_ref().map(|token| Auth::Bearer(self.setting(token, Slot::Header))));
        kinds.extend(auth.basic.as_ref().map(|basic| Auth::Basic {
            user: self.setting(&basic.user, Slot::Text),
            password: self.setting(&basic.password, Slot::Text),
        }));
        kinds.extend(auth.api_key.as_ref().map(|key| self.api_key(key)));
        kinds.extend(
            auth.oauth2
                .as_ref()
                .map(|oauth| self.viewing(|view| view.place = Place::FixedSetting, |this| this.oauth(oauth))),
        );
        kinds.extend(auth.session.as_ref().map(|session| Auth::Session(Box::new(self.session(session, upstream)))));
        if kinds.len() != 1 && auth.unread.is_empty() {
            let message = "`auth` needs exactly one of `bearer`, `basic`, `api_key`, `oauth2` and `session`";
            let second =
                "send a second credential under `headers`: `Authorization: \"Basic {{ env.LOGIN | to_base64 }}\"`";
            let fault = Diagnostic::new(Code::BadValue, auth.span, message);
            self.report(if kinds.is_empty() { fault } else { fault.hint(second) });
        }
        kinds.pop()
    }

    fn api_key(&mut self, key: &ast::ApiKey) -> Auth {
        if key.header.is_some() == key.query.is_some() && key.unread.is_empty() {
            self.report(Diagnostic::new(Code::MissingKey, key.span, "an API key needs either `header` or `query`"));
        }
        match &key.header {
            Some(name) => {
                self.reported(header_name(name));
                Auth::Header(name.clone(), self.setting(&key.value, Slot::Header))
            }
            None => Auth::Query(key.query.clone().unwrap_or_default(), self.setting(&key.value, Slot::Query)),
        }
    }

    fn oauth(&mut self, oauth: &ast::OAuth2) -> Auth {
        Auth::OAuth2(Box::new(OAuth2 {
            token_url: self.url(&oauth.token_url),
            client_id: self.setting(&oauth.client_id, Slot::Text),
            client_secret: self.setting(&oauth.client_secret, Slot::Text),
            scope: oauth.scope.as_ref().map(|scope| self.setting(scope, Slot::Text)),
            exchange: oauth.exchange == Some(true),
        }))
    }

    fn session(&mut self, session: &'a ast::Session, upstream: &'a ast::Upstream) -> Session {
        let name = Text::new("login", session.login.span);
        let exchange = self.exchange(&name, &session.login, Role::Login, Some(self.spec.upstreams.len()), None);
        if exchange.may_be_absent() {
            self.report(Diagnostic::new(Code::MisplacedKey, name.span, "a login cannot be `absent`"));
        }
        let ty = exchange.returns.ty.clone();
        let call = Call { when: None, exchange, mode: Mode::Read, partial: false };
        let login = self.variable(
            name.clone(),
            ty,
            VariableKind::Call(Box::new(call)),
            Traits { trust: Trust::default(), ..Traits::of_reply() },
        );
        let (headers, query) = self.framed(None, |this| {
            this.declare(&name, Binding::Ready(login));
            session
                .send
                .as_ref()
                .map(|send| (this.settings(&send.headers, Slot::Header), this.settings(&send.query, Slot::Query)))
                .unwrap_or_default()
        });
        let error_body = upstream
            .error_body
            .as_ref()
            .map_or(Type::String, |ty| self.declared_type(Some(ty), "ErrorBody", Usage::Reply).ty);
        let lenient = self.lenient(&[&error_body]);
        let lenient_body = self.body_variable(lenient, session.span);
        let mut expired: Vec<_> = self.with_body(lenient_body, |this| {
            items(&session.expired)
                .iter()
                .map(|rule| this.matcher(rule.span, &rule.status, &rule.when, rule.unread.is_empty()).0)
                .collect()
        });
        if session.expired.is_none() {
            expired.push(crate::ir::Outcome {
                span: session.span,
                statuses: vec![401],
                when: None,
                is: crate::ir::Verdict::Ok,
            });
        }
        Session { login, headers, query, lenient_body, expired }
    }

    /// A length of time that must not be zero.
    pub(super) fn lasting(&mut self, period: At<Period>) -> Duration {
        if period.0 < Duration::from_millis(1) {
            self.report(Diagnostic::new(Code::BadValue, period.span, "this must be at least `1ms`"));
        }
        period.0
    }

    pub(super) fn count(&mut self, written: Option<At<u32>>, allowed: RangeInclusive<u32>) -> Option<u32> {
        let At { value, span } = written?;
        if !allowed.contains(&value) {
            self.report(Diagnostic::new(
                Code::BadValue,
                span,
                format!("this must be from {} to {}", allowed.start(), allowed.end()),
            ));
        }
        Some(value)
    }
}

fn byte_size(written: &Text) -> Attempt<u64> {
    let size = written
        .parse::<bytesize::ByteSize>()
        .ok()
        .map(|size| size.as_u64())
        .filter(|size| (1..=4 << 30).contains(size));
    size.ok_or_else(|| {
        Diagnostic::new(Code::BadValue, written.span, "expected a size up to 4GiB, such as `64KiB` or `16MiB`")
    })
}

fn rate(written: &Text) -> Attempt<(u32, Duration)> {
    let parsed = written.split_once('/').and_then(|(count, time)| {
        let time = Period::parse(time.trim()).or_else(|| Period::parse(&format!("1{}", time.trim())))?;
        Some((count.trim().parse().ok().filter(|count| *count > 0)?, Some(time.0).filter(|time| time.as_millis() > 0)?))
    });
    parsed.ok_or_else(|| Diagnostic::new(Code::BadValue, written.span, "expected a rate, such as `50/s` or `100/5m`"))
}
