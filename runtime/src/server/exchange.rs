//! What passes between a client and its call while that runs, on the lean path: progress, questions and cancelling.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use super::message::{Era, Message};
use super::question;
use crate::control::{Asking, Control, Link};
use crate::seal::random_name;
use crate::spec::Body;
use crate::sync::lock;
use crate::{BoxFuture, Tool};

/// Where messages for one client go, each without a line break.
pub(super) type Outbox = mpsc::Sender<Vec<u8>>;

/// The calls that a message can cancel, and the questions that one can answer. Each is known by its client and its id.
#[derive(Default)]
pub(super) struct Exchanges(Mutex<Open>);

#[derive(Default)]
struct Open {
    calls: HashMap<String, Arc<Control>>,
    questions: HashMap<String, oneshot::Sender<Option<bool>>>,
    /// No answer can come any more.
    deaf: bool,
}

/// While it lives, `notifications/cancelled` finds the call.
pub(super) struct Cancellable {
    exchanges: Arc<Exchanges>,
    key: String,
    control: Arc<Control>,
}

fn key(client: &str, id: &str) -> String {
    [client, "\n", id].concat()
}

/// Whether the server may have something to say before the result.
pub(super) fn needs_link(message: &Message<'_>, era: Era, tool: &Tool) -> bool {
    message.progress_token().is_some() || (message.asking(era) == Asking::Live && !matches!(tool.body, Body::Read(_)))
}

impl Exchanges {
    pub fn link(self: &Arc<Self>, client: &str, message: &Message<'_>, outbox: Outbox) -> Box<dyn Link> {
        let progress_token = message.progress_token().map(str::to_owned);
        Box::new(Wire { exchanges: self.clone(), client: client.to_owned(), progress_token, outbox })
    }

    pub fn cancellable(self: &Arc<Self>, client: &str, id: &str, control: &Arc<Control>) -> Cancellable {
        let key = key(client, id);
        self.open().calls.insert(key.clone(), control.clone());
        Cancellable { exchanges: self.clone(), key, control: control.clone() }
    }

    /// Acts on a message that cancels a call or answers a question. False if it does neither.
    pub fn receive(&self, client: &str, message: &Message<'_>) -> bool {
        match (message.method, message.id(), message.params.request_id) {
            (Some("notifications/cancelled"), None, Some(id)) => {
                self.open().calls.get(&key(client, id.get())).map(|control| control.abandon()).is_some()
            }
            (None, Some(id), _) => {
                let Some(asker) = self.open().questions.remove(&key(client, id)) else { return false };
                let result = message.result.and_then(|result| serde_json::from_str::<Value>(result.get()).ok());
                let _ = asker.send(result.as_ref().and_then(question::accepted));
                true
            }
            _ => false,
        }
    }

    /// Gives up on every question, open or yet to come.
    pub fn stop_asking(&self) {
        let mut open = self.open();
        open.deaf = true;
        open.questions.clear();
    }

    fn open(&self) -> MutexGuard<'_, Open> {
        lock(&self.0)
    }
}

impl Cancellable {
    /// Whether the client has cancelled the call, and wants no answer.
    pub fn is_abandoned(&self) -> bool {
        self.control.is_abandoned()
    }
}

impl Drop for Cancellable {
    fn drop(&mut self) {
        let mut open = self.exchanges.open();
        // A client that uses an id twice has given this key to its later call.
        if let Some((key, other)) = open.calls.remove_entry(&self.key)
            && !Arc::ptr_eq(&other, &self.control)
        {
            open.calls.insert(key, other);
        }
    }
}

struct Wire {
    exchanges: Arc<Exchanges>,
    client: String,
    progress_token: Option<String>,
    outbox: Outbox,
}

impl Link for Wire {
    fn progress(&self, count: u64, message: &str) {
        if let Some(token) = &self.progress_token {
            let params = format!(r#"{{"progressToken":{token},"progress":{count},"message":{}}}"#, json!(message));
            let notification = format!(r#"{{"jsonrpc":"2.0","method":"notifications/progress","params":{params}}}"#);
            // A client that is behind with reading loses nothing by missing one.
            let _ = self.outbox.try_send(notification.into_bytes());
        }
    }

    fn ask<'a>(&'a self, question: &'a str) -> BoxFuture<'a, Option<bool>> {
        Box::pin(async move {
            let asked = Asked { wire: self, id: json!(random_name().ok()?) };
            let (asker, answer) = oneshot::channel();
            {
                let mut open = self.exchanges.open();
                (!open.deaf).then(|| open.questions.insert(asked.key(), asker))?;
            }
            let params = question::params(question);
            let request = json!({"jsonrpc": "2.0", "id": asked.id, "method": "elicitation/create", "params": params});
            self.outbox.send(request.to_string().into_bytes()).await.ok()?;
            answer.await.ok()?
        })
    }
}

/// Takes a question back if the call ends before the answer comes.
struct Asked<'a> {
    wire: &'a Wire,
    id: Value,
}

impl Asked<'_> {
    fn key(&self) -> String {
        key(&self.wire.client, &self.id.to_string())
    }
}

impl Drop for Asked<'_> {
    fn drop(&mut self) {
        if self.wire.exchanges.open().questions.remove(&self.key()).is_some() {
            let notice =
                json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": self.id}});
            let _ = self.wire.outbox.try_send(notice.to_string().into_bytes());
        }
    }
}
