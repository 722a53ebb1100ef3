//! The webhook's listener: one request on each connection, with a bound on its size and its time.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use kube::Client;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use zk_exporter::process::budget::{BodyError, Budget};
use zk_exporter::process::open_files::Share;
use zk_exporter::process::{Failure, abridge};
use zk_exporter::web::ListenAddress;

use super::certificate::{Certificate, CertificateSource};
use super::review::Request;
use super::routing::Guards;

const MAX_CONNECTIONS: usize = 256;
/// An update has an object twice, and etcd stores none above 1.5 MiB.
const MAX_BODY_BYTES: usize = 4 << 20;
/// The review of an eviction, or of an ordinary pod or StatefulSet, fits the allowance.
static BODIES: Budget = Budget::new(128 << 10, 16 << 20);
/// Kubernetes has no longer name.
const MAX_NAME_BYTES: usize = 253;
const MAX_HEAD_BYTES: usize = 32 << 10;
/// For each of the handshake, the head and the body.
const CLIENT_TIME: Duration = Duration::from_secs(3);
const CONNECTION_TIME: Duration = Duration::from_secs(25);

pub struct Webhook {
    pub guards: Arc<Guards>,
    certificate: Certificate,
}

impl Webhook {
    /// Serves until the process ends. A certificate of its own has been offered to the API server when this returns.
    pub async fn start(
        client: &Client,
        address: &ListenAddress,
        source: CertificateSource,
    ) -> Result<Arc<Self>, Failure> {
        let socket = address.bind("--guard.listen-address").await?;
        let certificate = Certificate::start(client.clone(), source).await?;
        tracing::info!(address = socket.local_addr().ok().map(tracing::field::display), "the webhook is listening");
        let webhook = Arc::new(Self { guards: Arc::new(Guards::served()), certificate });
        tokio::spawn(webhook.clone().accept(socket));
        Ok(webhook)
    }

    async fn accept(self: Arc<Self>, socket: TcpListener) {
        let places = Arc::new(Semaphore::new(MAX_CONNECTIONS.min(Share::Webhook.sockets())));
        // Over the limit a connection waits its turn, since closing it would let its request through.
        while let Ok(place) = places.clone().acquire_owned().await {
            let Ok((stream, _)) = socket.accept().await else {
                sleep(Duration::from_millis(100)).await;
                continue;
            };
            let webhook = self.clone();
            tokio::spawn(async move {
                _ = timeout(CONNECTION_TIME, webhook.serve(stream)).await;
                drop(place);
            });
        }
    }

    /// A connection that is kept alive would still lead to this replica as it stops, and the request would be lost.
    async fn serve(&self, stream: TcpStream) -> Option<()> {
        _ = stream.set_nodelay(true);
        let handshake = TlsAcceptor::from(self.certificate.current()?).accept(stream);
        let stream = timeout(CLIENT_TIME, handshake).await.ok()?;
        let stream =
            stream.inspect_err(|error| tracing::debug!("a handshake with the webhook failed: {error}")).ok()?;
        let service = service_fn(|request| async { Ok::<_, Infallible>(self.respond(request).await) });
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(CLIENT_TIME).max_buf_size(MAX_HEAD_BYTES).keep_alive(false);
        http.serve_connection(TokioIo::new(stream), service).await.ok()
    }

    async fn respond(&self, request: hyper::Request<Incoming>) -> Response<Full<Bytes>> {
        let late = || (StatusCode::REQUEST_TIMEOUT, format!("the body did not arrive within {CLIENT_TIME:?}"));
        let (status, kind, body) = match timeout(CLIENT_TIME, read(request)).await.unwrap_or_else(|_| Err(late())) {
            Ok((request, _body)) => {
                let answer = Box::pin(self.guards.answer(&request)).await;
                (StatusCode::OK, "application/json", request.reply(&answer).to_string())
            }
            Err((status, message)) => (status, "text/plain; charset=utf-8", message + "\n"),
        };
        let mut response = Response::new(Full::from(body));
        *response.status_mut() = status;
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
        response
    }
}

/// The body comes along, since it stands for the request in the budget.
async fn read(request: hyper::Request<Incoming>) -> Result<(Request, Bytes), (StatusCode, String)> {
    if request.method() != Method::POST {
        return Err((StatusCode::METHOD_NOT_ALLOWED, "POST an AdmissionReview".to_owned()));
    }
    let body = BODIES.read(request.into_body(), MAX_BODY_BYTES).await.map_err(|error| match error {
        BodyError::OverLimit => {
            (StatusCode::PAYLOAD_TOO_LARGE, format!("the body is over the limit of {MAX_BODY_BYTES} bytes"))
        }
        BodyError::Broken(error) => (StatusCode::BAD_REQUEST, error.to_string()),
        _ => (StatusCode::SERVICE_UNAVAILABLE, "too many large reviews are being read; send it again".to_owned()),
    })?;
    match Request::parse(&body) {
        // The reply repeats the first, and may quote the others.
        Ok(request) if [&request.uid, &request.namespace, &request.name].iter().any(|it| it.len() > MAX_NAME_BYTES) => {
            Err((StatusCode::BAD_REQUEST, format!("the uid, namespace or name is over {MAX_NAME_BYTES} bytes")))
        }
        Ok(request) => Ok((request, body)),
        Err(problem) => Err((StatusCode::BAD_REQUEST, abridge(problem, 1 << 10))),
    }
}
