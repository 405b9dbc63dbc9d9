//! Calls to legacy systems.
//!
//! A handler builds a [`Request`], which `encode` turns into bytes. `read` decides whether those are sent at all,
//! `exchange` sends them within the upstream's limits and judges the reply, and `transport` speaks HTTP.

mod auth;
mod breaker;
mod encode;
mod exchange;
mod gate;
mod link;
mod memo;
mod pages;
mod parallel;
mod read;
mod reply;
mod request;
mod retry;
mod settings;
mod site;
#[cfg(test)]
mod tests;
mod trace;
mod transport;
mod write;

use std::time::Duration;

pub use self::auth::Credentials;
pub(crate) use self::encode::Prepared;
pub use self::pages::{Page, PageBy, Paging};
pub use self::parallel::{Moved, Pending, Reads, Rows};
use self::read::Cache;
pub(crate) use self::read::CallState;
pub use self::read::Poll;
pub(crate) use self::reply::StoredAnswer;
pub use self::reply::{Answer, Facts, Judge, Reply, Verdict, usual};
pub use self::request::{Call, Method, Request};
pub use self::settings::{Auth, Fixed, Setting, Tls, Upstream};
use self::site::Site;
use self::trace::TraceFile;
pub(crate) use self::transport::Client;
pub(crate) use self::transport::tls::Trust;
pub(crate) use self::write::Attempt;
use crate::sync::lock;
use crate::{Context, Env, Spec, StartError};

/// The upstreams of a started spec.
pub(crate) struct Upstreams {
    sites: Vec<Site>,
    cache: Cache,
    trace: Option<TraceFile>,
}

impl Upstreams {
    /// Reads the settings and the files that they name. It makes no connection.
    pub fn start(spec: &'static Spec, env: &Env) -> Result<Self, StartError> {
        let mut problems = StartError::default();
        let sites = spec.upstreams.iter().filter_map(|upstream| problems.gather(Site::start(spec, upstream, env)));
        let sites = sites.collect();
        let trace = problems.gather(TraceFile::open(spec, env)).flatten();
        problems.check().map(|()| Self { sites, cache: Cache::default(), trace })
    }

    /// How long one attempt may take.
    pub fn timeout(&self, upstream: usize) -> Duration {
        self.sites[upstream].settings.timeout
    }

    /// Where the upstream is, without a query or a last slash.
    pub fn url(&self, upstream: usize) -> &str {
        self.sites[upstream].base.prefix_url()
    }
}

impl Context {
    pub(crate) fn upstreams(&self) -> &Upstreams {
        &self.shared().upstreams
    }

    fn site(&self, call: &Call) -> &Site {
        &self.upstreams().sites[call.upstream]
    }

    /// When what can be done without must be given up, so that the tool still answers in time.
    fn time_to_answer(&self) -> tokio::time::Instant {
        self.deadline() - (self.tool().timeout / 10).min(Duration::from_millis(500))
    }
}
