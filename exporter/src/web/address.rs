//! Where to listen.

use std::io::ErrorKind;
use std::str::FromStr;

use tokio::net::TcpListener;

use crate::discover::Host;
use crate::process::Failure;

/// `HOST:PORT`, or `:PORT` for every interface.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ListenAddress {
    host: Option<Host>,
    port: u16,
}

impl FromStr for ListenAddress {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let hint = "write HOST:PORT, or :PORT for every interface";
        let (host, port) = text.rsplit_once(':').ok_or(hint)?;
        let host =
            (!host.is_empty()).then(|| host.parse()).transpose().map_err(|problem| format!("{problem}; {hint}"))?;
        Ok(Self { host, port: port.parse().map_err(|_| format!("{port:?} is not a port; {hint}"))? })
    }
}

impl ListenAddress {
    /// `flag` is the one that gave it.
    pub async fn bind(&self, flag: &str) -> Result<TcpListener, Failure> {
        let port = self.port;
        let bound = match &self.host {
            Some(host) => TcpListener::bind(format!("{host}:{port}")).await,
            None => match TcpListener::bind(("::", port)).await {
                Err(error) if error.kind() != ErrorKind::AddrInUse => TcpListener::bind(("0.0.0.0", port)).await,
                bound => bound,
            },
        };
        bound.map_err(|error| {
            let host = self.host.as_ref().map(Host::to_string).unwrap_or_default();
            Failure::Runtime(format!("cannot listen on {host}:{port}: {error}; choose another {flag}"))
        })
    }
}
