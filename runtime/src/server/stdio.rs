//! Serves one client on standard input and output, a message to a line.

use std::io;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::ClientRequest::InitializeRequest;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{Mutex, Notify, mpsc};
use tokio::time::{Instant, timeout, timeout_at};

use super::exchange::{self, Exchanges, Outbox};
use super::message::{Capabilities, Era, Message};
use super::{Settings, reply};
use crate::Facade;
use crate::control::Control;
use crate::dispatch::Call;

/// With this many messages that the client has not read, no more of its own are read.
const BACKLOG: usize = 16_384;
/// A client that closes its end is about to kill the server, so open reads get less time than after a signal.
const GRACE_AT_END_OF_INPUT: Duration = Duration::from_secs(5);
/// The one client that there is.
const CLIENT: &str = "";

struct Session {
    facade: Facade,
    outbox: Outbox,
    exchanges: Arc<Exchanges>,
    /// Set once rmcp has accepted an `initialize`.
    era: Arc<OnceLock<Era>>,
    to_rmcp: mpsc::Sender<ClientJsonRpcMessage>,
    rmcp_spoke: Arc<Notify>,
}

/// Ends after the end of `input` or after `stop`, when every call has been answered.
pub(super) async fn serve(
    facade: Facade,
    settings: Settings,
    (input, output): (impl AsyncRead + Send + Unpin + 'static, impl AsyncWrite + Send + Unpin + 'static),
    stop: impl Future<Output = ()>,
) {
    let (outbox, unsent) = mpsc::channel(BACKLOG);
    let (to_rmcp, for_rmcp) = mpsc::channel(64);
    let (era, exchanges, rmcp_spoke) = (Arc::default(), Arc::<Exchanges>::default(), Arc::<Notify>::default());
    let relay = Relay { incoming: Arc::new(Mutex::new(for_rmcp)), outbox: outbox.clone(), spoke: rmcp_spoke.clone() };
    let rmcp = tokio::spawn(run_rmcp(facade.clone(), relay, Arc::clone(&era)));
    let writer = tokio::spawn(write_lines(output, unsent));
    let session = Session { facade: facade.clone(), outbox, exchanges: exchanges.clone(), era, to_rmcp, rmcp_spoke };
    let mut reader = tokio::spawn(session.read_lines(input, settings.max_request));

    let input_ended = tokio::select! { _ = &mut reader => true, () = stop => false };
    exchanges.stop_asking();
    let deadline =
        Instant::now() + if input_ended { settings.drain.min(GRACE_AT_END_OF_INPUT) } else { settings.drain };
    if input_ended {
        // The last calls may still be on their way through rmcp, and must not be refused.
        let _ = timeout_at(deadline, rmcp).await;
    }
    facade.shut_down(deadline.saturating_duration_since(Instant::now())).await;
    reader.abort();
    // The writer ends when all that could send to it have, unless the client has stopped reading.
    let _ = timeout(GRACE_AT_END_OF_INPUT, writer).await;
}

