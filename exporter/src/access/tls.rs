//! TLS to members.

use std::fmt;
use std::io;
use std::sync::Arc;

use ring::digest::{Context, SHA256};
use rustls::ClientConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use super::roots::roots;
use super::unverified::Unverified;
use crate::discover::Host;
use crate::process::text_file;

/// The contents of the files, or of the Secret.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct TlsMaterial {
    /// PEM. Without it, the system's roots are trusted.
    pub ca: Option<Vec<u8>>,
    /// The client certificate and its key, both PEM.
    pub identity: Option<(Vec<u8>, Vec<u8>)>,
    /// The name that certificates must have, in place of each member's own.
    pub server_name: Option<String>,
    pub insecure_skip_verify: bool,
}

impl TlsMaterial {
    fn fingerprint(&self) -> Fingerprint {
        let Self { ca, identity, server_name, insecure_skip_verify } = self;
        let (chain, key) = identity.as_ref().map(|(chain, key)| (&chain[..], &key[..])).unzip();
        let name = server_name.as_ref().map(String::as_bytes);
        fingerprint([ca.as_deref(), chain, key, name, insecure_skip_verify.then_some(&[][..])])
    }
}

/// Stands for files that are too large to keep for each ensemble.
pub(super) type Fingerprint = [u8; 32];

pub(super) fn fingerprint<'a>(parts: impl IntoIterator<Item = Option<&'a [u8]>>) -> Fingerprint {
    let mut context = Context::new(&SHA256);
    for part in parts {
        context.update(&part.map_or(usize::MAX, <[u8]>::len).to_le_bytes());
        context.update(part.unwrap_or_default());
    }
    let digest = context.finish();
    std::array::from_fn(|index| digest.as_ref()[index])
}

#[derive(Clone)]
pub struct Tls {
    material: Fingerprint,
    server_name: Option<ServerName<'static>>,
    connector: TlsConnector,
}

impl Tls {
    /// An error never quotes the material.
    pub fn new(material: TlsMaterial) -> Result<Self, String> {
        #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but it builds with a C compiler alone")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ClientConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions();
        let builder = builder.map_err(|error| error.to_string())?;
        let builder = match material.insecure_skip_verify {
            true => builder.dangerous().with_custom_certificate_verifier(Arc::new(Unverified(provider))),
            false => builder.with_root_certificates(roots(material.ca.as_deref())?),
        };
        let config = match &material.identity {
            Some((chain, key)) => {
                let key = PrivateKeyDer::from_pem_slice(&plain(key))
                    .map_err(|_| "the client key is not an unencrypted PEM key")?;
                let config = builder.with_client_auth_cert(certificates(chain, "client certificate")?, key);
                config.map_err(|error| format!("the client key does not fit its certificate ({error})"))?
            }
            None => builder.with_no_client_auth(),
        };
        let server_name = material.server_name.as_ref().map(|name| {
            ServerName::try_from(name.clone()).map_err(|_| format!("the TLS server name {name:?} is not a host name"))
        });
        Ok(Self {
            server_name: server_name.transpose()?,
            connector: Arc::new(config).into(),
            material: material.fingerprint(),
        })
    }

    /// `previous` if it was made from the same material, which keeps its resumable sessions.
    pub fn renew(previous: Option<&Self>, material: TlsMaterial) -> Result<Self, String> {
        previous.filter(|tls| tls.material == material.fingerprint()).cloned().map_or_else(|| Self::new(material), Ok)
    }

    /// The name that takes the place of each member's own, as a URL would have it.
    pub(crate) fn server_name(&self) -> Option<Host> {
        self.server_name.as_ref()?.to_str().parse().ok()
    }

    /// Verifies the certificate against the member's declared `host`, whichever address was dialled.
    pub async fn connect(&self, stream: TcpStream, host: &Host) -> io::Result<TlsStream<TcpStream>> {
        let name = match (&self.server_name, host.ip()) {
            (Some(name), _) => name.clone(),
            (None, Some(ip)) => ip.into(),
            (None, None) => host.to_string().trim_end_matches('.').to_owned().try_into().map_err(io::Error::other)?,
        };
        // The handshake's last flight and the first word are separate small writes.
        stream.set_nodelay(true)?;
        self.connector.connect(name, stream).await
    }
}

/// A byte order mark would hide the first section of a PEM file. Comments between sections may be in any encoding.
fn plain(pem: &[u8]) -> Vec<u8> {
    text_file::decode(pem).map_or_else(|_| pem.to_vec(), String::into_bytes)
}

pub(super) fn certificates(pem: &[u8], what: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    let read = CertificateDer::pem_slice_iter(&plain(pem)).collect::<Result<Vec<_>, _>>();
    let found = read.ok().filter(|found| !found.is_empty());
    found.ok_or_else(|| format!("the {what} is not PEM; export it from the key store with keytool -rfc or openssl"))
}

impl PartialEq for Tls {
    fn eq(&self, other: &Self) -> bool {
        self.material == other.material
    }
}

impl Eq for Tls {}

impl fmt::Debug for Tls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Tls(..)")
    }
}
