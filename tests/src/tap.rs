//! A proxy before an ensemble's client ports, which can stop a session at a request of the test's choosing.

use std::io;
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::Ensemble;
use crate::wait::PATIENCE;

/// A member's tap is at this many addresses above the member.
const OFFSET: u32 = 100;

/// The requests of ZooKeeper's protocol that a step consists of.
#[derive(Clone, Copy, Debug)]
pub enum Request {
    Lock,
    SetData,
    Reconfig,
    Close,
}

impl Request {
    fn is(self, frame: &[u8]) -> bool {
        let opcode = frame.get(8..12).and_then(|bytes| bytes.try_into().ok()).map(i32::from_be_bytes);
        match self {
            Self::Lock => matches!(opcode, Some(1 | 15)) && frame.windows(5).any(|part| part == b"/lock"),
            Self::SetData => opcode == Some(5),
            Self::Reconfig => opcode == Some(16),
            Self::Close => opcode == Some(-11),
        }
    }
}

/// A request that has left the client and has not reached the server. Dropping it cuts the connection.
pub struct Held {
    frame: Vec<u8>,
    server: tokio::net::tcp::OwnedWriteHalf,
}

impl Held {
    /// Passes it on, if the server still listens. Its reply never reaches the client.
    pub async fn deliver(mut self) {
        _ = self.server.write_all(&self.frame).await;
        // Closing at once could make the server drop the request unread.
        self.server.forget();
    }
}

struct Trap {
    request: Request,
    skip: usize,
    sprung: oneshot::Sender<Held>,
}

impl Trap {
    fn springs_at(&mut self, frame: &[u8]) -> bool {
        self.request.is(frame) && self.skip.checked_sub(1).inspect(|left| self.skip = *left).is_none()
    }
}

type Traps = Arc<Mutex<Option<Trap>>>;

pub struct Tap {
    ips: Vec<String>,
    trap: Traps,
    _listeners: JoinSet<()>,
}

impl Tap {
    /// Taps members 1 to `members`.
    pub async fn open(ensemble: &Ensemble, members: u32) -> Self {
        let (trap, mut listeners) = (Traps::default(), JoinSet::new());
        let ips: Vec<_> = (1..=members).map(|id| ensemble.ip(OFFSET + id)).collect();
        for (id, ip) in (1..).zip(&ips) {
            let listener = TcpListener::bind(format!("{ip}:2181")).await.expect("cannot listen for the tap");
            let (member, trap) = (ensemble.address(id), trap.clone());
            listeners.spawn(async move {
                while let Ok((client, _)) = listener.accept().await {
                    tokio::spawn(relay(client, member.clone(), trap.clone()));
                }
            });
        }
        Self { ips, trap, _listeners: listeners }
    }

    /// The addresses to declare in place of the members' own, joined by commas.
    pub fn addresses(&self) -> String {
        self.ips.join(",")
    }

    /// Sets a trap for the request of this kind that follows `skip` others. The future waits for it to spring.
    pub fn hold(&self, request: Request, skip: usize) -> impl Future<Output = Held> + use<> {
        let (sprung, held) = oneshot::channel();
        *self.trap.lock().expect("a relay has panicked") = Some(Trap { request, skip, sprung });
        async move {
            let held = timeout(PATIENCE, held).await.ok().and_then(Result::ok);
            held.unwrap_or_else(|| panic!("no {request:?} request came after {skip} others"))
        }
    }
}

async fn relay(mut client: TcpStream, member: String, trap: Traps) -> io::Result<()> {
    let mut server = TcpStream::connect(member).await?;
    let mut length = client.read_u32().await?;
    // A session starts with a small length, and a four-letter word with a letter.
    if length >> 24 != 0 {
        server.write_u32(length).await?;
        return tokio::io::copy_bidirectional(&mut client, &mut server).await.map(drop);
    }
    let ((mut from_client, mut to_client), (mut from_server, mut to_server)) = (client.split(), server.into_split());
    let requests = async {
        loop {
            let mut frame = length.to_be_bytes().to_vec();
            (&mut from_client).take(length.into()).read_to_end(&mut frame).await?;
            if let Some(sprung) = spring(&trap, &frame) {
                return Ok::<_, io::Error>((sprung, Held { frame, server: to_server }));
            }
            to_server.write_all(&frame).await?;
            length = from_client.read_u32().await?;
        }
    };
    let (sprung, held) = tokio::select! {
        caught = requests => caught?,
        ended = tokio::io::copy(&mut from_server, &mut to_client) => return ended.map(drop),
    };
    _ = sprung.send(held);
    // The client hears nothing more until the server ends the connection.
    tokio::io::copy(&mut from_server, &mut tokio::io::sink()).await.map(drop)
}

fn spring(trap: &Traps, frame: &[u8]) -> Option<oneshot::Sender<Held>> {
    let mut trap = trap.lock().ok()?;
    let sprung = trap.take_if(|trap| trap.springs_at(frame));
    sprung.map(|trap| trap.sprung)
}
