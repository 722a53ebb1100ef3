//! Clients that outlive their server, and count what became of them.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use futures::future::join_all;
use tokio::io::{self, AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep, timeout};

/// How long a slow client stalls.
pub const STALL: Duration = Duration::from_secs(3);
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Answer {
    /// The status, or why there is none.
    pub status: String,
    pub body: String,
    pub took: Duration,
}

pub fn get(path: &str) -> String {
    format!("GET {path} HTTP/1.0\r\n\r\n")
}

/// Stalls before the last byte of the request if `is_slow_to_send`, and otherwise after the first bytes of the reply.
pub async fn slowly(address: SocketAddr, request: &[u8], is_slow_to_send: bool) -> Answer {
    let start = Instant::now();
    let exchange = async {
        let (mut stream, mut head) = (TcpStream::connect(address).await?, [0; 12]);
        let (mut reader, mut writer) = stream.split();
        let (most, last) = request.split_at(request.len() - usize::from(is_slow_to_send));
        let send = async {
            _ = writer.write_all(most).await;
            sleep(STALL).await;
            _ = writer.write_all(last).await;
        };
        let receive = async { reader.read_exact(&mut head).await.map(|_| start.elapsed()) };
        let took = tokio::join!(send, receive).1?;
        // A server that refuses a post does not read all of it, and so may reset the connection.
        let rest = io::copy(&mut stream, &mut io::sink()).await;
        rest.map(drop).or_else(|error| if is_slow_to_send { Ok(()) } else { Err(error) })?;
        Ok(Answer { status: String::from_utf8_lossy(&head[9..]).into_owned(), body: String::new(), took })
    };
    finish(start, exchange).await
}

pub async fn ask(address: SocketAddr, request: &str) -> Answer {
    match TcpStream::connect(address).await {
        Ok(stream) => ask_on(stream, request).await,
        Err(error) => finish(Instant::now(), async { Err(error) }).await,
    }
}

pub async fn ask_on(mut stream: TcpStream, request: &str) -> Answer {
    let start = Instant::now();
    let exchange = async {
        let mut body = String::new();
        stream.write_all(request.as_bytes()).await?;
        stream.read_to_string(&mut body).await?;
        let status = body.get(9..12).ok_or(io::ErrorKind::UnexpectedEof)?.to_owned();
        Ok(Answer { status, body, took: start.elapsed() })
    };
    finish(start, exchange).await
}

async fn finish(start: Instant, exchange: impl Future<Output = io::Result<Answer>>) -> Answer {
    let answer = timeout(PATIENCE, exchange).await.unwrap_or_else(|late| Err(late.into()));
    answer.unwrap_or_else(|error| Answer {
        status: error.kind().to_string(),
        body: String::new(),
        took: start.elapsed(),
    })
}

/// `37 x 200 within 1.2 s, 363 x 503 within 5.0 s`
pub async fn tally(clients: impl Iterator<Item = impl Future<Output = Answer>>) -> String {
    let mut groups = BTreeMap::<_, (usize, Duration)>::new();
    for Answer { status, took, .. } in join_all(clients).await {
        let (count, longest) = groups.entry(status).or_default();
        (*count, *longest) = (*count + 1, took.max(*longest));
    }
    let group = |(status, (count, longest)): (_, (_, Duration))| format!("{count} x {status} within {longest:.1?}");
    groups.into_iter().map(group).collect::<Vec<_>>().join(", ")
}

impl Answer {
    /// How many series of that name have that value.
    pub fn count(&self, name: &str, value: u8) -> usize {
        let end = format!("}} {value}");
        self.body.lines().filter(|line| line.starts_with(name) && line.ends_with(&end)).count()
    }

    pub fn summary(&self) -> String {
        format!("{} with {:.1} MiB in {:.1?}", self.status, self.body.len() as f64 / f64::from(1 << 20), self.took)
    }
}
