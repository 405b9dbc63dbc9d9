//! The requests and replies that a server has written to `FACADE_TRACE`. It has hidden the credentials already.

use std::io::{self, Write};
use std::path::Path;

use anstyle::AnsiColor;
use serde::Deserialize;

use crate::Result;
use crate::report::paint;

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

pub fn read(file: &Path) -> Result<Vec<Attempt>> {
    Ok(std::fs::read_to_string(file)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
}

impl Attempt {
    pub fn show(&self, out: &mut dyn Write) -> io::Result<()> {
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

/// Text from elsewhere, without the characters that would steer a terminal.
pub fn printable(text: &str) -> String {
    text.replace(|character: char| character.is_control() && !matches!(character, '\t' | '\n'), "\u{FFFD}")
}
