//! The webhook's certificate: from files, or of the replica's own making.
//!
//! Each replica signs its own, and adds it to the `caBundle` before it serves it. So no key leaves a process, and no
//! Secret is needed.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, PostParams};
use kube::{Api, Client};
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};
use zk_exporter::process::{Failure, text_file};

use crate::layers::k8s::api::{CALL_TIMEOUT, bounded};

/// How often the files or the `caBundle` are read.
const POLL: Duration = Duration::from_secs(5);
/// How long the API servers get to see a new `caBundle`, before its certificate is served.
const PROPAGATION: Duration = Duration::from_secs(1);
/// The API server's clock may be behind ours.
const BACKDATING: Duration = Duration::from_secs(3600);
/// Replicas that keep restarting must not make the object grow for ever.
const MAX_BUNDLED: usize = 64;
const MAX_FILE_BYTES: usize = 1 << 20;

pub enum CertificateSource {
    Files { certificate: PathBuf, key: PathBuf },
    SelfSigned { configuration: String, lifetime: Duration },
}

pub struct Certificate(watch::Receiver<Option<Arc<ServerConfig>>>);

impl Certificate {
    /// Unusable files are an error. The API server may only be away, and the controller has other work meanwhile.
    pub async fn start(client: Client, source: CertificateSource) -> Result<Self, Failure> {
        let (sender, receiver) = watch::channel(None);
        let mut renewal = Renewal { client, source, served: None, sender };
        let mut last = renewal.renew().await;
        if let (Err(problem), CertificateSource::Files { .. }) = (&last, &renewal.source) {
            return Err(Failure::Usage(problem.clone()));
        }
        tokio::spawn(async move {
            let mut logged = Ok(());
            loop {
                if let (Err(problem), true) = (&last, last != logged) {
                    tracing::warn!("cannot renew the webhook's certificate, and will try again: {problem}");
                }
                sleep(POLL).await;
                logged = std::mem::replace(&mut last, renewal.renew().await);
            }
        });
        Ok(Self(receiver))
    }

    pub fn current(&self) -> Option<Arc<ServerConfig>> {
        self.0.borrow().clone()
    }
}

#[derive(Clone)]
struct Pair {
    certificate: String,
    key: String,
    names: Vec<String>,
    renew_at: Instant,
}

struct Renewal {
    client: Client,
    source: CertificateSource,
    served: Option<Pair>,
    sender: watch::Sender<Option<Arc<ServerConfig>>>,
}

impl Renewal {
    async fn renew(&mut self) -> Result<(), String> {
        let (certificate, key) = match &self.source {
            CertificateSource::Files { certificate, key } => {
                let read = |flag: &str, path| {
                    let text = text_file::read(path, MAX_FILE_BYTES).and_then(|bytes| text_file::decode(&bytes));
                    text.map_err(|problem| format!("cannot read --guard.tls-{flag}-file: {problem}"))
                };
                (read("cert", certificate)?, read("key", key)?)
            }
            CertificateSource::SelfSigned { configuration, lifetime } => {
                let published = self.publish(configuration, *lifetime).await;
                let pair = published.map_err(|why| format!("ValidatingWebhookConfiguration {configuration}: {why}"))?;
                let Pair { certificate, key, .. } = self.served.insert(pair).clone();
                (certificate, key)
            }
        };
        self.sender.send_replace(Some(Arc::new(server_config(&certificate, &key)?)));
        Ok(())
    }

    /// Gives the pair to serve, once the `caBundle` has it.
    async fn publish(&self, name: &str, lifetime: Duration) -> Result<Pair, String> {
        let kind = GroupVersionKind::gvk("admissionregistration.k8s.io", "v1", "ValidatingWebhookConfiguration");
        let api = Api::<DynamicObject>::all_with(self.client.clone(), &ApiResource::from_gvk(&kind));
        // Replicas start together, and each conflict means that another has got through.
        for _ in 0..MAX_BUNDLED {
            let stored = bounded(CALL_TIMEOUT, api.get(name)).await.map_err(|error| error.to_string())?;
            let mut object = stored.clone();
            let webhooks = object.data["webhooks"].as_array_mut().ok_or("it has no webhooks")?;
            let names: Vec<_> = webhooks.iter().filter_map(|it| server_name(&it["clientConfig"])).collect();
            let pair = match self.served.clone().filter(|it| it.names == names && Instant::now() < it.renew_at) {
                Some(pair) => pair,
                None => self_signed(names, lifetime).map_err(|error| format!("cannot make a certificate: {error}"))?,
            };
            for webhook in webhooks {
                let bundle = &mut webhook["clientConfig"]["caBundle"];
                *bundle =
                    with_certificate(bundle.as_str().unwrap_or_default(), &pair.certificate, Timestamp::now()).into();
            }
            if object.data == stored.data {
                return Ok(pair);
            }
            match bounded(CALL_TIMEOUT, api.replace(name, &PostParams::default(), &object)).await {
                Err(error) if error.is_conflict() => continue,
                written => written.map_err(|error| error.to_string())?,
            };
            sleep(PROPAGATION).await;
            return Ok(pair);
        }
        Err("someone else keeps changing it".to_owned())
    }
}

