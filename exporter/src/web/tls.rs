//! The listener's TLS settings, from PEM files. No error quotes a file, since the key may be in any of them.

use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};

use super::rotating::{Meanwhile, Rotating};
use super::{Site, WebFlags};
use crate::process::Failure;

const CERT: &str = "--web.tls-cert-file";
const KEY: &str = "--web.tls-key-file";
const CLIENT_CA: &str = "--web.tls-client-ca-file";

pub(super) fn watch<S: Site>(flags: &WebFlags<S>) -> Result<Option<Rotating<ServerConfig>>, Failure> {
    let files = [(CERT, &flags.web_cert_file), (KEY, &flags.web_key_file), (CLIENT_CA, &flags.client_ca_file)];
    let sources: Vec<_> = files.into_iter().filter_map(|(flag, path)| Some((flag, path.clone()?))).collect();
    // A certificate and its key are not replaced at the same instant.
    (!sources.is_empty()).then(|| Rotating::watch(sources, Meanwhile::KeepTheLast, config)).transpose()
}

fn config(texts: &[String]) -> Result<ServerConfig, String> {
    let [chain, key, client_ca @ ..] = texts else { return Err(format!("give both {CERT} and {KEY}")) };
    let chain = certificates(CERT, chain)?;
    let key = PrivateKeyDer::from_pem_slice(key.as_bytes())
        .map_err(|_| format!("{KEY} holds no private key; give one in PEM, without a passphrase"))?;

    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but it builds with a C compiler alone")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let verifier = match client_ca.first() {
        None => WebPkiClientVerifier::no_client_auth(),
        Some(text) => {
            let mut roots = RootCertStore::empty();
            for certificate in certificates(CLIENT_CA, text)? {
                roots
                    .add(certificate)
                    .map_err(|error| format!("{CLIENT_CA} holds an unusable certificate: {error}"))?;
            }
            // The gate asks for the certificate, page by page, so that health checks need none.
            let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone());
            verifier.allow_unauthenticated().build().map_err(|error| format!("{CLIENT_CA}: {error}"))?
        }
    };
    let mut config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_client_cert_verifier(verifier).with_single_cert(chain, key))
        .map_err(|error| match error {
            rustls::Error::InconsistentKeys(_) => {
                format!("{KEY} is not the key of the first certificate in {CERT}; give a pair, the server's own first")
            }
            _ => format!("cannot use {CERT} with {KEY}: {error}; use an X.509 v3 certificate with an RSA (2048 bits or more), P-256, P-384 or Ed25519 key"),
        })?;
    config.alpn_protocols = vec![b"http/1.1".to_vec(), b"http/1.0".to_vec()];
    Ok(config)
}

fn certificates(flag: &str, text: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    let parsed: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(text.as_bytes()).collect();
    let certificates = parsed.ok().filter(|certificates| !certificates.is_empty());
    certificates.ok_or_else(|| format!("{flag} holds no certificate, or a damaged one; give it in PEM"))
}
