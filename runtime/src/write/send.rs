//! One write: whether it may be sent, sending it, and finding out what came of it.

use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::errors;
use super::run::{Mode, REPLY, Run, reply_binding};
use crate::error::Signal;
use crate::journal::{JournalError, StepState, millis};
use crate::read::Readable;
use crate::upstream::{Answer, Attempt, Call, Judge, Prepared, Request, StoredAnswer};
use crate::{Context, Error, Result};

/// What the spec says of a write, beyond its request.
pub struct Write<'a> {
    /// For how long the upstream drops repeats of the intent.
    pub deduplicated: Option<Duration>,
    /// No write is written below it.
    pub last: bool,
    /// Whether a success can be read. One that cannot is no proof of an effect.
    pub readable: fn(&Answer) -> Result<()>,
    /// How to find its effect.
    pub recover: Option<Recover<'a>>,
}

/// A read that finds the effect of a write by its intent.
pub struct Recover<'a> {
    /// The read.
    pub request: Request,
    /// Its outcomes.
    pub judge: Judge<'a>,
    /// Whether its reply shows the effect.
    pub found: &'a (dyn Fn(&Answer) -> Result<bool> + Sync),
    /// For how long after an attempt's deadline the request may still arrive.
    pub settle: Option<Duration>,
}

/// Whether `answer` can be read as a `T`.
pub fn readable<T: Readable>(answer: &Answer) -> Result<()> {
    answer.optional::<T>().map(drop)
}

impl Context {
    /// Makes a write, unless an earlier attempt has or may have.
    pub async fn write(&self, request: Request, judge: Judge<'_>, options: Write<'_>) -> Result<Answer> {
        let writer = Writer { cx: self, run: self.run()?, call: request.call(), options };
        // Boxed, so that no handler's own future grows by it.
        Box::pin(writer.write(request, judge)).await
    }
}

struct Writer<'a> {
    cx: &'a Context,
    run: &'a Run,
    call: &'static Call,
    options: Write<'a>,
}

