//! A server that writes replies byte for byte, so that it can also write broken ones.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;
use tokio::time::sleep;
use tokio_rustls::TlsAcceptor;

/// A request as it arrived.
#[derive(Clone, Debug)]
pub struct Seen {
    /// How many came before it.
    pub number: usize,
    /// How many connections were made before its own.
    pub connection: usize,
    pub method: String,
    pub target: String,
    pub headers: Vec<(String, Vec<u8>)>,
    pub body: Vec<u8>,
    pub at: std::time::Instant,
}

impl Seen {
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name));
        found.map(|(_, value)| str::from_utf8(value).unwrap())
    }

    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap()
    }

    /// A value of the query or the form.
    pub fn value(&self, key: &str) -> Option<String> {
        let query = self.target.split_once('?').map_or("", |(_, query)| query);
        let mut pairs = url::form_urlencoded::parse(query.as_bytes()).chain(url::form_urlencoded::parse(&self.body));
        pairs.find(|(own, _)| own == key).map(|(_, value)| value.into_owned())
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.body).unwrap()
    }
}

/// What to do with a request.
#[derive(Default)]
pub struct Act {
    status: u16,
    headers: String,
    body: Vec<u8>,
    delay: Duration,
    fault: Option<Fault>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    /// Closes the connection in place of a reply.
    Close,
    /// Closes it after the reply, without saying so.
    CloseAfter,
    /// Closes it in the middle of the body.
    Truncate,
    /// Sends the body as a chunk, once or for ever.
    Chunked { endless: bool },
    /// Passes bytes to and from the address of a CONNECT.
    Tunnel,
}

impl Act {
    pub fn status(status: u16) -> Self {
        Self { status, ..Self::default() }
    }

    pub fn json(body: impl serde::Serialize) -> Self {
        Self::status(200).body(serde_json::to_vec(&body).unwrap())
    }

    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..self }
    }

    pub fn header(self, name: &str, value: impl std::fmt::Display) -> Self {
        Self { headers: format!("{}{name}: {value}\r\n", self.headers), ..self }
    }

    pub fn after(self, milliseconds: u64) -> Self {
        Self { delay: Duration::from_millis(milliseconds), ..self }
    }

    pub fn fault(self, fault: Fault) -> Self {
        Self { fault: Some(fault), ..self }
    }
}

pub struct Mock {
    pub url: String,
    state: Arc<State>,
    listener: JoinHandle<()>,
}

struct State {
    answer: Box<dyn Fn(&Seen) -> Act + Send + Sync>,
    seen: Mutex<Vec<Seen>>,
    open: AtomicUsize,
    most_open: AtomicUsize,
}

impl Mock {
    pub async fn start(answer: impl Fn(&Seen) -> Act + Send + Sync + 'static) -> Self {
        Self::with_tls(None, answer).await
    }

    pub async fn with_tls(tls: Option<TlsAcceptor>, answer: impl Fn(&Seen) -> Act + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("{}://{}", if tls.is_some() { "https" } else { "http" }, listener.local_addr().unwrap());
        let (seen, open, most_open) = Default::default();
        let state = Arc::new(State { answer: Box::new(answer), seen, open, most_open });
        let shared = state.clone();
        let listener = tokio::spawn(async move {
            for connection in 0..usize::MAX {
                let (stream, state, tls) = (listener.accept().await.unwrap().0, shared.clone(), tls.clone());
                tokio::spawn(async move {
                    match tls {
                        Some(tls) => state.serve(tls.accept(stream).await?, connection).await,
                        None => state.serve(stream, connection).await,
                    }
                });
            }
        });
        Self { url, state, listener }
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.state.seen.lock().unwrap().clone()
    }

    pub fn targets(&self) -> Vec<String> {
        self.seen().into_iter().map(|seen| seen.target).collect()
    }

    pub fn count(&self, path: &str) -> usize {
        self.seen().iter().filter(|seen| seen.path() == path).count()
    }

    /// The most requests that were unanswered at one time.
    pub fn most_open(&self) -> usize {
        self.state.most_open.load(Ordering::SeqCst)
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.listener.abort();
    }
}

impl State {
    async fn serve(&self, mut stream: impl AsyncRead + AsyncWrite + Unpin, connection: usize) -> std::io::Result<()> {
        let mut buffer = Vec::new();
        loop {
            let Some(seen) = self.take_request(&mut buffer, connection) else {
                if stream.read_buf(&mut buffer).await? == 0 {
                    return Ok(());
                }
                continue;
            };
            let Act { status, headers, body, delay, fault } = (self.answer)(&seen);
            self.most_open.fetch_max(self.open.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
            if !delay.is_zero() {
                sleep(delay).await;
            }
            self.open.fetch_sub(1, Ordering::SeqCst);
            let head = |framing: &str| format!("HTTP/1.1 {status} Whatever\r\n{headers}{framing}\r\n").into_bytes();
            match fault {
                Some(Fault::Close) => return Ok(()),
                Some(Fault::Tunnel) => {
                    stream.write_all(&head("")).await?;
                    let mut origin = TcpStream::connect(&seen.target).await?;
                    return tokio::io::copy_bidirectional(&mut stream, &mut origin).await.map(drop);
                }
                Some(Fault::Chunked { endless }) => {
                    stream.write_all(&head("Transfer-Encoding: chunked\r\n")).await?;
                    let chunk = [format!("{:x}\r\n", body.len()).as_bytes(), &body, b"\r\n"].concat();
                    for _ in 0..if endless { usize::MAX } else { 1 } {
                        stream.write_all(&chunk).await?;
                    }
                    stream.write_all(b"0\r\n\r\n").await?;
                }
                None | Some(Fault::CloseAfter | Fault::Truncate) => {
                    let sent = if fault == Some(Fault::Truncate) { &body[..body.len() / 2] } else { &body };
                    stream.write_all(&[&head(&format!("Content-Length: {}\r\n", body.len())), sent].concat()).await?;
                    if fault.is_some() {
                        return Ok(());
                    }
                }
            }
        }
    }

    fn take_request(&self, buffer: &mut Vec<u8>, connection: usize) -> Option<Seen> {
        let mut headers = [httparse::EMPTY_HEADER; 32];
        let mut head = httparse::Request::new(&mut headers);
        let httparse::Status::Complete(length) = head.parse(buffer).unwrap() else { return None };
        let mut all = self.seen.lock().unwrap();
        let mut seen = Seen {
            number: all.len(),
            connection,
            method: head.method?.to_owned(),
            target: head.path?.to_owned(),
            headers: head.headers.iter().map(|header| (header.name.to_owned(), header.value.to_vec())).collect(),
            body: Vec::new(),
            at: std::time::Instant::now(),
        };
        let end = length + seen.header("content-length").map_or(0, |length| length.parse().unwrap());
        seen.body = buffer.get(length..end)?.to_vec();
        buffer.drain(..end);
        all.push(seen.clone());
        Some(seen)
    }
}
