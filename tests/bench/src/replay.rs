//! Members that repeat what real ones said, since no machine runs thousands of JVMs.

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use zk_lab::{Ensemble, Subnet};

type Replies = BTreeMap<&'static [u8], Arc<[u8]>>;

#[derive(Clone)]
pub struct Recording {
    /// The first three bytes of the members' addresses.
    prefix: String,
    members: BTreeMap<u32, Replies>,
    pub follower: u32,
}

/// It stops when it is dropped.
pub struct Replay {
    pub subnet: Arc<Subnet>,
    _listeners: JoinSet<()>,
}

impl Recording {
    pub async fn of(ensemble: &Ensemble, size: u32) -> Self {
        let mut members = BTreeMap::<_, Replies>::new();
        for (id, word) in (1..=size).flat_map(|id| ["ruok", "mntr", "conf", "srvr"].map(|word| (id, word))) {
            let reply = ensemble.word(id, word).await.expect("a healthy member answers");
            members.entry(id).or_default().insert(word.as_bytes(), reply.as_bytes().into());
        }
        Self { prefix: prefix(&ensemble.ip(1)), members, follower: ensemble.leader().await % size + 1 }
    }

    /// The same, with these bytes after each reply to `mntr`.
    pub fn with_figures(&self, figures: &[u8]) -> Self {
        let mut recording = self.clone();
        for replies in recording.members.values_mut() {
            replies.entry(b"mntr").and_modify(|mntr| *mntr = [mntr, figures].concat().into());
        }
        recording
    }

    /// The same members, none of which ever answers.
    pub fn all_frozen(&self) -> Self {
        Self { members: self.members.keys().map(|&id| (id, Replies::new())).collect(), ..self.clone() }
    }

    pub fn size(&self) -> u32 {
        self.members.len() as u32
    }

    /// On addresses of its own. `rename` edits the reply to `conf`, and the `frozen` member never answers.
    pub async fn replay(&self, frozen: Option<u32>, rename: impl Fn(String) -> String) -> Replay {
        let (subnet, mut listeners) = (Arc::new(Subnet::claim()), JoinSet::new());
        let own = prefix(&subnet.ip(1).to_string());
        for (&id, replies) in &self.members {
            let mut replies = if frozen == Some(id) { Replies::new() } else { replies.clone() };
            let edit = |conf: &[u8]| rename(String::from_utf8_lossy(conf).replace(&self.prefix, &own));
            replies.entry(b"conf").and_modify(|conf| *conf = edit(conf).as_bytes().into());
            let listener = TcpListener::bind((subnet.ip(id), 2181)).await.expect("cannot listen on loopback");
            let (replies, subnet) = (Arc::new(replies), subnet.clone());
            listeners.spawn(async move {
                // An aborted task ends a little later, and nobody may claim its address before that.
                let (_claim, listener) = (subnet, listener);
                while let Ok((stream, _)) = listener.accept().await {
                    tokio::spawn(answer(stream, replies.clone()));
                }
            });
        }
        Replay { subnet, _listeners: listeners }
    }
}

fn prefix(ip: &str) -> String {
    ip.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned()
}

async fn answer(mut stream: TcpStream, replies: Arc<Replies>) -> std::io::Result<()> {
    let mut word = [0; 4];
    stream.read_exact(&mut word).await?;
    match replies.get(&word[..]) {
        Some(reply) => stream.write_all(reply).await,
        // Until the client gives up.
        None => stream.read_u8().await.map(drop),
    }
}
