//! What long work shows on stderr: a spinner at a terminal, and a line for each stage elsewhere.

use std::io::{self, IsTerminal};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Shows nothing until its first stage.
#[derive(Default)]
pub struct Progress {
    bar: OnceLock<ProgressBar>,
    done: AtomicUsize,
}

impl Progress {
    pub fn stage(&self, what: &str) {
        self.done.store(0, Ordering::Relaxed);
        if !io::stderr().is_terminal() {
            return anstream::eprintln!("{what}");
        }
        let bar = self.bar.get_or_init(|| {
            let style = ProgressStyle::with_template("{spinner} {prefix} ({elapsed}) {wide_msg:.dim}");
            let bar = ProgressBar::new_spinner().with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
            bar.enable_steady_tick(Duration::from_millis(100));
            bar.with_finish(ProgressFinish::AndClear)
        });
        bar.set_prefix(what.to_owned());
        bar.set_message("");
    }

    /// One more part of the stage is done.
    pub fn step(&self, name: &str) {
        const LINE_EVERY: usize = 50;
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        match self.bar.get() {
            Some(bar) => bar.set_message(format!("{done} done: {name}")),
            None if done.is_multiple_of(LINE_EVERY) => anstream::eprintln!("  {done} done"),
            None => {}
        }
    }

    /// Shows text that stays.
    pub fn print(&self, text: &str) {
        let print = || anstream::eprint!("{text}");
        self.bar.get().map_or_else(print, |bar| bar.suspend(print));
    }
}
