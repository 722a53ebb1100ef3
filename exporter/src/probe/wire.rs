//! The four-letter-word protocol: send exactly four bytes, and read until the server closes.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use futures::future::select_ok;
use itertools::Itertools;
use nix::errno::Errno;
use rustls::pki_types::CertificateDer;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream, lookup_host};
use tokio::time::{Instant, sleep, timeout_at};

use super::size::{self, MAX_MNTR_BYTES, MAX_OTHER_BYTES, REPLIES};
use super::{Details, ProbeError, Reason, Word};
use crate::access::Tls;
use crate::discover::{Dial, Host, Target};
use crate::process::budget::Claim;

const USUAL_MNTR_BYTES: usize = 20 << 10;

/// How many of a name's addresses are tried.
const MAX_ADDRESSES: usize = 8;

/// The head start that each of a name's addresses has on the next, so that a silent one cannot use up the deadline.
const HEAD_START: Duration = Duration::from_millis(100);

pub(super) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// What the connections of one probe show, beside their replies.
#[derive(Default)]
pub(super) struct Notes {
    pub own_failure: OnceLock<String>,
    certificate: OnceLock<CertificateDer<'static>>,
    rejected: AtomicU64,
    claims: Mutex<Vec<Claim>>,
}

impl Notes {
    pub fn count_rejected(&self, count: usize) {
        self.rejected.fetch_add(count as u64, Ordering::Relaxed);
    }

    /// A reply counts against the budget while the probe waits for the others.
    pub fn keep(&self, claim: Claim) {
        self.claims.lock().unwrap_or_else(PoisonError::into_inner).push(claim);
    }

    pub fn add_to(self, details: &mut Details) {
        details.own_failure = self.own_failure.into_inner();
        details.certificate = self.certificate.into_inner();
        details.rejected = self.rejected.into_inner();
    }

    /// Keeps an error that says that this host has run out of something. For IPv6, `EADDRNOTAVAIL` more often means
    /// that it has no address of that family, which another address of the name makes up for.
    fn keep_if_own(&self, error: &io::Error, is_ipv4: bool) {
        let is_own = match error.raw_os_error().map(Errno::from_raw) {
            Some(Errno::EMFILE | Errno::ENFILE | Errno::ENOBUFS | Errno::ENOMEM) => true,
            Some(Errno::EADDRNOTAVAIL) => is_ipv4,
            _ => false,
        };
        if is_own {
            _ = self.own_failure.set(error.to_string());
        }
    }
}

/// Unlike a new `SocketAddr`, it keeps the scope of an IPv6 address.
pub(super) fn with_port(mut socket: SocketAddr, port: u16) -> SocketAddr {
    socket.set_port(port);
    socket
}

/// Empty if the name does not resolve, and `None` if that could not be found out.
pub(crate) async fn resolve_name(name: &str, deadline: Instant) -> Option<Vec<IpAddr>> {
    match timeout_at(deadline, lookup_host((name, 0))).await.ok()? {
        Ok(sockets) => Some(sockets.map(|socket| socket.ip().to_canonical()).collect()),
        Err(_) => TcpSocket::new_v4().ok().map(|_| Vec::new()),
    }
}

pub(super) async fn resolve(target: &Target, notes: &Notes, deadline: Instant) -> Result<Vec<SocketAddr>, ProbeError> {
    let port = target.address.port;
    let name = match (target.dial, &target.address.host) {
        (Dial::Nowhere, _) => return Err(ProbeError::new(Reason::NoAddress, "no pod with an IP address")),
        (Dial::Ip(ip), _) | (Dial::ByName, &Host::Ip(ip)) => return Ok(vec![SocketAddr::new(ip, port)]),
        (Dial::ByName, Host::Name(name)) => name.as_str(),
    };
    match timeout_at(deadline, lookup_host((name, port))).await {
        Ok(Ok(addresses)) => Ok(addresses.unique().take(MAX_ADDRESSES).collect()),
        Ok(Err(error)) => {
            // A resolver that gets no descriptor says only that it found nothing.
            _ = TcpSocket::new_v4().inspect_err(|error| notes.keep_if_own(error, true));
            Err(ProbeError::new(Reason::Dns, format!("the name does not resolve ({error})")))
        }
        Err(_) => Err(ProbeError::new(Reason::Dns, "the name did not resolve in time")),
    }
}

