//! A certificate authority, and the certificates that it issues.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair, KeyUsagePurpose};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore};
use tokio_rustls::TlsConnector;

use crate::scratch::Scratch;

pub struct Authority {
    issuer: Issuer<'static, KeyPair>,
    certificate: String,
    dir: Scratch,
}

/// A certificate and its key, in PEM.
pub struct Identity {
    pub certificate: String,
    pub key: String,
}

impl Default for Authority {
    fn default() -> Self {
        let (key, mut params) = (new_key(), CertificateParams::default());
        params.distinguished_name.push(DnType::CommonName, "zk-lab");
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let certificate = params.self_signed(&key).expect("cannot sign the CA's certificate").pem();
        Self { issuer: Issuer::new(params, key), certificate, dir: Scratch::new("authority") }
    }
}

impl Authority {
    /// Its own certificate, in PEM.
    pub fn certificate(&self) -> &str {
        &self.certificate
    }

    /// For a server or a client with these DNS names or IP addresses.
    pub fn issue(&self, names: &[&str]) -> Identity {
        self.sign(names, |_| {})
    }

    /// Like [`Authority::issue`], for a certificate that expires at `end`.
    pub fn issue_until(&self, names: &[&str], end: SystemTime) -> Identity {
        self.sign(names, |params| params.not_after = end.into())
    }

    fn sign(&self, names: &[&str], adjust: impl FnOnce(&mut CertificateParams)) -> Identity {
        let names: Vec<_> = names.iter().map(ToString::to_string).collect();
        let (key, mut params) = (new_key(), CertificateParams::new(names).expect("a name is not valid"));
        adjust(&mut params);
        let certificate = params.signed_by(&key, &self.issuer).expect("cannot sign a certificate").pem();
        Identity { certificate, key: key.serialize_pem() }
    }

    /// The flags of a client with a certificate of this authority, for servers whose certificates name `server_name`.
    pub fn client_flags(&self, server_name: &str) -> [String; 4] {
        let client = self.issue(&["client"]);
        let file = |flag: &str, pem: &str| format!("--tls.{flag}-file={}", self.file(flag, pem).display());
        let name = format!("--tls.server-name={server_name}");
        [name, file("ca", &self.certificate), file("cert", &client.certificate), file("key", &client.key)]
    }

    /// A client that trusts this authority.
    pub(crate) fn connector(&self, identity: Option<&Identity>) -> TlsConnector {
        let certificate = |pem: &str| CertificateDer::from_pem_slice(pem.as_bytes()).expect("not a certificate");
        let mut roots = RootCertStore::empty();
        roots.add(certificate(&self.certificate)).expect("not an authority");
        #[expect(deprecated, reason = "ring is the one provider in the workspace")]
        let builder = ClientConfig::builder().with_root_certificates(roots);
        let config = match identity {
            None => builder.with_no_client_auth(),
            Some(pair) => {
                let key = PrivateKeyDer::from_pem_slice(pair.key.as_bytes()).expect("not a key");
                builder.with_client_auth_cert(vec![certificate(&pair.certificate)], key).expect("not a pair")
            }
        };
        Arc::new(config).into()
    }

    /// Writes or overwrites a file that lasts as long as the authority.
    pub fn file(&self, name: &str, contents: &str) -> PathBuf {
        self.dir.write(name, contents)
    }
}

fn new_key() -> KeyPair {
    KeyPair::generate().expect("cannot make a key")
}
