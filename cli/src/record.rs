//! `facade call --record`: a call and its legacy replies as a scenario file.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use facade_spec::ir::{ExprKind, Fact, Format, Spec, Tool};
use facade_spec::scenario::{Route, ToolCall, tool_calls};
use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::Result;
use crate::fields::{ReadFields, Unread};
use crate::mcp::Answer;
use crate::play::volatile;
use crate::trace::Attempt;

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
        let mut lines = vec!["# Recorded by `facade call --record`. Replies hold only what the spec reads.".to_owned()];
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
        let (calls, fields) = (tool_calls(self.spec, self.tool), ReadFields::of(self.spec));
        let mut routes = IndexMap::<_, Vec<_>>::new();
        let mut redirected = IndexMap::new();
        for attempt in self.attempts {
            // The reply at the end of a redirect is recorded for the request that began it.
            let first = redirected.swap_remove(&attempt.call).unwrap_or(attempt);
            if attempt.method == "GET" && attempt.status.is_some_and(|it| [301, 302, 303, 307, 308].contains(&it)) {
                redirected.insert(&attempt.call, first);
                continue;
            }
            let could_send = |call: &&ToolCall<'_>| call.could_send(&first.method, &Route::segments_of(&first.path));
            let is_named = |call: &&ToolCall<'_>| self.spec[call.id].name.as_str() == first.call;
            let call = calls.iter().filter(could_send).max_by_key(|call| (is_named(call), call.precision()));
            routes.entry(self.route(first)).or_default().push(self.reply(attempt, call, &fields));
        }
        routes
    }

    /// A route names only the parameters that tell it from the other requests to its path.
    fn route(&self, attempt: &Attempt) -> String {
        let alike =
            self.attempts.iter().filter(|other| (&other.method, &other.path) == (&attempt.method, &attempt.path));
        let telling = attempt.query.iter().filter(|(key, value)| {
            let values = |of: &Attempt| of.query.iter().filter(|pair| pair.0 == *key).cloned().collect::<Vec<_>>();
            !value.contains(HIDDEN) && alike.clone().any(|other| values(other) != values(attempt))
        });
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(telling).finish();
        let segments = attempt.path.split('/').map(|segment| if segment.contains(HIDDEN) { "*" } else { segment });
        let path = segments.collect::<Vec<_>>().join("/");
        let (path, mark) = (if path.is_empty() { "/" } else { &path }, if query.is_empty() { "" } else { "?" });
        format!("{} {path}{mark}{query}", attempt.method)
    }

    fn reply<'a>(&self, attempt: &Attempt, call: Option<&ToolCall<'a>>, fields: &ReadFields<'a>) -> String {
        let Some(status) = attempt.status else { return "{ fault: reset }".to_owned() };
        let mut keys = vec![format!("status: {status}")];
        let mut headers = serde_json::Map::new();
        let kept = attempt.reply_headers.iter().filter(|(name, value)| value != HIDDEN && self.reads_header(name));
        headers.extend(kept.map(|(name, value)| (name.clone(), json!(value))));
        if let Some((call, body)) = call.zip(attempt.reply.as_deref().filter(|body| !body.is_empty())) {
            let rewritten = match body {
                HIDDEN => Some(fields.stand_in(call.exchange)),
                _ => fields.rewrite(call.exchange, body, Unread::Dropped),
            };
            let is_json = rewritten.as_ref().is_some_and(|body| serde_json::from_str::<Value>(body).is_ok());
            let body = rewritten.unwrap_or_else(|| "<html>a body that the spec cannot read</html>".to_owned());
            let is_json = is_json && call.exchange.format == Format::Json;
            // The trace has decoded the body, so the upstream's own charset no longer holds.
            if !body.is_ascii() {
                let kind = if is_json { "application/json" } else { "text/plain" };
                headers.insert("content-type".to_owned(), format!("{kind}; charset=utf-8").into());
            }
            keys.push(if is_json { format!("json: {body}") } else { format!("text: {}", json!(body)) });
        }
        keys.extend((!headers.is_empty()).then(|| format!("headers: {}", Value::from(headers))));
        format!("{{ {} }}", keys.join(", "))
    }

    fn reads_header(&self, name: &str) -> bool {
        let is_read = |expr: &facade_spec::ir::Expr| matches!(&expr.kind, ExprKind::Fact(_, Fact::Header(read)) if read.eq_ignore_ascii_case(name));
        ["link", "retry-after"].contains(&name)
            || crate::fields::expressions(self.spec).iter().any(|expr| expr.any(&is_read))
    }
}
