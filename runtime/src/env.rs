//! The variables that a server starts with: those of its spec, and its own settings.

use std::collections::HashMap;
use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use crate::{Spec, StartError, text_file};

/// A setting of the server, given as `--long` or as a variable.
pub(crate) struct Flag {
    pub long: &'static str,
    pub variable: &'static str,
    /// What `--help` calls the value. A switch takes none.
    pub value: Option<&'static str>,
    pub help: &'static str,
}

impl Flag {
    pub const fn new(long: &'static str, variable: &'static str, value: &'static str, help: &'static str) -> Self {
        Self { long, variable, value: Some(value), help }
    }

    pub const fn switch(long: &'static str, variable: &'static str, help: &'static str) -> Self {
        Self { long, variable, value: None, help }
    }

    /// A problem with this setting. It does not repeat the value, which may be a secret.
    pub fn problem(&self, problem: impl Display) -> StartError {
        StartError::new(format_args!("{} (--{}): {problem}", self.variable, self.long))
    }
}

/// The variables that a server was started with. One that is empty counts as not set.
#[derive(Clone, Default)]
pub struct Env {
    variables: HashMap<String, String>,
}

impl Env {
    /// A variable that the spec requires, and that is therefore set.
    pub fn get(&self, name: &str) -> String {
        self.optional(name).unwrap_or_default()
    }

    /// A variable that may be left out.
    pub fn optional(&self, name: &str) -> Option<String> {
        self.variable(name).map(str::to_owned)
    }

    /// Of two variables with one name, the later counts.
    pub(crate) fn new(variables: impl IntoIterator<Item = (String, String)>) -> Self {
        Self { variables: variables.into_iter().collect() }
    }

    #[cfg(test)]
    pub(crate) fn of(variables: &[(&str, &str)]) -> Self {
        Self::new(variables.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())))
    }

    pub(crate) fn of_process() -> Self {
        // `std::env::vars` panics on any variable that is not Unicode, even one that is not ours.
        Self::new(
            std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?))),
        )
    }

    /// Gives a flag the value from the command line, which goes before its variable and its file.
    pub(crate) fn set(&mut self, flag: &Flag, value: String) {
        self.variables.remove(&format!("{}_FILE", flag.variable));
        self.variables.insert(flag.variable.to_owned(), value);
    }

    /// Reads the files that `NAME_FILE` variables name, and reports each required variable that is not set.
    pub(crate) fn complete(&mut self, spec: &Spec) -> Result<(), StartError> {
        let mut problems = StartError::default();
        let of_spec = spec.env.iter().map(|variable| (variable.name, variable.required));
        let of_flags = crate::server::flags::all().map(|flag| (flag.variable, false));
        let names: Vec<_> = of_spec.chain(of_flags).collect();
        for &(name, required) in &names {
            let file_variable = format!("{name}_FILE");
            let has_own_meaning = names.iter().any(|&(other, _)| other == file_variable);
            let read = if has_own_meaning { Ok(()) } else { self.read_file(name, &file_variable) };
            if problems.gather(read).is_some() && required && self.variable(name).is_none() {
                problems.add(format_args!("{name} is not set. Set it, or name a file that holds it in {name}_FILE."));
            }
        }
        problems.check()
    }

    pub(crate) fn read_file(&mut self, name: &str, file_variable: &str) -> Result<(), StartError> {
        let Some(path) = self.variables.remove(file_variable).filter(|path| !path.is_empty()) else { return Ok(()) };
        if self.variable(name).is_some() {
            return Err(StartError::new(format_args!("{name} and {file_variable} are both set. Keep one.")));
        }
        let problem = |why: &dyn Display| StartError::new(format_args!("{file_variable}: {path}: {why}"));
        match text_file::read(&path).map_err(|error| problem(&error))?.trim() {
            "" => Err(problem(&"the file is empty")),
            value => {
                self.variables.insert(name.to_owned(), value.to_owned());
                Ok(())
            }
        }
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub(crate) fn setting(&self, flag: &Flag) -> Option<&str> {
        self.variable(flag.variable)
    }

    pub(crate) fn parsed<T: FromStr<Err: Display>>(&self, flag: &Flag) -> Result<Option<T>, StartError> {
        self.setting(flag).map(|text| text.trim().parse().map_err(|error| flag.problem(error))).transpose()
    }

    pub(crate) fn switch(&self, flag: &Flag) -> Result<bool, StartError> {
        match self.setting(flag).map(|text| text.trim().to_ascii_lowercase()).as_deref() {
            None | Some("0" | "false" | "no" | "off") => Ok(false),
            Some("1" | "true" | "yes" | "on") => Ok(true),
            Some(_) => Err(flag.problem("write true or false")),
        }
    }

    pub(crate) fn duration(&self, flag: &Flag) -> Result<Option<Duration>, StartError> {
        self.read(flag, duration, "write a time of up to a year with its unit, such as 500ms, 30s or 5m")
    }

    pub(crate) fn size(&self, flag: &Flag) -> Result<Option<usize>, StartError> {
        self.read(flag, size, "write a size above zero, such as 4096, 64KiB or 4MiB")
    }

    /// A setting that `parse` understands. If it does not, `advice` says what to write.
    pub(crate) fn read<T>(
        &self,
        flag: &Flag,
        parse: fn(&str) -> Option<T>,
        advice: &str,
    ) -> Result<Option<T>, StartError> {
        self.setting(flag).map(|text| parse(text.trim()).ok_or_else(|| flag.problem(advice))).transpose()
    }
}

