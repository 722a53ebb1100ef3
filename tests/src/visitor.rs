//! An HTTP client that shows the headers and the raw body, and can stop halfway.

use std::io;
use std::net::SocketAddr;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::wait::PATIENCE;
use crate::{Authority, Identity, Program, exposition};

trait Stream: AsyncRead + AsyncWrite + Unpin {}
impl<T: AsyncRead + AsyncWrite + Unpin> Stream for T {}

/// One connection to a program. Dropping it hangs up.
pub struct Visitor(Box<dyn Stream>);

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    /// The status line and the headers.
    pub head: String,
    pub body: Vec<u8>,
}

impl Visitor {
    /// The name that a listener's certificate must have.
    pub const HOST: &str = "exporter.test";

    pub async fn plain(program: &Program) -> Self {
        Self(Box::new(TcpStream::connect(program.address()).await.expect("cannot connect")))
    }

    pub async fn tls(program: &Program, trusted: &Authority, identity: Option<&Identity>) -> io::Result<Self> {
        Self::tls_at(program.address(), trusted, identity).await
    }

    pub async fn tls_at(address: SocketAddr, trusted: &Authority, identity: Option<&Identity>) -> io::Result<Self> {
        let name = Self::HOST.try_into().expect("the name is valid");
        let stream = TcpStream::connect(address).await?;
        Ok(Self(Box::new(timeout(PATIENCE, trusted.connector(identity).connect(name, stream)).await??)))
    }

    pub async fn write(&mut self, text: &str) -> io::Result<()> {
        self.0.write_all(text.as_bytes()).await?;
        self.0.flush().await
    }

    /// Sends a request, and does not wait for the reply.
    pub async fn ask(&mut self, path: &str, headers: &[(&str, &str)]) -> io::Result<()> {
        let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        self.write(&format!("GET {path} HTTP/1.1\r\nHost: {}\r\n{headers}\r\n", Self::HOST)).await
    }

    /// A reply without its body, which is left unread.
    pub async fn head(&mut self) -> io::Result<Reply> {
        timeout(PATIENCE, async {
            let mut head = String::new();
            while !head.ends_with("\r\n\r\n") {
                head.push(self.0.read_u8().await?.into());
            }
            let status = head.split(' ').nth(1).and_then(|code| code.parse().ok()).expect("not an HTTP reply");
            Ok(Reply { status, head, body: Vec::new() })
        })
        .await?
    }

    pub async fn reply(&mut self) -> io::Result<Reply> {
        let mut reply = self.head().await?;
        timeout(PATIENCE, async {
            match reply.header("content-length").and_then(|length| length.parse().ok()) {
                Some(length) => {
                    reply.body.resize(length, 0);
                    self.0.read_exact(&mut reply.body).await?
                }
                None if reply.header("transfer-encoding").is_some() => self.read_chunks(&mut reply.body).await?,
                None => self.0.read_to_end(&mut reply.body).await?,
            };
            Ok(reply)
        })
        .await?
    }

    async fn read_chunks(&mut self, body: &mut Vec<u8>) -> io::Result<usize> {
        loop {
            let mut line = String::new();
            while !line.ends_with("\r\n") {
                line.push(self.0.read_u8().await?.into());
            }
            let (start, length) = (body.len(), usize::from_str_radix(line.trim(), 16).expect("not a chunk"));
            body.resize(start + length, 0);
            self.0.read_exact(&mut body[start..]).await?;
            self.0.read_u16().await?;
            if length == 0 {
                return Ok(start);
            }
        }
    }

    pub async fn get(&mut self, path: &str, headers: &[(&str, &str)]) -> io::Result<Reply> {
        self.ask(path, headers).await?;
        self.reply().await
    }

    /// Waits until the program closes the connection.
    pub async fn await_close(&mut self) {
        let closed = timeout(PATIENCE, self.0.read_to_end(&mut Vec::new())).await.is_ok();
        assert!(closed, "the connection is still open after {PATIENCE:?}");
    }
}

impl Reply {
    /// `name` is in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.body).expect("the body is not text")
    }

    /// The sum over the series that have these labels, or `None` if there is no such series.
    pub fn metric(&self, name: &str, labels: &[(&str, &str)]) -> Option<f64> {
        exposition::sum(self.text(), name, labels)
    }
}
