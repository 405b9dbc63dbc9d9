//! One connection, driven by the task that uses it.
//!
//! hyper expects its connection to run as a task of its own, which talks to the caller through channels. That
//! costs several task switches for each request. Here the caller polls both ends, and a [`Relay`] swallows the
//! wake-ups that they send each other meanwhile.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use bytes::Bytes;
use futures_util::task::AtomicWaker;
use http::{Request, Response, StatusCode};
use http_body_util::Full;
use hyper::body::{Body, Incoming};
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::{Instant, Sleep, sleep_until};

use super::{Failure, explain};

/// A declared length is believed this far before the bytes have come.
const MOST_RESERVED: usize = 64 << 20;
/// A connection keeps its buffer while it is idle. It also bounds the headers of a reply.
const MOST_BUFFERED: usize = 128 << 10;

pub(super) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

pub(super) struct Connection {
    sender: http1::SendRequest<Full<Bytes>>,
    driver: Driver,
}

pub(super) enum Broken {
    /// The connection was closed before any byte of the request was written.
    BeforeSending(hyper::Error),
    /// It was closed before the head of a reply had come.
    BeforeReplying(hyper::Error),
    Failed(Failure),
}

impl From<Broken> for Failure {
    fn from(broken: Broken) -> Self {
        match broken {
            Broken::BeforeSending(error) => Self::Unreachable(explain(&error)),
            Broken::BeforeReplying(error) => Self::Lost(explain(&error)),
            Broken::Failed(failure) => failure,
        }
    }
}

impl Connection {
    pub async fn open(stream: Box<dyn Stream>, deadline: Instant) -> hyper::Result<Self> {
        let (sender, protocol) = http1::Builder::new()
            .writev(false)
            .max_buf_size(MOST_BUFFERED)
            // Old servers compare names with their case, and write sloppy headers themselves.
            .title_case_headers(true)
            .allow_spaces_after_header_name_in_responses(true)
            .allow_obsolete_multiline_headers_in_responses(true)
            .handshake(TokioIo::new(stream))
            .await?;
        let relay = Arc::new(Relay::default());
        let timer = Box::pin(sleep_until(deadline));
        Ok(Self { sender, driver: Driver { protocol: Some(protocol), timer, waker: relay.clone().into(), relay } })
    }

    /// Sends `request` and reads the whole reply, whose body may have `max_body` bytes as it is sent.
    pub async fn exchange(
        &mut self,
        request: Request<Full<Bytes>>,
        deadline: Instant,
        max_body: impl FnOnce(&http::HeaderMap) -> usize,
    ) -> Result<Response<Bytes>, Broken> {
        self.driver.timer.as_mut().reset(deadline);
        let mut response = pin!(self.sender.try_send_request(request));
        let (head, body) = match self.driver.drive(&mut |cx| response.as_mut().poll(cx)).await {
            Ok(Ok(response)) => response.into_parts(),
            Ok(Err(error)) if error.message().is_some() => return Err(Broken::BeforeSending(error.into_error())),
            Ok(Err(error)) => return Err(Broken::BeforeReplying(error.into_error())),
            Err(failure) => return Err(Broken::Failed(failure)),
        };
        let body = self.read(body, head.status, max_body(&head.headers)).await.map_err(Broken::Failed)?;
        Ok(Response::from_parts(head, body))
    }

    async fn read(&mut self, mut body: Incoming, status: StatusCode, limit: usize) -> Result<Bytes, Failure> {
        let declared = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
        if declared > limit {
            return Err(Failure::TooLarge(status));
        }
        let mut whole = Vec::new();
        while !body.is_end_stream() {
            let Some(frame) = self.driver.drive(&mut |cx| Pin::new(&mut body).poll_frame(cx)).await? else { break };
            let frame =
                frame.map_err(|error| Failure::Lost(format!("the reply was cut short: {}", explain(&error))))?;
            let Ok(chunk) = frame.into_data() else { continue };
            if whole.len() + chunk.len() > limit {
                return Err(Failure::TooLarge(status));
            }
            if whole.is_empty() {
                if body.is_end_stream() {
                    return Ok(chunk);
                }
                whole.reserve_exact(declared.min(MOST_RESERVED));
            }
            whole.extend_from_slice(&chunk);
        }
        Ok(whole.into())
    }

    /// Whether it can take another request.
    pub fn is_reusable(&mut self) -> bool {
        if !self.sender.is_ready() {
            self.driver.advance();
        }
        self.driver.protocol.is_some() && self.sender.is_ready()
    }
}

type Protocol = http1::Connection<TokioIo<Box<dyn Stream>>, Full<Bytes>>;

struct Driver {
    /// None once it has ended. Dropping it fails whatever still waits for it.
    protocol: Option<Protocol>,
    /// Kept from request to request: moving a timer on takes no lock, and does not wake the reactor.
    timer: Pin<Box<Sleep>>,
    relay: Arc<Relay>,
    waker: Waker,
}

impl Driver {
    fn advance(&mut self) {
        let mut cx = Context::from_waker(&self.waker);
        if self.protocol.as_mut().is_some_and(|protocol| Pin::new(protocol).poll(&mut cx).is_ready()) {
            self.protocol = None;
        }
    }

    /// Runs the connection until `wanted` is ready or the timer fires.
    async fn drive<T>(&mut self, wanted: &mut impl FnMut(&mut Context<'_>) -> Poll<T>) -> Result<T, Failure> {
        if let Poll::Ready(value) = wanted(&mut Context::from_waker(&self.waker)) {
            return Ok(value);
        }
        self.relay.woken.store(true, Ordering::Relaxed);
        poll_fn(|task| {
            // A task with several requests open is polled for each of them; only the one that was woken works.
            if self.relay.woken.swap(false, Ordering::SeqCst) {
                self.advance();
                let mut cx = Context::from_waker(&self.waker);
                if let Poll::Ready(value) = wanted(&mut cx) {
                    return Poll::Ready(Ok(value));
                }
                if self.timer.as_mut().poll(&mut cx).is_ready() {
                    return Poll::Ready(Err(Failure::Lost("timed out while waiting for the reply".to_owned())));
                }
            }
            self.relay.task.register(task.waker());
            if self.relay.woken.load(Ordering::SeqCst) {
                self.relay.task.wake();
            }
            Poll::Pending
        })
        .await
    }
}

/// Notes each wake-up, and passes it on only to a task that has gone to sleep on the connection.
#[derive(Default)]
struct Relay {
    woken: AtomicBool,
    task: AtomicWaker,
}

impl Wake for Relay {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if !self.woken.swap(true, Ordering::SeqCst) {
            self.task.wake();
        }
    }
}
