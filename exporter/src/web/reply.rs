//! Builds responses.

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use http_body_util::Full;
use hyper::StatusCode;
use hyper::body::Bytes;
use hyper::header::{CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, HeaderName, HeaderValue, X_CONTENT_TYPE_OPTIONS};

pub(super) type Response = hyper::Response<Full<Bytes>>;

pub(super) fn plain(status: StatusCode, message: &str) -> Response {
    let mut response = ok("text/plain; charset=utf-8", format!("{message}\n"));
    *response.status_mut() = status;
    response
}

pub(super) fn ok(content_type: &'static str, body: impl Into<Bytes>) -> Response {
    let response = Response::new(Full::new(body.into()));
    [(CONTENT_TYPE, content_type), (CACHE_CONTROL, "no-store"), (X_CONTENT_TYPE_OPTIONS, "nosniff")]
        .into_iter()
        .fold(response, |response, (name, value)| with(response, name, value))
}

pub(super) fn gzipped(content_type: &'static str, body: &str) -> io::Result<Response> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(body.as_bytes())?;
    Ok(with(ok(content_type, encoder.finish()?), CONTENT_ENCODING, "gzip"))
}

pub(super) fn with(mut response: Response, name: HeaderName, value: &'static str) -> Response {
    response.headers_mut().append(name, HeaderValue::from_static(value));
    response
}
