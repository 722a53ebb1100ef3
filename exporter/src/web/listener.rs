//! Accepts connections until told to stop.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rustls::ServerConfig;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::connection::Server;
use super::gate::Gate;
use super::rotating::Rotating;
use super::route::MetricsPath;
use super::routes::Routes;
use super::{Site, WebFlags, tls};
use crate::process::Failure;
use crate::process::open_files::Share;

/// Connections over the limit that get a moment to hear why, or to check our health. Any more are just closed.
const SPARE_CONNECTIONS: usize = 64;
const SPARE_TIME: Duration = Duration::from_secs(2);

const WARNING_INTERVAL: Duration = Duration::from_secs(60);

pub struct Listener {
    socket: TcpListener,
    tls: Option<Rotating<ServerConfig>>,
    gate: Gate,
    telemetry_path: Option<MetricsPath>,
    max_connections: usize,
    client_timeout: Duration,
}

impl Listener {
    pub async fn bind<S: Site>(flags: &WebFlags<S>) -> Result<Self, Failure> {
        let (tls, gate) = (tls::watch(flags)?, Gate::new(flags)?);
        let socket = flags.listen.bind("--web.listen-address").await?;
        // The kernel would hold megabytes for each client that does not read, which count against a container's limit.
        #[cfg(target_os = "linux")]
        let _ = socket2::SockRef::from(&socket).set_tcp_notsent_lowat(64 << 10);
        if let Ok(address) = socket.local_addr() {
            tracing::info!(%address, tls = tls.is_some(), version = crate::VERSION, "listening");
        }
        let WebFlags { max_connections, client_timeout, .. } = *flags;
        Ok(Self { socket, tls, gate, telemetry_path: flags.telemetry_path.clone(), max_connections, client_timeout })
    }

    pub async fn serve<S: Site>(self, site: Arc<S>, shutdown: CancellationToken) {
        let Self { socket, tls, gate, telemetry_path, max_connections, client_timeout } = self;
        let server =
            Arc::new(Server { routes: Routes { site, gate, telemetry_path, client_timeout }, tls, client_timeout });
        // Clients must not take the sockets that probes need.
        let sockets = Share::Listener.sockets();
        let spare = SPARE_CONNECTIONS.min(sockets / 4);
        let (max_connections, limit) = match sockets - spare {
            most if most < max_connections => (most, "all that the limit on open files allows"),
            _ => (max_connections, "--web.max-connections"),
        };
        let (places, spare) = (Arc::new(Semaphore::new(max_connections)), Arc::new(Semaphore::new(spare)));
        let mut warned: Option<Instant> = None;
        while let Some(accepted) = shutdown.run_until_cancelled(socket.accept()).await {
            let stream = match accepted {
                Ok((stream, _)) => stream,
                Err(error) => {
                    // Most often the process is out of file descriptors, which trying again at once would not mend.
                    tracing::warn!(%error, "cannot accept a connection");
                    sleep(Duration::from_millis(100)).await;
                    continue;
                }
            };
            let server = server.clone();
            if let Ok(place) = places.clone().try_acquire_owned() {
                tokio::spawn(async move {
                    server.serve(stream, false).await;
                    drop(place);
                });
                continue;
            }
            if warned.is_none_or(|time| time.elapsed() > WARNING_INTERVAL) {
                tracing::warn!("refusing connections: {max_connections} are open, which is {limit}");
                warned = Some(Instant::now());
            }
            if let Ok(place) = spare.clone().try_acquire_owned() {
                tokio::spawn(async move {
                    _ = timeout(SPARE_TIME, server.serve(stream, true)).await;
                    drop(place);
                });
            }
        }
    }
}
