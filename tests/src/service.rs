//! Stands in for a Service: it passes each connection to the next of its endpoints that accepts.

use std::net::{SocketAddr, TcpListener};
use std::thread::{self, JoinHandle};

use tokio::io::copy_bidirectional;
use tokio::net::TcpStream;
use tokio::sync::oneshot;

use crate::Subnet;

const PORT: u16 = 19143;
const ENDPOINTS: u32 = 4;

pub struct Service {
    worker: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
    subnet: Subnet,
}

impl Service {
    pub fn start() -> Self {
        let (subnet, (keep_going, ended)) = (Subnet::claim(), oneshot::channel());
        let endpoints: Vec<SocketAddr> = (0..ENDPOINTS).map(|index| (subnet.ip(2 + index), PORT).into()).collect();
        let listener = TcpListener::bind((subnet.ip(1), PORT)).expect("cannot listen on loopback");
        listener.set_nonblocking(true).expect("cannot set up a listener");
        // Tests block their own thread while they run a command.
        let worker = thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("no runtime");
            runtime.spawn(forward(listener, endpoints));
            _ = runtime.block_on(ended);
        });
        Self { worker: Some((keep_going, worker)), subnet }
    }

    pub fn address(&self) -> SocketAddr {
        (self.subnet.ip(1), PORT).into()
    }

    /// Where the replica with this index, from 0 to 3, should listen.
    pub fn endpoint(&self, index: u32) -> SocketAddr {
        (self.subnet.ip(2 + index), PORT).into()
    }
}

async fn forward(listener: TcpListener, mut endpoints: Vec<SocketAddr>) {
    let listener = tokio::net::TcpListener::from_std(listener).expect("cannot set up a listener");
    while let Ok((mut client, _)) = listener.accept().await {
        for _ in 0..endpoints.len() {
            endpoints.rotate_left(1);
            if let Ok(mut server) = TcpStream::connect(endpoints[0]).await {
                _ = (client.set_nodelay(true), server.set_nodelay(true));
                tokio::spawn(async move { copy_bidirectional(&mut client, &mut server).await });
                break;
            }
        }
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        if let Some((keep_going, worker)) = self.worker.take() {
            drop(keep_going);
            _ = worker.join();
        }
    }
}