pub(crate) fn duration(text: &str) -> Option<Duration> {
    const YEAR: Duration = Duration::from_secs(366 * 24 * 3600);
    Duration::try_from(text.parse::<jiff::SignedDuration>().ok()?).ok().filter(|&time| time <= YEAR)
}

fn size(text: &str) -> Option<usize> {
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let unit: usize = match unit.trim().to_ascii_lowercase().as_str() {
        "" | "b" => 1,
        "kb" => 1_000,
        "mb" => 1_000_000,
        "gb" => 1_000_000_000,
        "kib" => 1 << 10,
        "mib" => 1 << 20,
        "gib" => 1 << 30,
        _ => return None,
    };
    unit.checked_mul(digits.parse().ok()?).filter(|&bytes| bytes > 0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spec::EnvVariable;

    static SPEC: Spec = Spec {
        name: "test",
        version: "1.0.0",
        description: None,
        env: &[EnvVariable { name: "URL", required: true }, EnvVariable { name: "TOKEN", required: true }],
        upstreams: &[],
        tools: &[],
    };

    fn token_from(bytes: &[u8]) -> Result<String, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        let mut env = Env::of(&[("URL", "u"), ("TOKEN_FILE", file.path().to_str().unwrap())]);
        env.complete(&SPEC).map(|()| env.get("TOKEN")).map_err(|error| error.to_string())
    }

    #[test]
    fn a_secret_is_read_from_its_file_however_that_was_saved() {
        for saved in
            [&b"s3 cret"[..], b"s3 cret\n", b"\xEF\xBB\xBFs3 cret\r\n\r\n", b"\xFF\xFEs\x003\0 \0c\0r\0e\0t\0\n\0"]
        {
            assert_eq!(token_from(saved).as_deref(), Ok("s3 cret"));
        }
        assert!(token_from(b"\n").unwrap_err().ends_with("the file is empty"));
        assert!(token_from(b"s\xE9cret").unwrap_err().ends_with("not UTF-8 text"));
    }

    #[test]
    fn all_that_is_missing_or_ambiguous_is_named_together() {
        let variables =
            [("URL", ""), ("TOKEN", "secret"), ("TOKEN_FILE", "f"), ("FACADE_SECRET_FILE", "/no/such/file")];
        let error = Env::of(&variables).complete(&SPEC).unwrap_err();
        let starts = ["URL is not set", "TOKEN and TOKEN_FILE are both set", "FACADE_SECRET_FILE: /no/such/file"];
        assert_eq!(error.problems().len(), 3, "{error}");
        assert!(error.problems().iter().zip(starts).all(|(problem, start)| problem.starts_with(start)), "{error}");
    }

    #[test]
    fn times_and_sizes_have_units() {
        assert_eq!(
            ["1.5s", "2m", "5", "-1s"].map(|text| duration(text).map(|time| time.as_millis())),
            [Some(1500), Some(120_000), None, None]
        );
        assert_eq!(["4 MiB", "2kb", "7", "0", "1.5MiB"].map(size), [Some(4 << 20), Some(2000), Some(7), None, None]);
    }
}
