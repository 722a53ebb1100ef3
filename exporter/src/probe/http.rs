//! One GET to an AdminServer.

use http_body_util::Empty;
use hyper::body::Bytes;
use hyper::client::conn::http1;
use hyper::header::{CONNECTION, HOST};
use hyper_util::rt::TokioIo;

use super::size::{self, REPLIES};
use super::wire::{self, Stream};
use super::{ProbeError, Reason};
use crate::process::budget::BodyError;

/// The status and the body. No redirect is followed, so a server cannot name another target.
pub(super) async fn get(
    stream: Box<dyn Stream>,
    authority: &str,
    path: &str,
    limit: usize,
) -> Result<(u16, Bytes), ProbeError> {
    let failed = |error: &(dyn std::error::Error + 'static)| match wire::tls_cause(error) {
        Some(tls) => tls,
        None => ProbeError::new(Reason::Malformed, format!("no HTTP reply from the AdminServer ({error})")),
    };
    let request = hyper::Request::get(path).header(HOST, authority).header(CONNECTION, "close");
    let request = request.body(Empty::<Bytes>::new()).map_err(|error| failed(&error))?;
    let (mut sender, connection) = http1::handshake(TokioIo::new(stream)).await.map_err(|error| failed(&error))?;
    let exchange = async {
        let response = sender.send_request(request).await.map_err(|error| failed(&error))?;
        let status = response.status().as_u16();
        match REPLIES.read(response.into_body(), limit).await {
            Ok(body) => Ok((status, body)),
            Err(BodyError::OverLimit) => Err(size::over_limit(limit, "bytes")),
            Err(BodyError::OverBudget) => Err(size::over_budget()),
            Err(BodyError::Broken(error)) => Err(failed(&*error)),
        }
    };
    // The connection is driven here and not in a task, so that nothing outlives the deadline.
    let drive = async {
        _ = connection.await;
        std::future::pending().await
    };
    tokio::select! {
        reply = exchange => reply,
        never = drive => never,
    }
}
