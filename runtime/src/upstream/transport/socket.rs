//! A TCP stream that reads a long reply in one go.
//!
//! tokio takes a short read to mean that nothing more has come, and turns to the next connection. But it is the read
//! itself that lets a fast sender go on. Many long replies would then all be half read at once, each in memory that has
//! left the processor's cache by the time that it is parsed.

use std::io::{self, ErrorKind};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

/// After a read of this size, more is likely enough to be worth a system call that finds nothing.
const LONG_READ: usize = 8 << 10;

pub(super) struct Socket {
    stream: TcpStream,
    last_read: usize,
}

impl From<TcpStream> for Socket {
    fn from(stream: TcpStream) -> Self {
        Self { stream, last_read: 0 }
    }
}

impl Socket {
    /// Waits only once the system has said that there is nothing to read.
    fn poll_read_eagerly(&self, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        loop {
            ready!(self.stream.poll_read_ready(cx))?;
            match self.stream.try_read_buf(buffer) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                read => return Poll::Ready(read.map(drop)),
            }
        }
    }
}

impl AsyncRead for Socket {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        ready!(match self.last_read {
            LONG_READ.. => self.poll_read_eagerly(cx, buffer),
            _ => Pin::new(&mut self.stream).poll_read(cx, buffer),
        })?;
        self.last_read = buffer.filled().len() - before;
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Socket {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
