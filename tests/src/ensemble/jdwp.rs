//! The few commands of the Java Debug Wire Protocol that it takes to hang a thread. The pods' `zk-tool` includes this
//! file, so it uses nothing else of the lab.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

const REPLY_TIME: Duration = Duration::from_secs(60);
const HANDSHAKE: &[u8; 14] = b"JDWP-Handshake";
const HEADER_LENGTH: usize = 11;
const IS_REPLY: u8 = 0x80;

/// A command set, and a command in it.
type Command = [u8; 2];
const ALL_THREADS: Command = [1, 4];
const METHODS: Command = [2, 5];
const NAME: Command = [11, 1];
const SUSPEND: Command = [11, 2];
const RESUME: Command = [11, 3];
const STATUS: Command = [11, 4];
const FRAMES: Command = [11, 6];

const STATUS_WAITING: [u8; 4] = 4_u32.to_be_bytes();
/// A thread that blocks in `accept` or `read` counts as running, so it is never caught waiting.
const TRIES_TO_CATCH_WAITING: u32 = 50;

/// Threads stay suspended for as long as this connection is open.
pub struct Debugger {
    pub stream: TcpStream,
    sent: u32,
}

impl Debugger {
    pub async fn attach(address: SocketAddr) -> io::Result<Self> {
        let mut stream = TcpStream::connect(address).await?;
        stream.write_all(HANDSHAKE).await?;
        let mut answer = [0; HANDSHAKE.len()];
        stream.read_exact(&mut answer).await?;
        if &answer != HANDSHAKE {
            return Err(io::Error::other(format!("not a debug agent: {answer:?}")));
        }
        Ok(Self { stream, sent: 0 })
    }

    /// Says how many threads it suspended.
    pub async fn suspend(&mut self, prefix: &str, method: Option<&str>) -> io::Result<usize> {
        let threads = self.demand(ALL_THREADS, &[]).await?;
        let (count, ids) = threads.split_first_chunk().ok_or_else(|| io::Error::other("no list of threads"))?;
        let mut suspended = 0;
        // The size of an id is the JVM's choice.
        for thread in ids.chunks(ids.len() / u32::from_be_bytes(*count) as usize) {
            // A thread that has ended since it was listed has no name. A name follows its length.
            if self.send(NAME, thread).await?.is_ok_and(|name| name[4..].starts_with(prefix.as_bytes())) {
                match method {
                    Some(method) => self.suspend_in(thread, method).await?,
                    None => self.suspend_while_waiting(thread).await?,
                }
                suspended += 1;
            }
        }
        Ok(suspended)
    }

    /// A thread that is caught at work may hold a lock, and would take others with it by chance.
    async fn suspend_while_waiting(&mut self, thread: &[u8]) -> io::Result<()> {
        self.demand(SUSPEND, thread).await?;
        for _ in 0..TRIES_TO_CATCH_WAITING {
            if self.demand(STATUS, thread).await?.starts_with(&STATUS_WAITING) {
                break;
            }
            self.demand(RESUME, thread).await?;
            self.demand(SUSPEND, thread).await?;
        }
        Ok(())
    }

    async fn suspend_in(&mut self, thread: &[u8], method: &str) -> io::Result<()> {
        let top_frame = [thread, &0_u32.to_be_bytes(), &1_u32.to_be_bytes()].concat();
        loop {
            self.demand(SUSPEND, thread).await?;
            // After a count come the frame's id, a tag, and the ids of its class and method. HotSpot's have one size.
            let (frame, size) = (self.demand(FRAMES, &top_frame).await?, thread.len());
            let (class, running) = frame[4 + size + 1..][..2 * size].split_at(size);
            let entry = [running, &(method.len() as u32).to_be_bytes(), method.as_bytes()].concat();
            if self.demand(METHODS, class).await?.windows(entry.len()).any(|listed| listed == entry) {
                return Ok(());
            }
            self.demand(RESUME, thread).await?;
        }
    }

    async fn demand(&mut self, command: Command, data: &[u8]) -> io::Result<Vec<u8>> {
        let reply = self.send(command, data).await?;
        reply.map_err(|code| io::Error::other(format!("command {command:?} failed with JDWP error {code}")))
    }

    /// Gives the reply's data, or its error code.
    async fn send(&mut self, command: Command, data: &[u8]) -> io::Result<Result<Vec<u8>, u16>> {
        self.sent += 1;
        let length = (HEADER_LENGTH + data.len()) as u32;
        let packet = [&length.to_be_bytes()[..], &self.sent.to_be_bytes(), &[0], &command, data].concat();
        self.stream.write_all(&packet).await?;
        timeout(REPLY_TIME, self.reply()).await?
    }

    async fn reply(&mut self) -> io::Result<Result<Vec<u8>, u16>> {
        loop {
            let (length, id) = (self.stream.read_u32().await?, self.stream.read_u32().await?);
            let (flags, code) = (self.stream.read_u8().await?, self.stream.read_u16().await?);
            let mut data = vec![0; (length as usize).saturating_sub(HEADER_LENGTH)];
            self.stream.read_exact(&mut data).await?;
            // The agent also sends events that nobody asked for.
            if flags & IS_REPLY != 0 && id == self.sent {
                return Ok(if code == 0 { Ok(data) } else { Err(code) });
            }
        }
    }
}
