//! The flags of the controller's webhook.

use std::path::PathBuf;
use std::time::Duration;

use zk_exporter::process::{Failure, duration};
use zk_exporter::web::ListenAddress;

use super::flags::object_name;
use crate::layers::k8s::CertificateSource;

#[derive(clap::Args)]
#[command(next_help_heading = "The disruption guard")]
pub struct GuardFlags {
    /// Where to serve the admission webhook behind spec.disruptionGuard, such as :9143. [default: nowhere]
    #[arg(id = "guard.listen-address", long = "guard.listen-address", value_name = "ADDRESS")]
    #[arg(env = "ZK_AUTOPILOT_GUARD_LISTEN_ADDRESS")]
    listen: Option<ListenAddress>,
    /// Make a certificate, and keep it in the caBundle of this ValidatingWebhookConfiguration.
    #[arg(id = "guard.webhook", long = "guard.webhook", env = "ZK_AUTOPILOT_GUARD_WEBHOOK", value_name = "NAME")]
    #[arg(requires = "guard.listen-address", conflicts_with = "guard.tls-cert-file", value_parser = object_name)]
    configuration: Option<String>,
    /// How long that certificate lasts. It is renewed after a third of this.
    #[arg(id = "guard.certificate-lifetime", long = "guard.certificate-lifetime", value_name = "DURATION")]
    #[arg(env = "ZK_AUTOPILOT_GUARD_CERTIFICATE_LIFETIME", default_value = "168h", value_parser = lifetime)]
    lifetime: Duration,
    /// Serve this PEM certificate chain instead, such as cert-manager's. It is read again every few seconds.
    #[arg(id = "guard.tls-cert-file", long = "guard.tls-cert-file", value_name = "FILE")]
    #[arg(env = "ZK_AUTOPILOT_GUARD_TLS_CERT_FILE", requires_all = ["guard.listen-address", "guard.tls-key-file"])]
    certificate: Option<PathBuf>,
    /// That certificate's PEM private key.
    #[arg(id = "guard.tls-key-file", long = "guard.tls-key-file", value_name = "FILE")]
    #[arg(env = "ZK_AUTOPILOT_GUARD_TLS_KEY_FILE", requires = "guard.tls-cert-file", hide_env_values = true)]
    key: Option<PathBuf>,
}

fn lifetime(text: &str) -> Result<Duration, String> {
    let allowed = Duration::from_secs(15)..=Duration::from_hours(24 * 366);
    Some(duration::parse(text)?).filter(|it| allowed.contains(it)).ok_or_else(|| "write 15s to a year".to_owned())
}

impl GuardFlags {
    pub fn webhook(self) -> Result<Option<(ListenAddress, CertificateSource)>, Failure> {
        let Self { listen: Some(address), configuration, lifetime, certificate, key } = self else { return Ok(None) };
        let files = certificate.zip(key).map(|(certificate, key)| CertificateSource::Files { certificate, key });
        let own = configuration.map(|configuration| CertificateSource::SelfSigned { configuration, lifetime });
        let missing = "--guard.listen-address needs a certificate; give --guard.webhook or --guard.tls-cert-file";
        Ok(Some((address, files.or(own).ok_or_else(|| Failure::Usage(missing.to_owned()))?)))
    }
}
