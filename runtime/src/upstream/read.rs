//! Reads: sent, or answered by an identical request of the same call, or by the cache.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::time::{Instant, sleep_until, timeout_at};

use super::auth::Grant;
use super::encode::Key;
use super::exchange::{Exchange, Failed, Role};
use super::link::next_link;
use super::memo::{Kept, Memo};
use super::reply::Received;
use super::{Answer, Judge, Prepared, Reply, Request};
use crate::{BoxFuture, Context, Error, Result};

/// The replies of calls with `cache`, of all upstreams.
pub(super) type Cache = Memo<Remembered, { 32 << 20 }>;

/// What one call of a tool remembers of its requests.
#[derive(Default)]
pub(crate) struct CallState {
    shared: OnceLock<Box<Memo<Remembered, { 32 << 20 }>>>,
    has_written: AtomicBool,
}

impl CallState {
    /// From now on, no reply from before the write will do.
    pub(super) fn note_write(&self) {
        self.has_written.store(true, Ordering::Relaxed);
        if let Some(shared) = self.shared.get() {
            shared.clear();
        }
    }
}

#[derive(Clone)]
pub(super) struct Remembered {
    received: Arc<Received>,
    /// When it was asked for, and how long it is kept; none for one that is kept until the tool's call ends.
    life: Option<(Instant, Duration)>,
}

impl Remembered {
    fn is_younger_than(&self, age: Duration) -> bool {
        self.life.is_none_or(|(asked, _)| asked.elapsed() < age)
    }
}

impl Kept for Remembered {
    fn weight(&self) -> usize {
        self.received.weight()
    }

    fn is_live(&self) -> bool {
        self.life.is_none_or(|(asked, life)| asked.elapsed() < life && !self.received.is_spoiled())
    }
}

/// A call's `poll`.
#[derive(Clone, Copy, Debug)]
pub struct Poll {
    pub every: Duration,
    /// For how long.
    pub limit: Duration,
}

// The futures that handlers await are boxed, so that their code is compiled here and not again with each spec.
impl Context {
    /// Sends a read, with its retries, and has the reply judged.
    pub fn read<'a>(&'a self, request: Request, judge: Judge<'a>) -> BoxFuture<'a, Result<Answer>> {
        Box::pin(async move { whole(self.fetch(&self.prepare(&request)?, judge).await?) })
    }

    /// A read that is sent whatever is remembered.
    pub(crate) fn read_fresh<'a>(&'a self, request: Request, judge: Judge<'a>) -> BoxFuture<'a, Result<Answer>> {
        Box::pin(async move { whole(self.fetch_from(Source::Upstream, &self.prepare(&request)?, judge).await?) })
    }

    /// Repeats a read until `until` holds. When time is up, the last reply stands.
    pub fn poll<'a>(
        &'a self,
        request: Request,
        judge: Judge<'a>,
        poll: Poll,
        until: &'a (dyn Fn(&Answer) -> Result<bool> + Sync),
    ) -> BoxFuture<'a, Result<Answer>> {
        Box::pin(async move {
            let began = Instant::now();
            let mut answer = self.read(request.clone(), judge).await?;
            while !until(&answer)? {
                let (now, end) = (Instant::now(), self.time_to_answer());
                let next = (now + poll.every).min(began + poll.limit);
                if now >= began + poll.limit || next >= end {
                    break;
                }
                self.progress(&format!("Still waiting, after {:.1} s.", (now - began).as_secs_f64()));
                sleep_until(next).await;
                match timeout_at(end, self.read_fresh(request.clone(), judge)).await {
                    Ok(fresh) => answer = fresh?,
                    Err(_) => break,
                }
            }
            Ok(answer)
        })
    }

    /// The answer to `request`, from wherever its call allows.
    pub(super) async fn fetch(&self, request: &Prepared, judge: Judge<'_>) -> Result<Answer> {
        let cache = request.call.cache.filter(|_| !self.requests.has_written.load(Ordering::Relaxed));
        let source = match cache {
            Some(life) => Source::Cache(life),
            None if request.call.shared => Source::Shared,
            None => Source::Upstream,
        };
        self.fetch_from(source, request, judge).await
    }

    async fn fetch_from(&self, source: Source, request: &Prepared, judge: Judge<'_>) -> Result<Answer> {
        let site = self.site(request.call);
        let answer = match (site.authority.grant(self, site).await, source) {
            (Err(error), _) => Err(error),
            (Ok(grant), Source::Upstream) => {
                Exchange::new(self, request, judge, Role::Read, grant).persist().await.map_err(|failed| failed.error)
            }
            (Ok(grant), Source::Shared) => Box::pin(self.remembered(None, request, judge, grant)).await,
            (Ok(grant), Source::Cache(life)) => Box::pin(self.remembered(Some(life), request, judge, grant)).await,
        };
        answer.map_err(|error| site.blame(request, error))
    }

    /// Sends `request` unless an identical one is on its way or remembered. Each call judges the reply for itself.
    async fn remembered(
        &self,
        life: Option<Duration>,
        request: &Prepared,
        judge: Judge<'_>,
        grant: Grant<'_>,
    ) -> Result<Answer> {
        let (site, mut key) = (self.site(request.call), Key::default());
        request.identify(&mut key);
        let memo = match life {
            Some(_) => {
                grant.identify(self, site, &mut key);
                &self.upstreams().cache
            }
            None => self.requests.shared.get_or_init(Box::default),
        };
        let mut own = None;
        let send = async {
            let life = life.map(|life| (Instant::now(), life));
            let mut sent = Exchange::new(self, request, judge, Role::Read, grant).persist().await;
            let received = match &mut sent {
                Ok(answer) => {
                    if life.is_some() {
                        answer.reply.received = answer.reply.received.detached().into();
                    }
                    Ok(answer.reply.received.clone())
                }
                Err(Failed { received: Some(received), .. }) => {
                    received.spoil();
                    Ok(received.clone())
                }
                Err(failed) => Err(failed.error.clone()),
            };
            own = Some(sent.map_err(|failed| failed.error));
            received.map(|received| Remembered { received, life })
        };
        let fits = |kept: &Remembered| life.is_none_or(|life| kept.is_younger_than(life));
        let kept = memo.get(key, fits, || Box::pin(send)).await?;
        own.unwrap_or_else(|| {
            if life.is_some() {
                self.shared().telemetry.not_sent(request.call.upstream, "cache");
            }
            let reply = Reply::new(self, request, kept.received);
            site.conclude(self, &reply, judge(&reply))
        })
    }
}

#[derive(Clone, Copy)]
enum Source {
    Upstream,
    Shared,
    Cache(Duration),
}

/// Refuses a first page that would be taken for the whole list.
fn whole(answer: Answer) -> Result<Answer> {
    let Reply { call, received, .. } = &answer.reply;
    if call.has_value && !call.first_page && !answer.is_absent() && next_link(&received.headers).is_some() {
        let cause = "the reply has a next `Link`, so it is only the first of several pages: \
                     give the call `pages`, or `pages: false` if the first is all that is wanted";
        return Err(answer.unusable(Error::upstream(cause)));
    }
    Ok(answer)
}
