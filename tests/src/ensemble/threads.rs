//! Hanging one thread of a member, through the few commands of the Java Debug Wire Protocol that it takes.

use std::io;
use std::net::SocketAddr;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::Ensemble;
use crate::wait::PATIENCE;
use crate::{eventually, eventually_ok};

const DEBUG_PORT: u16 = 5005;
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

impl Ensemble {
    /// Suspends each thread whose name starts with `prefix`, such as `SyncThread`, `ProcessThread` or
    /// `CommitProcessor`, until [`Ensemble::resume`] or the member's end. Waits until there is such a thread.
    ///
    /// ZooKeeper makes those three anew after each election, and the new ones run.
    pub async fn suspend(&self, id: u32, prefix: &str) {
        self.suspend_at(id, prefix, None).await;
    }

    /// Like [`Ensemble::suspend`], at a moment when the thread is in this method. `force0` is an fsync.
    pub async fn suspend_in(&self, id: u32, prefix: &str, method: &str) {
        self.suspend_at(id, prefix, Some(method)).await;
    }

    async fn suspend_at(&self, id: u32, prefix: &str, method: Option<&str>) {
        assert!(self.options.debuggable, "the ensemble was not started as debuggable");
        let mut debugger = match self.with_member(id, |member| member.debugger.take()) {
            Some(debugger) => debugger,
            None => self.attach(id).await,
        };
        eventually(
            &format!("member {id} to have a thread {prefix} in {}", method.unwrap_or("any method")),
            async || {
                let count = debugger.suspend(prefix, method).await;
                (count.unwrap_or_else(|error| panic!("cannot suspend {prefix} of member {id}: {error}")) > 0)
                    .then_some(())
            },
        )
        .await;
        self.with_member(id, |member| member.debugger = Some(debugger));
    }

    /// Lets every suspended thread of the member go on. The agent does so as soon as it sees the debugger leave.
    pub fn resume(&self, id: u32) {
        let debugger = self.with_member(id, |member| member.debugger.take());
        assert!(debugger.is_some(), "member {id} has no suspended thread");
    }

    /// The JVM's flag. Whoever reaches the agent can run code, so it listens on the member's own address alone.
    pub(super) fn debug_agent(&self, id: u32) -> String {
        format!("-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address={}", self.debug_address(id))
    }

    fn debug_address(&self, id: u32) -> SocketAddr {
        (self.subnet.ip(id), DEBUG_PORT).into()
    }

    async fn attach(&self, id: u32) -> Debugger {
        eventually_ok(&format!("the debug agent of member {id}"), async || {
            self.assert_running(id);
            Debugger::attach(self.debug_address(id)).await.map_err(|error| error.to_string())
        })
        .await
    }
}

/// Threads stay suspended for as long as this connection is open.
pub(super) struct Debugger {
    stream: TcpStream,
    sent: u32,
}

impl Debugger {
    async fn attach(address: SocketAddr) -> io::Result<Self> {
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
    async fn suspend(&mut self, prefix: &str, method: Option<&str>) -> io::Result<usize> {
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
        timeout(PATIENCE, self.reply()).await?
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