impl Session {
    async fn read_lines(self, input: impl AsyncRead + Unpin, limit: usize) {
        let (mut input, mut line) = (BufReader::with_capacity(64 << 10, input), Vec::new());
        // Waiting for room in the outbox holds back a client that does not read, and notices one that has gone.
        while self.outbox.reserve().await.is_ok() {
            match read_line(&mut input, &mut line, limit).await {
                Ok(Line::Whole) => self.receive(line.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&line).trim_ascii()).await,
                Ok(Line::TooLong) => self.send(reply::too_large(limit)).await,
                Ok(Line::End) => return,
                Err(error) => return tracing::error!("standard input cannot be read: {error}"),
            }
        }
    }

    async fn receive(&self, line: &[u8]) {
        if line.is_empty() {
            return;
        }
        if let Some(message) = Message::parse(line) {
            let era = message.era(self.era.get().copied());
            match (message.method, message.id(), era) {
                (Some("tools/call"), Some(id), Some(era)) if self.start_call(&message, id, era).is_some() => return,
                (Some("tools/list"), Some(id), Some(era)) if message.params.cursor.is_none() => {
                    return self.send(reply::list(self.facade.spec(), id, era, None)).await;
                }
                _ if self.exchanges.receive(CLIENT, &message) => return,
                _ => {}
            }
        }
        match reply::parse_or_refuse(line) {
            Ok(message) => self.leave_to_rmcp(message).await,
            Err(refusal) => self.send(refusal).await,
        }
    }

    async fn leave_to_rmcp(&self, message: ClientJsonRpcMessage) {
        let opens = matches!(&message, ClientJsonRpcMessage::Request(it) if matches!(it.request, InitializeRequest(_)));
        let answered = self.rmcp_spoke.notified();
        // A script sends its calls without waiting. They get the lean path too, once the session is open.
        if self.to_rmcp.send(message).await.is_ok() && opens {
            answered.await;
        }
    }

    fn start_call(&self, message: &Message<'_>, id: &str, era: Era) -> Option<()> {
        let (spec, tool, arguments) =
            (self.facade.spec(), self.facade.find(&message.params.name)?, message.arguments()?);
        let link = exchange::needs_link(message, era, spec.tools[tool])
            .then(|| self.exchanges.link(CLIENT, message, self.outbox.clone()));
        let control = Arc::new(Control::new(message.trace(), message.asking(era), link));
        let cancellable = self.exchanges.cancellable(CLIENT, id, &control);
        let caller = self.facade.shared().local_caller.clone();
        let call = Call::new(&self.facade, tool, caller, arguments, control);
        let (id, outbox) = (id.to_owned(), self.outbox.clone());
        tokio::spawn(async move {
            let outcome = call.run().await;
            if !cancellable.is_abandoned() {
                let _ = outbox.send(reply::call(spec, &id, era, &outcome)).await;
            }
        });
        Some(())
    }

    async fn send(&self, message: Vec<u8>) {
        let _ = self.outbox.send(message).await;
    }
}

enum Line {
    Whole,
    /// It has been skipped to its end.
    TooLong,
    End,
}

async fn read_line(input: &mut (impl AsyncBufRead + Unpin), line: &mut Vec<u8>, limit: usize) -> io::Result<Line> {
    let mut kind = Line::Whole;
    loop {
        line.clear();
        let read = input.take(limit as u64 + 1).read_until(b'\n', line).await?;
        match kind {
            Line::Whole if read == 0 => return Ok(Line::End),
            _ if read <= limit || line.ends_with(b"\n") => return Ok(kind),
            _ => kind = Line::TooLong,
        }
    }
}

/// Writes all the messages that are waiting at once.
async fn write_lines(mut output: impl AsyncWrite + Unpin, mut unsent: mpsc::Receiver<Vec<u8>>) -> io::Result<()> {
    while let Some(mut lines) = unsent.recv().await {
        lines.push(b'\n');
        while lines.len() < 64 << 10
            && let Ok(line) = unsent.try_recv()
        {
            lines.extend_from_slice(&line);
            lines.push(b'\n');
        }
        output.write_all(&lines).await?;
        output.flush().await?;
    }
    Ok(())
}

/// Runs rmcp on the messages that the lean path leaves, until there can be no more.
async fn run_rmcp(facade: Facade, relay: Relay, era: Arc<OnceLock<Era>>) {
    // rmcp gives up on a client whose opening is wrong. It gets another try.
    let running = loop {
        match rmcp::serve_server(facade.clone(), relay.clone()).await {
            Ok(running) => break running,
            Err(_) if relay.is_over().await => return,
            Err(error) => tracing::debug!("the client did not open its session: {error}"),
        }
    };
    if let Some(hello) = running.peer_info().filter(|hello| hello.protocol_version.has_initialize()) {
        let _ = era.set(Era::Legacy { can_ask: Capabilities::of(&hello.capabilities).can_ask() });
    }
    let _ = running.waiting().await;
}

#[derive(Clone)]
struct Relay {
    incoming: Arc<Mutex<mpsc::Receiver<ClientJsonRpcMessage>>>,
    outbox: Outbox,
    spoke: Arc<Notify>,
}

impl Relay {
    async fn is_over(&self) -> bool {
        let incoming = self.incoming.lock().await;
        incoming.is_closed() && incoming.is_empty()
    }
}

impl Transport<RoleServer> for Relay {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let (outbox, spoke) = (self.outbox.clone(), self.spoke.clone());
        async move {
            let sent = outbox.send(serde_json::to_vec(&message)?).await;
            spoke.notify_waiters();
            sent.map_err(|_| io::ErrorKind::BrokenPipe.into())
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.incoming.lock().await.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
