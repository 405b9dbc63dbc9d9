//! `facade call --record`: a call and its legacy replies as a scenario file.

mod replies;
mod routes;

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use facade_spec::ir::{Spec, Tool};
use facade_spec::scenario::{Route, ToolCall, tool_calls};
use indexmap::IndexMap;
use serde_json::{Value, json};

use self::replies::Replies;
use crate::Result;
use crate::mcp::Answer;
use crate::play::volatile;
use crate::trace::Attempt;

const HEADING: &str = "# Recorded by `facade call --record`. Fields that the spec does not read are left out.";

/// What the trace has in place of a credential.
const HIDDEN: &str = "***";

pub struct Recording<'a> {
    pub spec: &'a Spec,
    pub tool: &'a Tool,
    pub arguments: &'a Value,
    /// As JSON.
    pub caller: Option<&'a str>,
    /// The person's answer, if they were asked.
    pub confirmed: Option<bool>,
    pub attempts: &'a [Attempt],
    pub answer: &'a Answer,
}

impl Recording<'_> {
    /// Writes a new file in `scenarios/`, named for the tool.
    pub fn save(&self, spec_folder: &Path) -> Result<PathBuf> {
        let folder = spec_folder.join("scenarios");
        let stem = self.tool.name.replace(|character: char| !character.is_alphanumeric() && character != '-', "_");
        let write = || {
            fs::create_dir_all(&folder)?;
            let mut number = 1;
            loop {
                let path =
                    folder.join(if number == 1 { format!("{stem}.yaml") } else { format!("{stem}-{number}.yaml") });
                match File::create_new(&path) {
                    Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
                    file => return file?.write_all(self.yaml().as_bytes()).map(|()| path),
                }
            }
        };
        write().with_context(|| format!("cannot write to {}", folder.display()))
    }

    /// The replies are defaults, so that `--mock` serves them too.
    fn yaml(&self) -> String {
        let mut lines = vec![HEADING.to_owned()];
        let caller: Value = self.caller.and_then(|claims| serde_json::from_str(claims).ok()).unwrap_or_default();
        lines.push("defaults:".to_owned());
        lines.extend(caller.is_object().then(|| format!("  caller: {caller}")));
        lines.push("  upstream:".to_owned());
        for (route, replies) in self.routes() {
            lines.push(format!("    {}:", json!(route)));
            lines.extend(replies.iter().map(|reply| format!("      - {reply}")));
        }
        let (tool, outcome) = (self.tool.name.as_str(), self.answer.error()["code"].as_str().unwrap_or("a result"));
        lines.push(format!("\nscenarios:\n  - name: {}\n    steps:", json!(format!("{tool} gives {outcome}"))));
        lines.push(format!("      - call: {}\n        with: {}", json!(tool), self.arguments));
        lines.extend(self.confirmed.map(|yes| format!("        confirm: {}", if yes { "accept" } else { "decline" })));
        let (key, expected) = if self.answer.is_error() {
            let mut error = self.answer.error().as_object().cloned().unwrap_or_default();
            error.retain(|key, _| ["code", "stage", "effect", "details"].contains(&key.as_str()));
            ("error", error)
        } else {
            ("result", volatile::steady_outputs(self.spec, self.tool, self.answer.result()))
        };
        lines.push(format!("        {key}:"));
        lines.extend(expected.iter().map(|(name, value)| format!("          {}: {value}", json!(name))));
        // JSON is YAML, but for a few characters that only JSON takes unescaped.
        let escaped = |character: char| match character {
            '\u{7F}'..='\u{9F}' | '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}' => {
                format!("\\u{:04x}", character as u32)
            }
            _ => character.to_string(),
        };
        lines.join("\n").chars().map(escaped).collect::<String>() + "\n"
    }

    fn routes(&self) -> IndexMap<String, Vec<String>> {
        let (calls, replies) = (tool_calls(self.spec, self.tool), Replies::of(self.spec, self.answer));
        let exchanges = routes::without_redirects(self.attempts);
        let requests: Vec<_> = exchanges.iter().map(|(request, _)| *request).collect();
        let mut routes = IndexMap::<_, Vec<_>>::new();
        for (request, reply) in exchanges {
            let segments = Route::segments_of(&request.path);
            let could_send = |call: &&ToolCall<'_>| call.could_send(&request.method, &segments);
            let is_named = |call: &&ToolCall<'_>| self.spec[call.id].name.as_str() == request.call;
            let call = calls.iter().filter(could_send).max_by_key(|call| (is_named(call), call.precision()));
            let written = replies.write(reply, call.map(|call| call.exchange));
            routes.entry(routes::route(request, &requests)).or_default().push(written);
        }
        // The mock repeats the last reply by itself.
        for replies in routes.values_mut() {
            while matches!(&replies[..], [.., before, last] if before == last) {
                replies.pop();
            }
        }
        routes
    }
}
