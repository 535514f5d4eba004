//! A limit on open connections.

use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use axum::serve::Listener;
use tokio::io::{AsyncRead, Join, ReadBuf};
use tokio::net::TcpListener;
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Past the limit, a new connection waits in the system's queue until another has closed.
pub struct Limited {
    listener: TcpListener,
    places: Arc<Semaphore>,
}

/// The socket holds its own place, since a WebSocket outlives the request that opened it.
pub struct Counted {
    reader: OwnedReadHalf,
    _place: OwnedSemaphorePermit,
}

impl Limited {
    pub fn new(listener: TcpListener, limit: usize) -> Self {
        Self { listener, places: Arc::new(Semaphore::new(limit)) }
    }
}

impl Listener for Limited {
    type Io = Join<Counted, OwnedWriteHalf>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        let _place = self.places.clone().acquire_owned().await.expect("the semaphore is never closed");
        let (socket, address) = Listener::accept(&mut self.listener).await;
        let _ = socket.set_nodelay(true);
        let (reader, writer) = socket.into_split();
        (tokio::io::join(Counted { reader, _place }, writer), address)
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }
}

impl AsyncRead for Counted {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        Pin::new(&mut self.reader).poll_read(context, buffer)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tokio::net::TcpStream;
    use tokio::time::timeout;

    use super::*;

    #[tokio::test]
    async fn a_connection_past_the_limit_waits_for_another_to_close() {
        let mut listener = Limited::new(TcpListener::bind("127.0.0.1:0").await.unwrap(), 1);
        let address = listener.local_addr().unwrap();
        let _first = TcpStream::connect(address).await.unwrap();
        let second = TcpStream::connect(address).await.unwrap();
        let accepted = listener.accept().await;
        assert!(timeout(Duration::from_millis(100), listener.accept()).await.is_err());
        drop(accepted);
        assert_eq!(listener.accept().await.1, second.local_addr().unwrap());
    }
}
