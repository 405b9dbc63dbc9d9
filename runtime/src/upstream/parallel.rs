//! Reads that run side by side in one task, and whose failures are reported in a fixed order.
//!
//! Every wake-up polls all the reads that are open, in the order in which they were started. A read waits only
//! for earlier ones, so it sees their results in the same pass, and needs no waker for that.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::OnceLock;
use std::task::{self, Poll};
use std::time::Duration;

use tokio::time::timeout_at;

use super::reply::unavailable;
use crate::{BoxFuture, Context, Error, Result};

/// The most items of a list whose calls are open at once.
const MOST_OPEN_ROWS: usize = 64;

/// The result of a read that [`Reads`] runs.
pub struct Pending<T>(OnceLock<Result<T>>);

impl<T> Default for Pending<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Pending<T> {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    /// The result, for a read of the same [`Reads`] that was started later.
    pub fn wait(&self) -> impl Future<Output = Result<&T>> {
        poll_fn(|_| if self.has_ended() { Poll::Ready(self.get()) } else { Poll::Pending })
    }

    /// The result of a read that has been finished or settled.
    pub fn get(&self) -> Result<&T> {
        self.0.get().ok_or_else(unfinished)?.as_ref().map_err(Error::clone)
    }

    fn has_ended(&self) -> bool {
        self.0.get().is_some()
    }
}

fn unfinished() -> Error {
    Error::internal("a read's value was used before the read had ended")
}

/// The reads of a handler. They move only while it is awaited, and dropping it cancels them.
#[derive(Default)]
pub struct Reads<'a> {
    open: Vec<BoxFuture<'a, ()>>,
}

impl<'a> Reads<'a> {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn start<T: Send + Sync>(&mut self, result: &'a Pending<T>, read: impl Future<Output = Result<T>> + Send + 'a) {
        self.open.push(Box::pin(futures_util::FutureExt::map(read, |ended| drop(result.0.set(ended)))));
    }

    /// Runs all the reads until this one has ended.
    pub fn finish<'p, T>(&mut self, read: &'p Pending<T>) -> impl Future<Output = Result<&'p T>> {
        poll_fn(move |task| {
            if !read.has_ended() {
                self.advance(task);
            }
            if read.has_ended() || self.open.is_empty() { Poll::Ready(read.get()) } else { Poll::Pending }
        })
    }

    /// The same for a read that may fail, but only for as long as leaves the tool time to answer.
    pub async fn settle<T>(&mut self, cx: &Context, read: &Pending<T>) -> Result<()> {
        // Calls for the items of a list may be yet to come.
        let given_up = cx.deadline() - (cx.tool().timeout / 5).min(Duration::from_secs(3));
        match timeout_at(given_up, self.finish(read)).await {
            Ok(Err(error)) if error.signal().is_some() => return Err(error),
            Ok(_) => {}
            Err(_) => drop(read.0.set(Err(unavailable("a call was given up, to leave the tool time to answer")))),
        }
        Ok(())
    }

    fn advance(&mut self, task: &mut task::Context<'_>) {
        self.open.retain_mut(|read| read.as_mut().poll(task).is_pending());
    }
}

impl Context {
    /// The value of an output that rests on a partial call. If that failed, the output is named in `unavailable`.
    pub fn partial<T>(&self, unavailable: &mut Vec<String>, output: &str, value: Result<T>) -> Result<Option<T>> {
        value.map(Some).or_else(|error| self.note_unavailable(unavailable, output, error).map(|()| None))
    }

    fn note_unavailable(&self, unavailable: &mut Vec<String>, output: &str, error: Error) -> Result<()> {
        if error.signal().is_some() {
            return Err(error);
        }
        let (tool, correlation_id, code) = (self.tool().name, self.correlation_id(), error.code().as_str());
        tracing::warn!(tool, correlation_id, output, code, cause = error.cause(), "an output is unavailable");
        unavailable.push(output.to_owned());
        Ok(())
    }
}

/// The items of a list that each make calls.
pub struct Rows<'a, T> {
    rows: Vec<Row<'a, T>>,
}

enum Row<'a, T> {
    Open(BoxFuture<'a, Result<T>>),
    Ended(Result<T>),
}

impl<T> Default for Rows<'_, T> {
    fn default() -> Self {
        Self { rows: Vec::new() }
    }
}

impl<'a, T> Rows<'a, T> {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn push(&mut self, row: impl Future<Output = Result<T>> + Send + 'a) {
        self.rows.push(Row::Open(Box::pin(row)));
    }

    /// The rows in their order, or the failure of the first that fails.
    pub async fn finish(mut self) -> Result<Vec<T>> {
        let mut progress = Progress::default();
        poll_fn(|task| progress.poll(task, &mut self.rows)).await;
        let ended = |row| if let Row::Ended(result) = row { result } else { Err(unfinished()) };
        self.rows.into_iter().map(ended).collect()
    }
}

/// Rows without their type.
trait RowList {
    fn count(&self) -> usize;

    /// Ready with whether the row succeeded.
    fn poll_row(&mut self, task: &mut task::Context<'_>, index: usize) -> Poll<bool>;
}

impl<T> RowList for Vec<Row<'_, T>> {
    fn count(&self) -> usize {
        self.len()
    }

    fn poll_row(&mut self, task: &mut task::Context<'_>, index: usize) -> Poll<bool> {
        if let Row::Open(row) = &mut self[index] {
            self[index] = Row::Ended(task::ready!(Pin::new(row).poll(task)));
        }
        Poll::Ready(matches!(self[index], Row::Ended(Ok(_))))
    }
}

#[derive(Default)]
struct Progress {
    open: Vec<usize>,
    started: usize,
    /// Once a row has failed, only those before it still matter.
    failed: bool,
}

impl Progress {
    fn poll(&mut self, task: &mut task::Context<'_>, rows: &mut dyn RowList) -> Poll<()> {
        let mut at = 0;
        loop {
            if at == self.open.len() {
                if self.failed || self.started == rows.count() || at == MOST_OPEN_ROWS {
                    return if self.open.is_empty() { Poll::Ready(()) } else { Poll::Pending };
                }
                self.open.push(self.started);
                self.started += 1;
            }
            match rows.poll_row(task, self.open[at]) {
                Poll::Pending => at += 1,
                Poll::Ready(true) => drop(self.open.remove(at)),
                Poll::Ready(false) => {
                    self.open.truncate(at);
                    self.failed = true;
                }
            }
        }
    }
}

/// Makes an `async` block take one variable by value, even one that is `Copy`, and borrow the others.
pub struct Moved<T>(pub T);

impl<T> Moved<T> {
    pub fn take(self) -> T {
        self.0
    }
}