pub(super) async fn connect(
    addresses: &[SocketAddr],
    notes: &Notes,
    deadline: Instant,
) -> Result<(TcpStream, SocketAddr), ProbeError> {
    if addresses.is_empty() {
        return Err(ProbeError::new(Reason::Dns, "the name has no address"));
    }
    let attempts = (0..).zip(addresses).map(|(position, &address)| {
        Box::pin(async move {
            if position > 0 {
                sleep(HEAD_START * position).await;
            }
            let stream = TcpStream::connect(address).await;
            Ok::<_, io::Error>((stream.inspect_err(|error| notes.keep_if_own(error, address.is_ipv4()))?, address))
        })
    });
    match timeout_at(deadline, select_ok(attempts)).await {
        Ok(Ok((connected, _slower))) => Ok(connected),
        Ok(Err(error)) if error.kind() == io::ErrorKind::ConnectionRefused => {
            Err(ProbeError::new(Reason::Refused, "connection refused"))
        }
        // The server has accepted and closed before we have heard that we are connected.
        Ok(Err(error)) if matches!(error.kind(), io::ErrorKind::ConnectionReset | io::ErrorKind::BrokenPipe) => {
            Err(ProbeError::closed())
        }
        Ok(Err(error)) => Err(ProbeError::new(Reason::Unreachable, format!("cannot connect ({error})"))),
        Err(_) => Err(ProbeError::new(Reason::Timeout, "no connection in time")),
    }
}

/// A stream to `server`: the connection that is `open` already or a new one, under TLS if there is any.
pub(super) async fn open(
    server: SocketAddr,
    open: Option<TcpStream>,
    tls: Option<&Tls>,
    host: &Host,
    notes: &Notes,
    deadline: Instant,
) -> Result<Box<dyn Stream>, ProbeError> {
    let stream = match open {
        Some(stream) => stream,
        None => connect(&[server], notes, deadline).await?.0,
    };
    let Some(tls) = tls else { return Ok(Box::new(stream)) };
    match timeout_at(deadline, Box::pin(tls.connect(stream, host))).await {
        Ok(Ok(stream)) => {
            if let Some([leaf, ..]) = stream.get_ref().1.peer_certificates() {
                notes.certificate.get_or_init(|| leaf.clone().into_owned());
            }
            Ok(Box::new(stream))
        }
        Ok(Err(error)) => Err(tls_cause(&error).unwrap_or_else(|| {
            let hint = "it may not be a TLS port, or may want a client certificate";
            ProbeError::new(Reason::Tls, format!("the server broke off the TLS handshake; {hint}"))
        })),
        Err(_) => Err(ProbeError::new(Reason::Timeout, "connected, but no TLS handshake in time")),
    }
}

/// Under TLS 1.3 a server refuses a client certificate only after the handshake, so any read can fail this way.
pub(super) fn tls_cause(error: &(dyn std::error::Error + 'static)) -> Option<ProbeError> {
    let mut causes = std::iter::successors(Some(error), |error| error.source());
    let tls = causes.find_map(|cause| cause.downcast_ref::<io::Error>()?.get_ref()?.downcast_ref::<rustls::Error>())?;
    let problem = match tls {
        // rustls would add the present time, which would make every report differ from the last.
        rustls::Error::InvalidCertificate(
            rustls::CertificateError::ExpiredContext { .. } | rustls::CertificateError::NotValidYetContext { .. },
        ) => ProbeError::OUTDATED_CERTIFICATE.to_owned(),
        other => other.to_string().chars().filter(|c| !c.is_control()).take(300).collect(),
    };
    Some(ProbeError::new(Reason::Tls, format!("TLS failed: {problem}")))
}

pub(super) async fn ask(
    mut stream: impl Stream,
    word: Word,
    notes: &Notes,
    deadline: Instant,
) -> Result<String, ProbeError> {
    let limit = if word == Word::Mntr { MAX_MNTR_BYTES } else { MAX_OTHER_BYTES };
    // A probe that is waiting for its member holds little.
    let (mut reply, mut claim) = (Vec::with_capacity(1 << 10), REPLIES.claim(0));
    let exchange = async {
        stream.write_all(<&str>::from(word).as_bytes()).await?;
        stream.flush().await?;
        while stream.read_buf(&mut reply).await? > 0 {
            if let Err(refusal) = size::admit(reply.len(), limit, &mut claim) {
                return Ok(Err(refusal));
            }
            if reply.len() == reply.capacity() {
                reply.reserve(USUAL_MNTR_BYTES);
            }
        }
        Ok::<_, io::Error>(Ok(()))
    };
    let silent = |_| ProbeError::new(Reason::Timeout, "connected, but no full reply in time (frozen, or a TLS port)");
    match timeout_at(deadline, exchange).await.map_err(silent)? {
        Ok(admitted) => admitted?,
        Err(error) => {
            tls_cause(&error).map_or(Ok(()), Err)?;
            // A server that closes without reading the word resets the connection, and some close without ending TLS.
            if !reply.is_empty() && error.kind() != io::ErrorKind::UnexpectedEof {
                return Err(ProbeError::new(Reason::Malformed, format!("the reply was cut short ({error})")));
            }
        }
    }
    let text = size::into_text(reply, limit, &mut claim)?;
    notes.keep(claim);
    Ok(text)
}
