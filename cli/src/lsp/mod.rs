//! The language server. It keeps no model of a spec: every answer comes from a check of the open buffers.

mod answers;
mod place;
mod workspace;

use std::collections::HashSet;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc;

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

use self::workspace::Workspace;
use crate::{Result, Status};

const FULL_TEXT: u8 = 1;

#[derive(Default)]
struct Server {
    workspace: Workspace,
    /// Whether the diagnostics that the editor shows are out of date.
    stale: bool,
    /// The files for which it shows some.
    marked: HashSet<PathBuf>,
    shut_down: bool,
}

pub fn serve(out: &mut dyn Write) -> Result<Status> {
    let (sender, messages) = mpsc::channel();
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        std::iter::from_fn(|| Message::read(&mut input).transpose()).try_for_each(|message| sender.send(message).ok())
    });
    let mut server = Server::default();
    let mut send = |message: Message| message.write(&mut &mut *out);
    loop {
        // Keystrokes that have piled up are all taken before the next check.
        let waiting = messages.try_recv().ok();
        if waiting.is_none() && std::mem::take(&mut server.stale) {
            let notifications = catch_unwind(AssertUnwindSafe(|| server.publish())).unwrap_or_default();
            notifications.into_iter().try_for_each(|notification| send(notification.into()))?;
        }
        match waiting.or_else(|| messages.recv().ok()).transpose()? {
            Some(Message::Request(request)) => send(server.answer(request).into())?,
            Some(Message::Notification(notification)) if notification.method != "exit" => server.note(&notification),
            Some(Message::Response(_)) => {}
            // The protocol asks for status 1 when the editor leaves without a `shutdown`.
            Some(Message::Notification(_)) | None => return Ok(Status::findings_if(!server.shut_down)),
        }
    }
}

impl Server {
    fn answer(&mut self, Request { id, method, params }: Request) -> Response {
        let feature = match method.as_str() {
            "initialize" => return Response::new_ok(id, capabilities()),
            "shutdown" => {
                self.shut_down = true;
                return Response::new_ok(id, ());
            }
            "textDocument/completion" => answers::completion,
            "textDocument/hover" => answers::hover,
            "textDocument/definition" => answers::definition,
            _ => return Response::new_err(id, ErrorCode::MethodNotFound as i32, format!("{method} is not supported")),
        };
        let answer = || self.workspace.cursor(&params).and_then(|cursor| feature(&cursor));
        match catch_unwind(AssertUnwindSafe(answer)) {
            Ok(answer) => Response::new_ok(id, answer),
            Err(_) => Response::new_err(id, ErrorCode::InternalError as i32, "the checker failed".to_owned()),
        }
    }

    fn note(&mut self, Notification { method, params }: &Notification) {
        let document = &params["textDocument"];
        let last_change = params["contentChanges"].as_array().and_then(|changes| changes.last());
        match (method.as_str(), place::path(&document["uri"]), last_change.unwrap_or(document)["text"].as_str()) {
            ("textDocument/didOpen" | "textDocument/didChange", Some(path), Some(text)) => {
                self.workspace.set(path, text)
            }
            ("textDocument/didClose", Some(path), _) => self.workspace.close(&path),
            ("textDocument/didSave" | "workspace/didChangeWatchedFiles", ..) => {}
            _ => return,
        }
        self.stale = true;
    }

    fn publish(&mut self) -> Vec<Notification> {
        let mut found = answers::diagnostics(&self.workspace.check_all());
        for path in self.marked.drain().chain(self.workspace.open_files()) {
            found.entry(path).or_default();
        }
        self.marked.extend(found.iter().filter(|(_, found)| !found.is_empty()).map(|(path, _)| path.clone()));
        let notification = |(path, diagnostics): (PathBuf, Vec<Value>)| {
            let params = json!({"uri": place::uri(&path), "diagnostics": diagnostics});
            Notification::new("textDocument/publishDiagnostics".to_owned(), params)
        };
        found.into_iter().map(notification).collect()
    }
}

fn capabilities() -> Value {
    json!({
        "serverInfo": {"name": "facade", "version": env!("CARGO_PKG_VERSION")},
        "capabilities": {
            "textDocumentSync": {"openClose": true, "change": FULL_TEXT, "save": true},
            "completionProvider": {"triggerCharacters": [".", "|", "<", "'", "/"]},
            "hoverProvider": true,
            "definitionProvider": true,
        },
    })
}
