//! The mock's sockets, and replies as bytes, the broken ones too.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, OnceLock};
use std::task::Poll;
use std::time::Duration;

use bytes::Bytes;
use facade_spec::scenario::{Fault, Reply};
use futures_util::{StreamExt, stream};
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, HeaderValue, Response, StatusCode};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::runtime::Runtime;
use tokio::sync::watch;

use crate::parallel::{locked, until};

/// What to do about one request.
pub struct Plan {
    pub reply: Reply,
    pub keep_alive: bool,
    /// Refuse all connections after this one.
    pub then_refuse: bool,
}

type Handler = Box<dyn Fn(http::request::Parts, Bytes) -> Plan + Send + Sync>;

/// A port on loopback. Dropping it ends its connections.
pub struct Port {
    shared: Arc<Shared>,
    _open: watch::Sender<()>,
}

struct Shared {
    address: SocketAddr,
    socket: Mutex<Socket>,
    handler: Handler,
    closed: watch::Receiver<()>,
}

enum Socket {
    Listening(TcpListener),
    /// Bound, so that no one else gets the port, but not listening.
    Refusing(TcpSocket),
    Closed,
}

/// One thread serves all mocks.
fn runtime() -> io::Result<&'static Runtime> {
    static RUNTIME: OnceLock<io::Result<Runtime>> = OnceLock::new();
    let build = || tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
    RUNTIME.get_or_init(build).as_ref().map_err(|error| io::Error::other(error.to_string()))
}

impl Port {
    pub fn open(
        address: SocketAddr,
        handler: impl Fn(http::request::Parts, Bytes) -> Plan + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let socket = bind(address)?;
        let (open, closed) = watch::channel(());
        let (address, socket) = (socket.local_addr()?, Mutex::new(Socket::Refusing(socket)));
        let port =
            Self { shared: Arc::new(Shared { address, socket, handler: Box::new(handler), closed }), _open: open };
        port.accept()?;
        Ok(port)
    }

    pub fn address(&self) -> SocketAddr {
        self.shared.address
    }

    pub fn accept(&self) -> io::Result<()> {
        let _context = runtime()?.enter();
        let mut socket = locked(&self.shared.socket);
        *socket = match std::mem::replace(&mut *socket, Socket::Closed) {
            Socket::Refusing(bound) => {
                let listener = bound.listen(1024)?;
                self.shared.spawn(self.shared.clone().accept_all());
                Socket::Listening(listener)
            }
            Socket::Closed => return Err(io::Error::other("the mock has lost its port")),
            listening => listening,
        };
        Ok(())
    }

    pub fn refuse(&self) -> io::Result<()> {
        self.shared.refuse()
    }
}

fn bind(address: SocketAddr) -> io::Result<TcpSocket> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    Ok(socket)
}

impl Shared {
    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let mut closed = self.closed.clone();
        tokio::spawn(async move {
            tokio::select! {
                () = task => {}
                _ = closed.changed() => {}
            }
        });
    }

    fn refuse(&self) -> io::Result<()> {
        let mut socket = locked(&self.socket);
        *socket = Socket::Closed;
        // A process that is just being started holds a copy of the listener until it runs its program.
        until(Duration::from_secs(5), || bind(self.address).is_ok());
        *socket = Socket::Refusing(bind(self.address)?);
        Ok(())
    }

    async fn accept_all(self: Arc<Self>) {
        let next = || {
            std::future::poll_fn(|context| match &*locked(&self.socket) {
                Socket::Listening(listener) => listener.poll_accept(context).map(Some),
                _ => Poll::Ready(None),
            })
        };
        while let Some(accepted) = next().await {
            match accepted {
                Ok((stream, _)) => self.spawn(self.clone().converse(stream)),
                Err(_) => tokio::time::sleep(Duration::from_millis(10)).await,
            }
        }
    }

    async fn converse(self: Arc<Self>, mut stream: TcpStream) {
        let _ = stream.set_nodelay(true);
        let service = hyper::service::service_fn(|request| self.respond(request));
        let ended =
            hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(&mut stream), service).await;
        let cause = ended.as_ref().err().and_then(std::error::Error::source).and_then(|cause| cause.downcast_ref());
        if cause.is_some_and(|cause: &io::Error| cause.kind() == io::ErrorKind::ConnectionReset) {
            let _ = stream.set_zero_linger();
        }
    }

    async fn respond(&self, request: http::Request<Incoming>) -> io::Result<Response<BoxBody<Bytes, io::Error>>> {
        let (parts, body) = request.into_parts();
        let body = body.collect().await.map_err(io::Error::other)?.to_bytes();
        let Plan { reply, keep_alive, then_refuse } = (self.handler)(parts, body);
        if then_refuse {
            self.refuse()?;
        }
        if !reply.delay.is_zero() {
            tokio::time::sleep(reply.delay).await;
        }
        match reply.fault {
            Some(Fault::Reset) => Err(io::ErrorKind::ConnectionReset.into()),
            Some(Fault::Hang) => std::future::pending().await,
            // Compressing a large body would hold up every other mock.
            _ => tokio::task::spawn_blocking(move || response(&reply, keep_alive)).await?,
        }
    }
}

fn response(reply: &Reply, keep_alive: bool) -> io::Result<Response<BoxBody<Bytes, io::Error>>> {
    let mut body = encode(&reply.body, reply.charset).repeat(reply.repeat);
    let mut headers = HeaderMap::new();
    for (name, value) in &reply.headers {
        let name = HeaderName::try_from(name).map_err(io::Error::other)?;
        headers.append(name, HeaderValue::from_bytes(value.as_bytes()).map_err(io::Error::other)?);
    }
    if !body.is_empty() {
        headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static("application/json"));
    }
    if reply.gzip {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(&body)?;
        body = encoder.finish()?;
        headers.insert(CONTENT_ENCODING, HeaderValue::from_static("gzip"));
    }
    if !keep_alive {
        headers.insert(http::header::CONNECTION, HeaderValue::from_static("close"));
    }
    let body = if reply.fault == Some(Fault::Truncate) {
        headers.insert(CONTENT_LENGTH, body.len().max(1).into());
        body.truncate(body.len() / 2);
        // The pause lets hyper send the first half before it gives up on the connection.
        let failure = stream::once(tokio::task::yield_now()).map(|()| Err(io::Error::other("cut short")));
        BodyExt::boxed(StreamBody::new(stream::iter([Ok(Frame::data(body.into()))]).chain(failure)))
    } else {
        headers.remove(CONTENT_LENGTH);
        Full::new(body.into()).map_err(|never| match never {}).boxed()
    };
    let mut response = Response::new(body);
    *response.status_mut() = StatusCode::from_u16(reply.status).map_err(io::Error::other)?;
    *response.headers_mut() = headers;
    Ok(response)
}

fn encode(text: &str, charset: &'static encoding_rs::Encoding) -> Vec<u8> {
    // The library reads UTF-16 but does not write it.
    match charset.name() {
        "UTF-16LE" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "UTF-16BE" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => charset.encode(text).0.into_owned(),
    }
}
