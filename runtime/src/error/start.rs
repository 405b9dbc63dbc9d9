//! What keeps a server from starting.

use std::fmt;

/// Why a server cannot start: everything that is missing or wrong in its settings.
///
/// ```no_run
/// # fn start(spec: &'static facade_runtime::Spec) {
/// if let Err(error) = facade_runtime::Facade::from_env(spec) {
///     error.problems().iter().for_each(|problem| eprintln!("{problem}"));
/// }
/// # }
/// ```
#[derive(Clone, Debug, Default)]
pub struct StartError {
    problems: Vec<String>,
}

impl StartError {
    pub(crate) fn new(problem: impl fmt::Display) -> Self {
        Self { problems: vec![problem.to_string()] }
    }

    /// One sentence for each problem.
    pub fn problems(&self) -> &[String] {
        &self.problems
    }

    /// The value of `step`. If it has none, its problems join these, so that all are reported together.
    pub(crate) fn gather<T>(&mut self, step: Result<T, StartError>) -> Option<T> {
        step.map_err(|error| self.problems.extend(error.problems)).ok()
    }

    pub(crate) fn add(&mut self, problem: impl fmt::Display) {
        self.problems.push(problem.to_string());
    }

    /// Fails if any problem was gathered.
    pub(crate) fn check(self) -> Result<(), StartError> {
        if self.problems.is_empty() { Ok(()) } else { Err(self) }
    }
}

impl fmt::Display for StartError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.problems.join("\n"))
    }
}

impl std::error::Error for StartError {}
