//! A private range of loopback addresses, so that every server can use its usual port.

use std::hash::{BuildHasher, RandomState};
use std::net::{Ipv4Addr, TcpListener};

const CLAIM_HOST: u8 = 254;
const CLAIM_PORT: u16 = 21810;

/// A 127.x.y.0/24 that no other test, in this process or another, is using.
pub struct Subnet {
    prefix: [u8; 3],
    /// The kernel gives an address to one listener only, and takes it back however the process ends.
    _claim: TcpListener,
}

impl Subnet {
    pub fn claim() -> Self {
        // Random, so that a client left over from one test does not meet the servers of the next.
        let random = RandomState::new();
        let mut refusal = None;
        for attempt in 0..100 {
            let [x, y, ..] = random.hash_one(attempt).to_le_bytes();
            // The system's own services live in 127.0.0.0/16.
            let x = 1 + x % 254;
            match TcpListener::bind((Ipv4Addr::new(127, x, y, CLAIM_HOST), CLAIM_PORT)) {
                Ok(claim) => return Self { prefix: [127, x, y], _claim: claim },
                Err(error) => refusal = Some(error),
            }
        }
        panic!("cannot listen on port {CLAIM_PORT} of any 127.x.y.{CLAIM_HOST}: {refusal:?}");
    }

    /// The same range in 10.0.0.0/8, for hosts of our own.
    pub(crate) fn routed(mut self) -> Self {
        self.prefix[0] = 10;
        self
    }

    pub fn ip(&self, host: u32) -> Ipv4Addr {
        match u8::try_from(host) {
            Ok(host @ 1..CLAIM_HOST) => Ipv4Addr::new(self.prefix[0], self.prefix[1], self.prefix[2], host),
            _ => panic!("there is no address for id {host}: ids run from 1 to {}", CLAIM_HOST - 1),
        }
    }
}
