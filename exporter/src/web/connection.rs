//! Serves one connection, with a bound on every wait for the client.

use std::convert::Infallible;
use std::error::Error;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use hyper::header::CONNECTION;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use rustls::ServerConfig;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;

use super::rotating::Rotating;
use super::routes::{Client, MAX_HEAD_BYTES, Routes};
use super::write_deadline::WriteDeadline;
use super::{Site, reply};

/// The first byte of a TLS connection.
const HANDSHAKE: u8 = 0x16;
const USE_HTTPS: &[u8] =
    b"HTTP/1.0 400 Bad Request\r\nContent-Type: text/plain\r\n\r\nthis port speaks TLS; use https://\n";

/// Closing a socket with unread input resets it, which can destroy a refusal before the client has read it.
const LINGER: Duration = Duration::from_secs(1);
const LINGER_BYTES: u64 = 4 << 20;

pub(super) struct Server<S> {
    pub routes: Routes<S>,
    pub tls: Option<Rotating<ServerConfig>>,
    pub client_timeout: Duration,
}

impl<S: Site> Server<S> {
    pub async fn serve(&self, mut stream: TcpStream, is_over_limit: bool) {
        _ = stream.set_nodelay(true);
        if let Err(error) = self.converse(&mut stream, is_over_limit).await {
            let (peer, is_slow) = (stream.peer_addr().ok().map(tracing::field::display), is_timeout(&error));
            if is_slow {
                tracing::debug!(peer, "closed a connection that was idle or slow for all of --web.client-timeout");
                return;
            }
            tracing::debug!(peer, %error, "an HTTP connection failed");
        }
        _ = stream.shutdown().await;
        _ = timeout(LINGER, tokio::io::copy(&mut stream.take(LINGER_BYTES), &mut tokio::io::sink())).await;
    }

    async fn converse(&self, stream: &mut TcpStream, is_over_limit: bool) -> io::Result<()> {
        let Some(tls) = &self.tls else {
            return self.http(stream, Client { is_certified: false, is_over_limit }, || false).await;
        };
        let config = tls.current();
        let Some(stream) = timeout(self.client_timeout, handshake(stream, config.clone())).await?? else {
            return Ok(());
        };
        let is_certified = stream.get_ref().1.peer_certificates().is_some();
        // Prometheus keeps a connection for ever, and with it the trust of an authority that has been replaced.
        self.http(stream, Client { is_certified, is_over_limit }, || !Arc::ptr_eq(&config, &tls.current())).await
    }

    async fn http(
        &self,
        stream: impl AsyncRead + AsyncWrite + Unpin,
        client: Client,
        is_outdated: impl Fn() -> bool,
    ) -> io::Result<()> {
        let is_outdated = &is_outdated;
        let service = service_fn(move |request| async move {
            let response = self.routes.respond(client, request).await;
            let is_last = client.is_over_limit || is_outdated();
            Ok::<_, Infallible>(if is_last { reply::with(response, CONNECTION, "close") } else { response })
        });
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(self.client_timeout)
            // hyper's own refusal has no text, so it is kept for what is far over the limit.
            .max_header_size(2 * MAX_HEAD_BYTES)
            .max_buf_size(2 * MAX_HEAD_BYTES)
            .serve_connection(TokioIo::new(WriteDeadline::new(stream, self.client_timeout)), service)
            .await
            .map_err(|error| {
                let is_slow =
                    error.is_timeout() || error.source().and_then(|it| it.downcast_ref()).is_some_and(is_timeout);
                io::Error::new(if is_slow { io::ErrorKind::TimedOut } else { io::ErrorKind::Other }, error)
            })
    }
}

/// Gives no stream if the client speaks plain HTTP, and tells it so.
async fn handshake(
    stream: &mut TcpStream,
    config: Arc<ServerConfig>,
) -> io::Result<Option<tokio_rustls::server::TlsStream<&mut TcpStream>>> {
    let mut first = [HANDSHAKE];
    stream.peek(&mut first).await?;
    if first != [HANDSHAKE] {
        return stream.write_all(USE_HTTPS).await.map(|()| None);
    }
    TlsAcceptor::from(config).accept(stream).await.map(Some)
}

fn is_timeout(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::TimedOut
}
