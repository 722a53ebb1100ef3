//! Carries one session between a loopback port and the server, so that the client library dials nothing else.
//!
//! - Where a connection fails at once, as it does without a route, the library never looks at its deadline again, and
//!   spins for ever on a thread of the runtime.
//! - It checks a certificate only against the address that it dials, which for a pod is an IP address that no
//!   certificate names. So it speaks plainly, and under TLS the port carries a single connection.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

use crate::access::Tls;
use crate::discover::Host;

/// ZooKeeper's own default limit on a request.
const MAX_FRAME: u32 = 1 << 20;

/// Opening a session takes credentials and a ping, after the connect request. Neither reads or changes anything.
const OPENING_OPCODES: [u32; 2] = [100, 11];

pub(super) struct Tunnel {
    entrance: SocketAddr,
    trust: Option<oneshot::Sender<()>>,
    _relay: AbortOnDropHandle<io::Result<()>>,
}

impl Tunnel {
    pub async fn open(server: SocketAddr, host: &Host, tls: Option<&Tls>) -> io::Result<Self> {
        let upstream = connect(server).await?;
        match tls {
            Some(tls) => {
                let upstream = tls.connect(upstream, host).await?;
                Self::serve(|listener, trusted| relay_once(listener, upstream, trusted)).await
            }
            None => Self::serve(|listener, _| relay_plainly(listener, upstream, server)).await,
        }
    }

    async fn serve<F: Future<Output = io::Result<()>> + Send + 'static>(
        relay: impl FnOnce(TcpListener, oneshot::Receiver<()>) -> F,
    ) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (entrance, (trust, trusted)) = (listener.local_addr()?, oneshot::channel());
        let relay = AbortOnDropHandle::new(tokio::spawn(relay(listener, trusted)));
        Ok(Self { entrance, trust: Some(trust), _relay: relay })
    }

    pub fn entrance(&self) -> SocketAddr {
        self.entrance
    }

    /// Says that our client has its session, which shows that the one connection is ours. Until then only what
    /// opens a session passes, so another local process that got in first cannot act under our certificate.
    pub fn trust(&mut self) {
        _ = self.trust.take().map(|trust| trust.send(()));
    }
}

async fn connect(server: SocketAddr) -> io::Result<TcpStream> {
    let stream = TcpStream::connect(server).await?;
    stream.set_nodelay(true).map(|()| stream)
}

async fn accept(listener: &TcpListener) -> io::Result<TcpStream> {
    let (stream, _) = listener.accept().await?;
    stream.set_nodelay(true).map(|()| stream)
}

/// Each new connection gets one of its own to the server, so that a session outlasts an election.
async fn relay_plainly(listener: TcpListener, first: TcpStream, server: SocketAddr) -> io::Result<()> {
    let (mut first, mut connections) = (Some(first), JoinSet::new());
    loop {
        let (mut local, open) = (accept(&listener).await?, first.take());
        while connections.try_join_next().is_some() {}
        connections.spawn(async move {
            let mut upstream = match open {
                Some(upstream) => upstream,
                None => connect(server).await?,
            };
            tokio::io::copy_bidirectional(&mut local, &mut upstream).await
        });
    }
}

/// Closes every connection but the first.
async fn relay_once(
    listener: TcpListener,
    upstream: impl AsyncRead + AsyncWrite,
    trusted: oneshot::Receiver<()>,
) -> io::Result<()> {
    let local = accept(&listener).await?;
    let refuse = async { while listener.accept().await.is_ok() {} };
    tokio::join!(relay(local, upstream, trusted), refuse).0
}

async fn relay(
    mut local: TcpStream,
    upstream: impl AsyncRead + AsyncWrite,
    trusted: oneshot::Receiver<()>,
) -> io::Result<()> {
    let ((mut from_client, mut to_client), (mut from_server, mut to_server)) =
        (local.split(), tokio::io::split(upstream));
    let outward = async {
        let mut frame = read_frame(&mut from_client).await?;
        loop {
            to_server.write_all(&frame).await?;
            to_server.flush().await?;
            frame = read_frame(&mut from_client).await?;
            if !OPENING_OPCODES.iter().any(|opcode| frame.get(8..12) == Some(&opcode.to_be_bytes())) {
                break;
            }
        }
        trusted.await.map_err(io::Error::other)?;
        to_server.write_all(&frame).await?;
        tokio::io::copy(&mut from_client, &mut to_server).await
    };
    tokio::select! {
        ended = outward => ended.map(drop),
        ended = tokio::io::copy(&mut from_server, &mut to_client) => ended.map(drop),
    }
}

/// One request, with its length.
async fn read_frame(from: &mut (impl AsyncRead + Unpin)) -> io::Result<Vec<u8>> {
    let length = from.read_u32().await?;
    if length > MAX_FRAME {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut frame = length.to_be_bytes().to_vec();
    from.take(length.into()).read_to_end(&mut frame).await?;
    Ok(frame)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn only_a_connect_request_passes_on_a_connection_that_is_never_trusted() {
        let (upstream, mut server) = tokio::io::duplex(1024);
        let mut tunnel = Tunnel::serve(|listener, trusted| relay_once(listener, upstream, trusted)).await.unwrap();
        let mut client = TcpStream::connect(tunnel.entrance()).await.unwrap();
        client.write_all(b"\0\0\0\x02hi\0\0\0\x06delete").await.unwrap();
        let mut passed = vec![0; 6];
        server.read_exact(&mut passed).await.unwrap();
        let mut second = TcpStream::connect(tunnel.entrance()).await.unwrap();
        assert!(second.read_u8().await.is_err(), "it served a second connection");

        tunnel.trust = None;
        server.read_to_end(&mut passed).await.unwrap();
        assert_eq!(passed, b"\0\0\0\x02hi");
    }
}