fn server_name(config: &Value) -> Option<String> {
    match config["service"]["name"].as_str().zip(config["service"]["namespace"].as_str()) {
        Some((name, namespace)) => Some(format!("{name}.{namespace}.svc")),
        None => Some(config["url"].as_str()?.parse::<hyper::Uri>().ok()?.host()?.trim_matches(['[', ']']).to_owned()),
    }
}

fn self_signed(names: Vec<String>, lifetime: Duration) -> Result<Pair, rcgen::Error> {
    let (key, mut params) = (rcgen::KeyPair::generate()?, rcgen::CertificateParams::new(names.clone())?);
    let now = rcgen::date_time_ymd(1970, 1, 1) + Timestamp::now().as_duration().unsigned_abs();
    (params.not_before, params.not_after) = (now - BACKDATING, now + lifetime);
    params.distinguished_name.push(rcgen::DnType::CommonName, "zk-autopilot");
    let certificate = params.self_signed(&key)?.pem();
    Ok(Pair { certificate, key: key.serialize_pem(), names, renew_at: Instant::now() + lifetime / 3 })
}

/// `bundle` is PEM in base64. One that lacks the certificate gets it, and loses those that have expired.
fn with_certificate(bundle: &str, certificate: &str, now: Timestamp) -> String {
    const END: &str = "-----END CERTIFICATE-----\n";
    let text = String::from_utf8(BASE64_STANDARD.decode(bundle).unwrap_or_default()).unwrap_or_default();
    if text.contains(certificate) {
        return bundle.to_owned();
    }
    let is_valid = |pem: &&str| {
        let der = CertificateDer::from_pem_slice(pem.as_bytes()).ok();
        let end = der.and_then(|der| Some(x509_parser::parse_x509_certificate(&der).ok()?.1.validity().not_after));
        end.is_some_and(|end| end.timestamp() >= now.as_second())
    };
    let all: Vec<_> = text.split_inclusive(END).filter(is_valid).chain([certificate]).collect();
    BASE64_STANDARD.encode(all[all.len().saturating_sub(MAX_BUNDLED)..].concat())
}

/// No error quotes a file, since the key may be in either.
fn server_config(certificate: &str, key: &str) -> Result<ServerConfig, String> {
    let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(certificate.as_bytes()).collect();
    let chain = chain.ok().filter(|it| !it.is_empty()).ok_or("--guard.tls-cert-file holds no certificate in PEM")?;
    let key = PrivateKeyDer::from_pem_slice(key.as_bytes())
        .map_err(|_| "--guard.tls-key-file holds no private key; give one in PEM, without a passphrase")?;
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but it builds with a C compiler alone")]
    let builder = ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let config = builder.with_safe_default_protocol_versions();
    let config = config.and_then(|config| config.with_no_client_auth().with_single_cert(chain, key));
    config.map_err(|error| format!("cannot use --guard.tls-cert-file with --guard.tls-key-file: {error}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bundle_keeps_the_other_replicas_certificates_until_they_expire_and_stays_small() {
        let make = |hours| self_signed(vec!["a.b.svc".into()], Duration::from_hours(hours)).unwrap().certificate;
        let text = |bundle: &str| String::from_utf8(BASE64_STANDARD.decode(bundle).unwrap()).unwrap();
        let (short, long, own, now) = (make(1), make(3), make(3), Timestamp::now());
        let both = with_certificate(&with_certificate("not base64", &short, now), &long, now);
        assert_eq!(text(&both), format!("{short}{long}"));
        assert_eq!(with_certificate(&both, &short, now), both);
        assert_eq!(text(&with_certificate(&both, &own, now + Duration::from_hours(2))), format!("{long}{own}"));

        let full = (0..70).fold(both, |bundle, _| with_certificate(&bundle, &make(1), now));
        assert_eq!(text(&full).matches("BEGIN").count(), MAX_BUNDLED);
    }
}
