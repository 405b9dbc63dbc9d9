//! Writes log lines in batches, on a thread of its own.
//!
//! A line that comes after a quiet time is written at once. Those that follow it gather during a short pause, so a
//! busy server makes a few hundred system calls a second for its log, and none for each line.

use std::io::{self, Write};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{mem, thread};

use crate::sync::lock;

const PAUSE: Duration = Duration::from_millis(10);
/// With this much unwritten, those who log must wait: dropping lines would leave calls without a record.
const MAX_PENDING: usize = 8 << 20;
/// A batch is written in parts, so that a flush can tell a slow reader from one that has stopped.
const CHUNK: usize = 64 << 10;
/// How long a flush waits for a reader that takes nothing.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Sink {
    state: Mutex<State>,
    work: Condvar,
    progress: Condvar,
}

#[derive(Default)]
struct State {
    pending: Vec<u8>,
    /// The writer waits for a line, and must be woken.
    idle: bool,
    accepted: u64,
    written: u64,
}

impl Sink {
    pub(super) fn start(output: impl Write + Send + 'static) -> io::Result<Arc<Self>> {
        let sink = Arc::new(Self::default());
        let writer = Arc::clone(&sink);
        thread::Builder::new().name("log".to_owned()).spawn(move || writer.write_batches(output))?;
        Ok(sink)
    }

    pub(super) fn push(&self, line: &[u8]) {
        let full = |state: &mut State| state.pending.len() >= MAX_PENDING;
        let mut state = self.progress.wait_while(self.lock(), full).unwrap_or_else(PoisonError::into_inner);
        state.pending.extend_from_slice(line);
        state.accepted += line.len() as u64;
        if mem::take(&mut state.idle) {
            drop(state);
            self.work.notify_one();
        }
    }

    /// Returns when every line pushed so far is written, or the reader has stopped taking them.
    pub(super) fn flush(&self) {
        let mut state = self.lock();
        let goal = state.accepted;
        while state.written < goal {
            self.work.notify_one();
            let (next, wait) = self.progress.wait_timeout(state, PATIENCE).unwrap_or_else(PoisonError::into_inner);
            if wait.timed_out() {
                return;
            }
            state = next;
        }
    }

    fn write_batches(&self, mut output: impl Write) {
        let mut batch = Vec::new();
        let mut state = self.lock();
        loop {
            while state.pending.is_empty() {
                state.idle = true;
                state = self.work.wait(state).unwrap_or_else(PoisonError::into_inner);
            }
            batch.clear();
            batch.shrink_to(16 * CHUNK);
            mem::swap(&mut batch, &mut state.pending);
            for chunk in batch.chunks(CHUNK) {
                drop(state);
                // A log that is closed leaves nowhere to report that it is.
                let _ = output.write_all(chunk);
                state = self.lock();
                state.written += chunk.len() as u64;
                self.progress.notify_all();
            }
            state = self.work.wait_timeout(state, PAUSE).unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// Keeps each write apart.
    #[derive(Clone, Default)]
    pub(in crate::telemetry) struct Writes(Arc<Mutex<Vec<Vec<u8>>>>);

    impl Writes {
        pub(in crate::telemetry) fn text(&self) -> String {
            String::from_utf8(self.0.lock().unwrap().concat()).unwrap()
        }
    }

    impl Write for Writes {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.lock().unwrap().push(bytes.to_vec());
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    #[test]
    fn lines_of_many_threads_arrive_whole_in_order_and_in_few_writes() {
        let writes = Writes::default();
        let sink = Sink::start(writes.clone()).unwrap();
        thread::scope(|scope| {
            for name in 0..4 {
                let sink = &sink;
                scope.spawn(move || (0..5000).for_each(|count| sink.push(format!("{name} {count}\n").as_bytes())));
            }
        });
        sink.flush();
        let mut next = [0; 4];
        for line in writes.text().lines() {
            let name: usize = line[..1].parse().unwrap();
            assert_eq!(line, format!("{name} {}", next[name]));
            next[name] += 1;
        }
        assert_eq!(next, [5000; 4]);
        assert!(writes.0.lock().unwrap().len() < 2000);
    }

    #[test]
    fn a_slow_reader_holds_up_the_log_but_loses_nothing() {
        let (mut reader, writer) = io::pipe().unwrap();
        let sink = Sink::start(writer).unwrap();
        let (line, lines) = (vec![b'x'; 1 << 20], 20);
        thread::scope(|scope| {
            scope.spawn(|| (0..lines).for_each(|_| sink.push(&line)));
            let mut read = vec![0; line.len()];
            for _ in 0..lines {
                assert!(sink.lock().pending.len() < MAX_PENDING + line.len());
                io::Read::read_exact(&mut reader, &mut read).unwrap();
            }
        });
    }
}
