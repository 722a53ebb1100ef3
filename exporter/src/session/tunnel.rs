//! Carries one session between a loopback port and the server, so that the client library dials nothing else.
//!
//! - Where a connection fails at once, as it does without a route, the library never looks at its deadline again, and
//!   spins for ever on a thread of the runtime.
//! - It checks a certificate only against the address that it dials, which for a pod is an IP address that no
//!   certificate names. So it speaks plainly, and under TLS the port carries a single connection.
//! - It holds a reply of any length in memory.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};

use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

use super::handshake::{Handshake, has_opcode, read_frame, send};
use crate::access::Tls;
use crate::discover::Host;

/// Opening a session takes credentials and a ping, after the handshake. Neither reads or changes anything.
const OPENING_OPCODES: [u32; 2] = [100, 11];

pub(super) struct Tunnel {
    entrance: SocketAddr,
    trust: Option<oneshot::Sender<()>>,
    _relay: AbortOnDropHandle<io::Result<()>>,
}

impl Tunnel {
    pub async fn open(server: SocketAddr, host: &Host, tls: Option<&Tls>, handshake: Handshake) -> io::Result<Self> {
        let upstream = connect(server).await?;
        match tls {
            Some(tls) => {
                let upstream = tls.connect(upstream, host).await?;
                Self::serve(|listener, trusted| relay_once(listener, upstream, handshake, trusted)).await
            }
            None => Self::serve(|listener, _| relay_plainly(listener, upstream, server, handshake)).await,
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
async fn relay_plainly(
    listener: TcpListener,
    first: TcpStream,
    server: SocketAddr,
    handshake: Handshake,
) -> io::Result<()> {
    let (mut first, mut connections) = (Some(first), JoinSet::new());
    loop {
        let (mut local, open, handshake) = (accept(&listener).await?, first.take(), handshake.clone());
        while connections.try_join_next().is_some() {}
        connections.spawn(async move {
            let mut upstream = match open {
                Some(upstream) => upstream,
                None => connect(server).await?,
            };
            handshake.pass(&mut local, &mut upstream).await?;
            let ((mut from_client, mut to_client), (from_server, mut to_server)) = (local.split(), upstream.split());
            let outward = async {
                tokio::io::copy(&mut from_client, &mut to_server).await?;
                to_server.shutdown().await
            };
            let inward = async {
                _ = pass_replies(from_server, &mut to_client).await;
                to_client.shutdown().await
            };
            tokio::try_join!(outward, inward)
        });
    }
}

/// Closes every connection but the first.
async fn relay_once(
    listener: TcpListener,
    upstream: impl AsyncRead + AsyncWrite + Unpin,
    handshake: Handshake,
    trusted: oneshot::Receiver<()>,
) -> io::Result<()> {
    let local = accept(&listener).await?;
    let refuse = async { while listener.accept().await.is_ok() {} };
    tokio::join!(relay(local, upstream, handshake, trusted), refuse).0
}

async fn relay(
    mut local: TcpStream,
    mut upstream: impl AsyncRead + AsyncWrite + Unpin,
    handshake: Handshake,
    trusted: oneshot::Receiver<()>,
) -> io::Result<()> {
    handshake.pass(&mut local, &mut upstream).await?;
    let ((mut from_client, to_client), (from_server, mut to_server)) = (local.split(), tokio::io::split(upstream));
    let outward = async {
        let mut frame = read_frame(&mut from_client).await?;
        while OPENING_OPCODES.iter().any(|&opcode| has_opcode(&frame, opcode)) {
            send(&mut to_server, &frame).await?;
            frame = read_frame(&mut from_client).await?;
        }
        trusted.await.map_err(io::Error::other)?;
        send(&mut to_server, &frame).await?;
        tokio::io::copy(&mut from_client, &mut to_server).await
    };
    tokio::select! {
        ended = outward => ended.map(drop),
        ended = pass_replies(from_server, to_client) => ended,
    }
}

/// Until the server closes the connection, or announces a reply that is over the limit.
async fn pass_replies(mut server: impl AsyncRead + Unpin, mut client: impl AsyncWrite + Unpin) -> io::Result<()> {
    loop {
        send(&mut client, &read_frame(&mut server).await?).await?;
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tokio::io::AsyncReadExt;
    use tokio::time::timeout;

    use super::*;

    #[tokio::test]
    async fn a_reply_over_the_limit_ends_the_connection_before_any_of_it_passes() {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        let address = listener.local_addr().unwrap();
        let tunnel = Tunnel::open(address, &Host::Ip(address.ip()), None, Handshake::default()).await.unwrap();
        let (mut server, mut client) = (accept(&listener).await.unwrap(), connect(tunnel.entrance()).await.unwrap());
        client.write_all(b"\0\0\0\x02hi").await.unwrap();
        server.write_all(b"\0\0\0\x02ok\0\x40\0\x01and so on").await.unwrap();
        let mut passed = Vec::new();
        timeout(Duration::from_secs(60), client.read_to_end(&mut passed)).await.unwrap().unwrap();
        assert_eq!(passed, b"\0\0\0\x02ok");
    }

    #[tokio::test]
    async fn only_a_connect_request_passes_on_a_connection_that_is_never_trusted() {
        let (upstream, mut server) = tokio::io::duplex(1024);
        let relay = |listener, trusted| relay_once(listener, upstream, Handshake::default(), trusted);
        let mut tunnel = Tunnel::serve(relay).await.unwrap();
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
