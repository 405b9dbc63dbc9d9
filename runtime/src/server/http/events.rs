//! The reply to a call that may have something to say before its result: JSON if it has not, and events if it has.

use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt as _, stream};
use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use http::{HeaderValue, StatusCode};
use http_body_util::{BodyExt as _, Either, StreamBody};
use hyper::body::Frame;
use tokio::sync::mpsc;

use super::{Reply, json};
use crate::BoxFuture;

/// After this long without an event a comment is sent, so that proxies keep the stream open.
pub(super) const KEEP_ALIVE: Duration = Duration::from_secs(15);

pub(super) struct Running {
    /// Gives the response, unless the client has cancelled the call.
    pub call: BoxFuture<'static, Option<Vec<u8>>>,
    pub notices: mpsc::Receiver<Vec<u8>>,
}

enum Event {
    Notice(Vec<u8>),
    End(Option<Vec<u8>>),
}

impl Running {
    /// The body drives the call, so a client that goes away cancels it.
    pub async fn reply(mut self) -> Reply {
        match self.next().await {
            Event::End(response) => last(response),
            Event::Notice(first) => {
                events(stream::iter([data(&first)]).chain(stream::unfold(Some(self), Self::next_event)))
            }
        }
    }

    async fn next(&mut self) -> Event {
        tokio::select! {
            biased;
            Some(notice) = self.notices.recv() => Event::Notice(notice),
            response = &mut self.call => Event::End(response),
        }
    }

    async fn next_event(running: Option<Self>) -> Option<(Bytes, Option<Self>)> {
        let mut running = running?;
        match tokio::time::timeout(KEEP_ALIVE, running.next()).await {
            Err(_) => Some((Bytes::from_static(b":\n\n"), Some(running))),
            Ok(Event::Notice(notice)) => Some((data(&notice), Some(running))),
            Ok(Event::End(response)) => Some((data(&response?), None)),
        }
    }
}

/// The reply of a call that has sent nothing before. That of a cancelled one is a stream without events.
pub(super) fn last(response: Option<Vec<u8>>) -> Reply {
    response.map_or_else(|| events(stream::empty()), |response| json(StatusCode::OK, response))
}

fn data(message: &[u8]) -> Bytes {
    [b"data: ", message, b"\n\n"].concat().into()
}

fn events(events: impl futures_util::Stream<Item = Bytes> + Send + 'static) -> Reply {
    let body = StreamBody::new(events.map(|event| Ok(Frame::data(event))));
    let mut reply = Reply::new(Either::Right(body.boxed_unsync()));
    let headers = reply.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("text/event-stream"));
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    // Without it nginx holds a question back until the call has ended.
    headers.insert("x-accel-buffering", HeaderValue::from_static("no"));
    reply
}
