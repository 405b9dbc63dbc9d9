//! `auth: session`: one login for all the calls that wait for it.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Grant, Lease, Leases, Stamp};
use crate::upstream::encode::{self, Key};
use crate::upstream::exchange::{Exchange, Role};
use crate::upstream::site::Site;
use crate::upstream::{Answer, Reply, Request, Verdict};
use crate::value::{Dialect, Sent};
use crate::{BoxFuture, Context, Error, Result};

/// Headers and query parameters that prove who is asking.
#[derive(Clone, Default)]
#[must_use]
pub struct Credentials {
    headers: Vec<(&'static str, Sent)>,
    query: Vec<(&'static str, Sent)>,
}

impl Credentials {
    pub fn header(mut self, name: &'static str, value: Sent) -> Self {
        self.headers.push((name, value));
        self
    }

    pub fn query(mut self, name: &'static str, value: Sent) -> Self {
        self.query.push((name, value));
        self
    }

    pub(super) fn encode(&self, dialect: &Dialect) -> Result<Stamp> {
        let mut stamp = Stamp::default();
        for (name, value) in &self.headers {
            stamp.headers.extend(encode::header(name, value, dialect)?);
        }
        for (name, value) in &self.query {
            encode::push_pairs(&mut stamp.query, name, value, dialect, None)?;
        }
        Ok(stamp)
    }
}

pub(super) struct Session {
    pub login: fn(&Context) -> Result<Request>,
    pub judge: fn(&Context, &Reply) -> Result<Verdict>,
    pub send: fn(&Context, &Answer) -> Result<Credentials>,
    pub expired: fn(&Context, &Reply) -> Result<bool>,
    pub leases: Leases,
}

impl Session {
    pub fn grant<'a>(&'a self, cx: &'a Context, site: &'a Site) -> BoxFuture<'a, Result<Grant<'a>>> {
        Box::pin(async move {
            let mut key = Key::default();
            if site.settings.per_caller {
                key.add(cx.required_caller()?.key().as_bytes());
                // The same caller may come with other claims.
                cx.prepare(&(self.login)(cx)?)?.identify(&mut key);
            }
            let lease = self.leases.get(key, |_| true, || Box::pin(self.log_in(cx, site))).await;
            let lease = lease.map_err(|error| error.with_cause("the login failed"))?;
            Ok(Grant { stamp: Cow::Owned(self.stamp(cx, site, &lease)?), lease: Some(lease) })
        })
    }

    /// Whether the login is made from the caller's claims, which shows in that it cannot be made without them.
    pub fn is_callers(&self, cx: &Context) -> bool {
        (self.login)(&Context::new(cx.facade(), cx.tool_index(), None, cx.control().clone())).is_err()
    }

    async fn log_in(&self, cx: &Context, site: &Site) -> Result<Arc<Lease>> {
        let request = cx.prepare(&(self.login)(cx)?)?;
        let judge = |reply: &Reply| match (self.judge)(cx, reply)? {
            Verdict::Usual if reply.status() == 403 => Err(site.authority.refusal(cx, "the login was refused")),
            verdict => Ok(verdict),
        };
        let lease = Arc::new(Lease::default());
        let cookies_alone = Grant { stamp: Cow::default(), lease: Some(lease.clone()) };
        let answer = Exchange::new(cx, &request, &judge, Role::Login, cookies_alone).persist().await;
        let mut answer = answer.map_err(|failed| failed.error)?;
        if answer.is_absent() {
            return Err(Error::upstream("an outcome says that it is absent"));
        }
        answer.reply.received = answer.reply.received.detached().into();
        lease.login.get_or_init(|| answer);
        // A reply that lacks what `send` needs must not be kept as a session.
        self.stamp(cx, site, &lease).map(|_| lease)
    }

    /// Made anew for each request, since `send` may read the caller's claims.
    fn stamp(&self, cx: &Context, site: &Site, lease: &Lease) -> Result<Stamp> {
        let Some(login) = lease.login.get() else { return Ok(Stamp::default()) };
        (self.send)(cx, login)?.encode(&site.settings.dialect)
    }
}
