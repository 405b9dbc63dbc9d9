//! The requests and replies that a server has written to `FACADE_TRACE`. It has hidden the credentials already.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;

use anstyle::AnsiColor;
use serde::Deserialize;
use tempfile::NamedTempFile;

use crate::Result;
use crate::report::{paint, printable};

const LONGEST_BODY: usize = 4000;

/// One attempt at one call.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Attempt {
    pub upstream: String,
    pub call: String,
    pub method: String,
    /// Below the upstream's URL.
    pub path: String,
    pub query: Vec<(String, String)>,
    pub headers: Vec<(String, String)>,
    pub body: Option<String>,
    /// `None` if no reply came.
    pub status: Option<u16>,
    pub error: Option<String>,
    pub reply_headers: Vec<(String, String)>,
    pub reply: Option<String>,
    pub ms: f64,
}

/// Follows the file while the server writes it, so that a call that hangs or asks has shown what it did so far.
pub struct Trace {
    pub attempts: Vec<Attempt>,
    is_shown: bool,
    file: NamedTempFile,
    reader: BufReader<File>,
    unfinished_line: Vec<u8>,
}

impl Trace {
    pub fn new(is_shown: bool) -> Result<Self> {
        let file = NamedTempFile::new()?;
        let reader = BufReader::new(file.reopen()?);
        Ok(Self { attempts: Vec::new(), is_shown, file, reader, unfinished_line: Vec::new() })
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// Takes in the attempts that have ended since the last time.
    pub fn catch_up(&mut self) -> Result<()> {
        while self.reader.read_until(b'\n', &mut self.unfinished_line)? > 0 && self.unfinished_line.ends_with(b"\n") {
            let attempt: Attempt = serde_json::from_slice(&std::mem::take(&mut self.unfinished_line))?;
            if self.is_shown {
                attempt.show(&mut io::stderr())?;
            }
            self.attempts.push(attempt);
        }
        Ok(())
    }
}

impl Attempt {
    fn show(&self, out: &mut dyn Write) -> io::Result<()> {
        let query: Vec<_> = self.query.iter().map(|(key, value)| format!("{key}={value}")).collect();
        let query = if query.is_empty() { String::new() } else { format!("?{}", query.join("&")) };
        let request = paint(AnsiColor::Cyan, format_args!("> {} {}{}", self.method, self.path, printable(&query)));
        writeln!(out, "{request}  ({} of {})", self.call, self.upstream)?;
        show_message(out, '>', &self.headers, self.body.as_deref())?;
        let status = self.status.map(|status| status.to_string());
        let ending: Vec<_> = status.iter().chain(&self.error).map(String::as_str).collect();
        let color = if self.error.is_none() && self.status < Some(400) { AnsiColor::Green } else { AnsiColor::Red };
        writeln!(out, "{}  ({:.1} ms)", paint(color, format_args!("< {}", ending.join(", "))), self.ms)?;
        show_message(out, '<', &self.reply_headers, self.reply.as_deref())?;
        writeln!(out)
    }
}

fn show_message(out: &mut dyn Write, arrow: char, headers: &[(String, String)], body: Option<&str>) -> io::Result<()> {
    headers.iter().try_for_each(|(name, value)| writeln!(out, "{arrow} {name}: {}", printable(value)))?;
    let Some(body) = body.filter(|body| !body.is_empty()) else { return Ok(()) };
    let (shown, rest) = body.split_at(body.floor_char_boundary(LONGEST_BODY));
    writeln!(out, "{arrow}")?;
    shown.lines().try_for_each(|line| writeln!(out, "{arrow} {}", printable(line)))?;
    if rest.is_empty() { Ok(()) } else { writeln!(out, "{arrow} ... and {} bytes more", rest.len()) }
}