impl Writer<'_> {
    async fn write(&self, request: Request, judge: Judge<'_>) -> Result<Answer> {
        let Self { cx, run, call, .. } = *self;
        let recorded = run.progress().entry.step(call.name).cloned();
        let earlier = match recorded {
            Some(StepState::Applied { reply } | StepState::Absent { reply }) => return self.recall(reply).await,
            Some(StepState::Unknown { first_sent, deadline, .. }) => {
                run.progress().in_doubt = true;
                match self.recover().await {
                    Ok(Some(answer)) => return Ok(self.applied(answer)),
                    Ok(None) if self.has_settled(deadline) => {}
                    _ if self.is_deduplicated(first_sent) => {}
                    Ok(None) => return Err(Error::upstream(format_args!("the effect of {} has not shown", call.name))),
                    Err(error) => return Err(error),
                }
                let mut progress = run.progress();
                (progress.in_doubt, progress.needs_all_rules) = (false, run.mode == Mode::Resume);
                if run.mode != Mode::AllRules {
                    return Err(Error::signalling(Signal::StartAgain));
                }
                recorded
            }
            None | Some(StepState::Skipped) if run.mode == Mode::Watch => {
                return Err(Error::signalling(Signal::StartAgain));
            }
            None | Some(StepState::Skipped) => {
                let mut progress = run.progress();
                if let Some(other) = progress.entry.unknown_write().map(str::to_owned) {
                    progress.in_doubt = true;
                    return Err(Error::internal(format_args!("the tool no longer makes the write {other}")));
                }
                None
            }
        };
        request.refuse_empty_filter()?;
        cx.confirm_resumed().await?;
        match self.claim_and_send(&cx.prepare(&request)?, judge, earlier).await {
            Err(error) if run.progress().in_doubt => match self.recover().await {
                Ok(Some(answer)) => Ok(self.applied(answer)),
                Ok(None) => Err(error),
                Err(second) => Err(error.with_cause(format_args!("recover failed ({})", second.cause().unwrap_or("")))),
            },
            result => result,
        }
    }

    /// `earlier` is what is known of an earlier attempt, whose outcome is unknown.
    async fn claim_and_send(
        &self,
        prepared: &Prepared,
        judge: Judge<'_>,
        earlier: Option<StepState>,
    ) -> Result<Answer> {
        let Self { cx, run, call, .. } = *self;
        let first_sent = match earlier {
            Some(StepState::Unknown { first_sent, .. }) => first_sent,
            _ => run.clock.read,
        };
        let unknown = |deadline| {
            Some(StepState::Unknown { first_sent, deadline: run.clock.at(deadline), last: self.options.last })
        };
        let set_step = |state| run.progress().entry.set_step(call.name, state);

        self.may_begin()?;
        let _shield = cx.shield();
        set_step(unknown(cx.deadline()));
        cx.correlation_id().clone_into(&mut run.progress().entry.correlation_id);
        if let Err(error) = self.claim().await {
            set_step(earlier);
            return Err(error);
        }

        run.progress().sent = true;
        let (mut retries, mut lost) = (cx.retries(prepared), None);
        let refusal = loop {
            let error = match cx.send_write(prepared, judge, self.options.readable).await {
                // After an attempt that was lost, what is absent may be what that attempt removed.
                Attempt::Done(answer) if answer.is_refusal() && lost.is_none() && earlier.is_none() => {
                    return Ok(self.ended(StepState::Absent { reply: None }, answer));
                }
                Attempt::Done(answer) => return Ok(self.applied(answer)),
                Attempt::NoEffect(error) => error,
                Attempt::Unknown(error) => lost.insert(error).clone(),
            };
            let again = self.options.deduplicated.is_some()
                && tokio::select! { biased; () = cx.cancelled() => false, again = retries.pause(&error) => again };
            if !again
                || self.may_begin().is_err()
                || (lost.is_some() || earlier.is_some()) && !self.is_deduplicated(first_sent)
            {
                break error;
            }
        };
        // No later refusal says anything about an attempt whose reply was lost.
        run.progress().in_doubt = lost.is_some() || earlier.is_some();
        set_step(if lost.is_some() { unknown(self.attempt_deadline()) } else { earlier });
        Err(lost.unwrap_or(refusal))
    }

    fn may_begin(&self) -> Result<()> {
        self.cx.stop_if_cancelled()?;
        if Instant::now() < self.cx.last_moment() { Ok(()) } else { Err(errors::out_of_time()) }
    }

    /// Makes the intent durable, and this call its only holder.
    async fn claim(&self) -> Result<()> {
        let saved = timeout_at(self.cx.last_moment(), self.run.save(self.cx)).await;
        match saved.unwrap_or_else(|_| Err(JournalError::new("the journal did not answer within the tool's time"))) {
            Ok(true) => {
                self.run.progress().has_news = true;
                self.cx.stop_if_cancelled()
            }
            Ok(false) => Err(Error::signalling(Signal::StartAgain)),
            Err(cause) => Err(errors::journal_is_down(cause)),
        }
    }

    /// The latest that an attempt which has begun by now can end.
    fn attempt_deadline(&self) -> Instant {
        self.cx.deadline().min(Instant::now() + self.cx.upstreams().timeout(self.call.upstream))
    }

    /// Whether the upstream would still know an attempt made now for a repeat.
    fn is_deduplicated(&self, first_sent: i64) -> bool {
        let arrival = self.run.clock.at(self.attempt_deadline());
        self.options.deduplicated.is_some_and(|window| arrival < first_sent.saturating_add(millis(window)))
    }

    /// Whether no earlier request can still be on its way. The clock was read before `recover` was sent, as it must
    /// be: a request could arrive between a read that finds nothing and a later look at the clock.
    fn has_settled(&self, deadline: i64) -> bool {
        let settle = self.options.recover.as_ref().and_then(|recover| recover.settle);
        settle.is_some_and(|settle| self.run.clock.read >= deadline.saturating_add(millis(settle)))
    }

    async fn recover(&self) -> Result<Option<Answer>> {
        let Some(recover) = &self.options.recover else { return Ok(None) };
        let answer = self.cx.read_fresh(recover.request.clone(), recover.judge).await?.into_recovered();
        if answer.is_absent() || !(recover.found)(&answer)? {
            return Ok(None);
        }
        // Nor is it taken for "not found": a write would be sent again on that guess.
        if answer.is_void() {
            return Err(Error::upstream("the reply to `recover` holds nothing, and no outcome calls it absent"));
        }
        Ok(Some(answer))
    }

    fn applied(&self, answer: Answer) -> Answer {
        self.ended(StepState::Applied { reply: None }, answer)
    }

    fn ended(&self, state: StepState, answer: Answer) -> Answer {
        let mut progress = self.run.progress();
        progress.entry.set_step(self.call.name, Some(state));
        progress.entry.complete |= self.options.last;
        progress.replies.push((self.call.name, answer.clone()));
        (progress.has_news, progress.in_doubt) = (true, false);
        answer
    }

    /// The reply to a write that an earlier attempt made.
    async fn recall(&self, sealed: Option<String>) -> Result<Answer> {
        let Self { cx, call, .. } = *self;
        let binding = reply_binding(&self.run.progress().entry, call.name);
        let kept = sealed.map(|sealed| cx.unseal(REPLY, &binding, &sealed)).transpose()?.flatten();
        match (kept.and_then(|kept| serde_json::from_slice::<StoredAnswer>(&kept).ok()), &self.options.recover) {
            (Some(answer), _) if !answer.recovered => return Ok(cx.restore(call, answer)),
            (Some(answer), Some(recover)) => return Ok(cx.restore(recover.request.call(), answer)),
            _ => {}
        }
        match self.recover().await? {
            Some(answer) => Ok(self.applied(answer)),
            None if !call.has_value => Ok(cx.restore(call, <_>::default())),
            None => Err(errors::reply_is_lost(call.name)),
        }
    }
}
