//! A standalone member played by the test, for what a real one cannot do on cue: answer late, and count its visitors.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinHandle;

use crate::eventually;

pub struct StandIn {
    address: SocketAddr,
    state: Arc<State>,
    task: JoinHandle<()>,
}

struct State {
    mntr: String,
    answering: watch::Sender<bool>,
    probes: AtomicUsize,
    waiting: AtomicUsize,
}

impl StandIn {
    pub async fn start() -> Self {
        Self::with_figures("").await
    }

    /// `lines` are added to its `mntr` reply.
    pub async fn with_figures(lines: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("cannot listen on loopback");
        let address = listener.local_addr().expect("a listener has an address");
        let state = Arc::new(State {
            mntr: format!("zk_version\t3.9.3-0\nzk_server_state\tstandalone\nzk_znode_count\t5\n{lines}"),
            answering: watch::Sender::new(true),
            probes: AtomicUsize::new(0),
            waiting: AtomicUsize::new(0),
        });
        let shared = state.clone();
        let task = tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(answer(stream, shared.clone()));
            }
        });
        Self { address, state, task }
    }

    pub fn address(&self) -> String {
        self.address.to_string()
    }

    /// It goes on accepting, and answers nothing until it thaws.
    pub fn freeze(&self) {
        self.state.answering.send_replace(false);
    }

    pub fn thaw(&self) {
        self.state.answering.send_replace(true);
    }

    /// How often it has been sent `mntr`.
    pub fn probes(&self) -> usize {
        self.state.probes.load(Ordering::SeqCst)
    }

    pub async fn await_probes(&self, count: usize) {
        eventually(&format!("{count} probes"), async || (self.probes() >= count).then_some(())).await;
    }

    /// How many connections are waiting for an answer.
    pub fn waiting(&self) -> usize {
        self.state.waiting.load(Ordering::SeqCst)
    }

    /// Waits until nobody is waiting for an answer.
    pub async fn await_idle(&self) {
        eventually("the probes to end", async || (self.waiting() == 0).then_some(())).await;
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn answer(mut stream: TcpStream, state: Arc<State>) -> std::io::Result<()> {
    let mut word = [0; 4];
    stream.read_exact(&mut word).await?;
    state.waiting.fetch_add(1, Ordering::SeqCst);
    state.probes.fetch_add(usize::from(&word == b"mntr"), Ordering::SeqCst);
    let mut answering = state.answering.subscribe();
    let is_awaited = tokio::select! {
        _ = answering.wait_for(|answering| *answering) => true,
        _ = stream.read_u8() => false,
    };
    state.waiting.fetch_sub(1, Ordering::SeqCst);
    let reply = match &word {
        _ if !is_awaited => "",
        b"ruok" => "imok",
        b"mntr" => &state.mntr,
        b"srvr" => "Zookeeper version: 3.9.3-0\nZxid: 0x1\nMode: standalone\nNode count: 5\n",
        b"conf" => "clientPort=2181\nserverId=0\n",
        _ => "",
    };
    stream.write_all(reply.as_bytes()).await
}
