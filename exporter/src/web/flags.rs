//! The `--web.*` flags of both programs.

use std::marker::PhantomData;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::RangedU64ValueParser;

use super::address::ListenAddress;
use super::route::MetricsPath;
use super::{Site, variable};
use crate::process::duration;

// `--help` would show the values of variables, and people do put a secret where its path belongs.
#[derive(clap::Args)]
pub struct WebFlags<S: Site> {
    /// Where to serve /metrics and the status page.
    #[arg(long = "web.listen-address", env = variable::<S>("web.listen-address"), value_name = "ADDRESS")]
    #[arg(default_value = S::DEFAULT_ADDRESS)]
    pub(super) listen: ListenAddress,
    /// Another path that serves the metrics, beside /metrics.
    #[arg(long = "web.telemetry-path", env = variable::<S>("web.telemetry-path"), value_name = "PATH")]
    pub(super) telemetry_path: Option<MetricsPath>,
    /// Serve HTTPS with this PEM certificate chain.
    #[arg(long = "web.tls-cert-file", env = variable::<S>("web.tls-cert-file"), value_name = "FILE")]
    #[arg(requires = "web_key_file")]
    pub(super) web_cert_file: Option<PathBuf>,
    /// The certificate's PEM private key.
    #[arg(long = "web.tls-key-file", env = variable::<S>("web.tls-key-file"), value_name = "FILE")]
    #[arg(requires = "web_cert_file", hide_env_values = true)]
    pub(super) web_key_file: Option<PathBuf>,
    /// Require a client certificate from one of these PEM authorities, except on /healthz and /readyz.
    #[arg(long = "web.tls-client-ca-file", env = variable::<S>("web.tls-client-ca-file"), value_name = "FILE")]
    #[arg(requires = "web_cert_file")]
    pub(super) client_ca_file: Option<PathBuf>,
    /// Require basic authentication, except on /healthz and /readyz. The file has one user:password on each line.
    #[arg(long = "web.basic-auth-file", env = variable::<S>("web.basic-auth-file"), value_name = "FILE")]
    #[arg(hide_env_values = true)]
    pub(super) basic_auth_file: Option<PathBuf>,
    /// Require a bearer token, except on /healthz and /readyz. The file has one on each line.
    #[arg(long = "web.bearer-token-file", env = variable::<S>("web.bearer-token-file"), value_name = "FILE")]
    #[arg(hide_env_values = true)]
    pub(super) bearer_token_file: Option<PathBuf>,
    /// The most connections that are served at once.
    #[arg(long = "web.max-connections", env = variable::<S>("web.max-connections"), value_name = "N")]
    #[arg(default_value = "512", value_parser = RangedU64ValueParser::<usize>::new().range(1..=1_000_000))]
    pub(super) max_connections: usize,
    /// How long a client may take to send a request, or to read a reply.
    #[arg(long = "web.client-timeout", env = variable::<S>("web.client-timeout"), value_name = "DURATION")]
    #[arg(default_value = "20s", value_parser = duration::parse_positive)]
    pub(super) client_timeout: Duration,
    #[arg(skip)]
    site: PhantomData<S>,
}
