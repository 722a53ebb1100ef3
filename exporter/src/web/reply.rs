//! Builds responses.

use std::io::{self, Write};
use std::time::Duration;

use flate2::Compression;
use flate2::write::GzEncoder;
use futures::stream;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::StatusCode;
use hyper::body::{Bytes, Frame};
use hyper::header::{
    CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, HeaderName, HeaderValue, RETRY_AFTER, VARY, X_CONTENT_TYPE_OPTIONS,
};
use tokio::task::yield_now;
use tokio::time::Instant;

use crate::metrics::{Encoder, PART_BYTES};
use crate::process::abridge;
use crate::process::budget::Budget;

/// Of series that are being gathered, and of what clients have not read yet. One ensemble's series fit the allowance,
/// and so does their compressed text.
pub(crate) static RESPONSES: Budget = Budget::new(128 << 10, 64 << 20);

/// A part that is being sent, the next one, and the compressor.
const STREAM_BYTES: usize = 4 * PART_BYTES;

/// A refusal may quote the request.
pub(super) const MAX_REFUSAL_BYTES: usize = 1 << 10;

type Body = UnsyncBoxBody<Bytes, io::Error>;
pub(super) type Response = hyper::Response<Body>;

pub(super) fn plain(status: StatusCode, message: &str) -> Response {
    let mut response = ok("text/plain; charset=utf-8", abridge(format!("{message}\n"), MAX_REFUSAL_BYTES));
    *response.status_mut() = status;
    response
}

pub(super) fn busy() -> Response {
    let message = format!(
        "too many large responses are under way, or this one is over the {} MiB that they share; try again, ask for \
         one ensemble with ?ensemble=NAME, or export fewer metrics",
        RESPONSES.mebibytes()
    );
    with(plain(StatusCode::SERVICE_UNAVAILABLE, &message), RETRY_AFTER, "5")
}

pub(super) fn ok(content_type: &'static str, body: impl Into<Bytes>) -> Response {
    respond(content_type, Full::new(body.into()).map_err(|never| match never {}).boxed_unsync())
}

/// A page that may be large.
pub(super) fn whole(content_type: &'static str, text: String, gzip: bool) -> io::Result<Response> {
    let mut bytes = text.into_bytes();
    if gzip {
        let mut compressor = compressor();
        compressor.write_all(&bytes)?;
        bytes = compressor.finish()?;
    }
    let mut claim = RESPONSES.claim(0);
    Ok(if claim.grow_to(bytes.len()) { negotiated(ok(content_type, claim.attach(bytes)), gzip) } else { busy() })
}

/// Long metrics are encoded as the client reads them, for which it has `patience`.
pub(super) fn metrics(
    content_type: &'static str,
    mut encoder: Encoder,
    gzip: bool,
    patience: Duration,
) -> io::Result<Response> {
    let first = encoder.next().unwrap_or_default();
    if encoder.has_ended() {
        return whole(content_type, first, gzip);
    }
    let mut claim = RESPONSES.claim(0);
    if !claim.grow_to(STREAM_BYTES) {
        return Ok(busy());
    }
    let deadline = Instant::now() + patience;
    let state = ([first].into_iter().chain(encoder), gzip.then(compressor), claim);
    let frames = stream::try_unfold(state, move |(mut parts, mut compressor, claim)| async move {
        if Instant::now() > deadline {
            return Err(io::ErrorKind::TimedOut.into());
        }
        // A fast client would otherwise keep this thread from the probes.
        yield_now().await;
        let bytes = match (parts.next(), &mut compressor) {
            (Some(part), None) => part.into_bytes(),
            (Some(part), Some(gzip)) => gzip.write_all(part.as_bytes()).map(|()| std::mem::take(gzip.get_mut()))?,
            (None, _) => match compressor.take() {
                Some(gzip) => gzip.finish()?,
                None => return Ok(None),
            },
        };
        Ok(Some((Frame::data(bytes.into()), (parts, compressor, claim))))
    });
    Ok(negotiated(respond(content_type, StreamBody::new(frames).boxed_unsync()), gzip))
}

pub(super) fn with(mut response: Response, name: HeaderName, value: &'static str) -> Response {
    response.headers_mut().append(name, HeaderValue::from_static(value));
    response
}

fn respond(content_type: &'static str, body: Body) -> Response {
    [(CONTENT_TYPE, content_type), (CACHE_CONTROL, "no-store"), (X_CONTENT_TYPE_OPTIONS, "nosniff")]
        .into_iter()
        .fold(Response::new(body), |response, (name, value)| with(response, name, value))
}

fn negotiated(response: Response, gzip: bool) -> Response {
    let response = with(response, VARY, "Accept, Accept-Encoding");
    if gzip { with(response, CONTENT_ENCODING, "gzip") } else { response }
}

fn compressor() -> GzEncoder<Vec<u8>> {
    GzEncoder::new(Vec::new(), Compression::fast())
}
