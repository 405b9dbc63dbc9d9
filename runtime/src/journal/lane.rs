//! One connection to the store, on a thread of its own. Statements that wait together run together.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::store::{Connection, Location, Output, Result, Statement};
use super::{JournalError, schema};

/// How long the store may take to answer.
const PATIENCE: Duration = Duration::from_secs(5);

/// Pauses, in milliseconds, before a batch that failed at once is tried again on a new connection. They outlast a
/// connection gone stale, a deadlock, and processes that race to set up one file.
const RETRY_PAUSES: [u64; 4] = [0, 10, 40, 160];

const MAX_BATCH: usize = 256;

/// How long a commit waits for the other open calls to join it.
const GATHERING: Duration = Duration::from_millis(4);

/// With this many statements, a commit is cheap enough for each.
const ENOUGH_COMPANY: usize = 12;

const SWEEP_EVERY: Duration = Duration::from_secs(60);

/// The pause within a sweep that has more to remove, in which other processes get their turn.
const SWEEP_PAUSE: Duration = Duration::from_millis(20);

const SWEEP: &str = "DELETE FROM facade_journal WHERE expires_at <= :now AND id IN
    (SELECT id FROM facade_journal WHERE expires_at <= :now ORDER BY expires_at LIMIT 500)";

#[derive(Clone)]
pub(super) enum Work {
    Reads,
    /// Each batch is one durable commit. Between batches, expired entries are removed.
    Commits {
        open_calls: Arc<AtomicUsize>,
    },
}

struct Job {
    statement: Statement,
    answer: oneshot::Sender<Result<Output>>,
}

pub(super) struct Lane {
    location: Location,
    work: Work,
    jobs: OnceLock<Result<mpsc::UnboundedSender<Job>>>,
}

impl Lane {
    pub fn new(location: Location, work: Work) -> Self {
        Self { location, work, jobs: OnceLock::new() }
    }

    /// After an error, a change may still have been committed.
    pub async fn run(&self, statement: Statement) -> Result<Output> {
        let (answer, answered) = oneshot::channel();
        // The queue needs no bound of its own: each open call has one job in it at most.
        let _ = self.jobs.get_or_init(|| self.spawn()).as_ref().map_err(Clone::clone)?.send(Job { statement, answer });
        let result = match timeout(PATIENCE, answered).await {
            Ok(Ok(result)) => result,
            Ok(Err(_)) | Err(_) => Err(silent()),
        };
        result.map_err(|error| JournalError::new(format_args!("{}: {error}", self.location)))
    }

    fn spawn(&self) -> Result<mpsc::UnboundedSender<Job>> {
        let (sender, jobs) = mpsc::unbounded_channel();
        let worker = Worker { location: self.location.clone(), work: self.work.clone(), connection: None };
        let serve = move || match tokio::runtime::Builder::new_current_thread().enable_all().build() {
            Ok(runtime) => runtime.block_on(worker.serve(jobs)),
            Err(error) => tracing::error!("The journal's thread cannot start: {error}"),
        };
        std::thread::Builder::new().name("journal".to_owned()).spawn(serve).map_err(JournalError::new)?;
        Ok(sender)
    }
}

fn silent() -> JournalError {
    JournalError::new(format_args!("no answer in {PATIENCE:?}"))
}

struct Worker {
    location: Location,
    work: Work,
    connection: Option<Box<dyn Connection>>,
}

impl Worker {
    async fn serve(mut self, mut jobs: mpsc::UnboundedReceiver<Job>) {
        let mut batch = Vec::new();
        // The first comes early, since a server on stdio may not live for long.
        let mut sweep = std::pin::pin!(sleep(SWEEP_PAUSE));
        loop {
            let sweeps = matches!(self.work, Work::Commits { .. }) && self.connection.is_some();
            tokio::select! {
                biased;
                () = &mut sweep, if sweeps => sweep.set(sleep(self.sweep().await)),
                count = jobs.recv_many(&mut batch, MAX_BATCH) => {
                    if count == 0 {
                        return;
                    }
                    self.gather(&mut jobs, &mut batch).await;
                    self.answer(&mut batch).await;
                }
            }
        }
    }

    /// Waits a moment for a share of the other open calls. A call that is alone never waits.
    async fn gather(&mut self, jobs: &mut mpsc::UnboundedReceiver<Job>, batch: &mut Vec<Job>) {
        let Work::Commits { open_calls } = &self.work else { return };
        let until = Instant::now() + GATHERING;
        while batch.len() < (open_calls.load(Ordering::Relaxed) / 3).min(ENOUGH_COMPANY) {
            if !matches!(timeout_at(until, jobs.recv_many(batch, MAX_BATCH)).await, Ok(1..)) {
                break;
            }
        }
    }

    async fn answer(&mut self, batch: &mut Vec<Job>) {
        batch.retain(|job| !job.answer.is_closed());
        // Replicas that lock rows in one order cannot deadlock.
        batch.sort_by(|a, b| a.statement.row().cmp(&b.statement.row()));
        let statements: Vec<_> = batch.iter().map(|job| &job.statement).collect();
        let (began, mut result) = (Instant::now(), self.run(&statements).await);
        for pause in RETRY_PAUSES {
            if result.is_err() && began.elapsed() < Duration::from_secs(1) {
                sleep(Duration::from_millis(fastrand::u64(pause..=pause * 2))).await;
                result = self.run(&statements).await;
            }
        }
        match result {
            Ok(outputs) => batch.drain(..).zip(outputs).for_each(|(job, output)| drop(job.answer.send(Ok(output)))),
            Err(error) => batch.drain(..).for_each(|job| drop(job.answer.send(Err(error.clone())))),
        }
    }

    /// Removes some expired entries, and says when to do so again.
    async fn sweep(&mut self) -> Duration {
        match self.run(&[&Statement::new(SWEEP, [])]).await {
            Ok(outputs) if outputs.iter().any(|output| output.changed > 0) => SWEEP_PAUSE,
            Ok(_) => SWEEP_EVERY,
            Err(error) => {
                tracing::warn!("Expired entries could not be removed from {}: {error}", self.location);
                SWEEP_EVERY
            }
        }
    }

    async fn run(&mut self, statements: &[&Statement]) -> Result<Vec<Output>> {
        let attempt = async {
            let mut connection = match self.connection.take() {
                Some(connection) => connection,
                None => {
                    let mut connection = self.location.connect().await?;
                    schema::prepare(&mut *connection).await?;
                    connection
                }
            };
            let outputs = connection.run(statements, matches!(self.work, Work::Commits { .. })).await?;
            self.connection = Some(connection);
            Ok(outputs)
        };
        timeout(PATIENCE, attempt).await.unwrap_or_else(|_| Err(silent()))
    }
}
