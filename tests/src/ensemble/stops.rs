//! The stops that a supervisor or a kubelet has carried out, and how the other members were at each.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::PoisonError;
use std::time::Duration;

use super::Ensemble;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stop {
    pub id: u32,
    /// Those that served just before it, perhaps with the member itself.
    pub serving: Vec<u32>,
}

impl Stop {
    /// Whether it left too few of so many voters serving, where there had been enough.
    pub fn took_the_quorum(&self, voters: usize) -> bool {
        self.serving.contains(&self.id) && self.serving.len() == voters / 2 + 1
    }
}

impl Ensemble {
    pub fn stops(&self) -> Vec<Stop> {
        self.stops.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The ids of [`Ensemble::stops`].
    pub fn stopped(&self) -> Vec<u32> {
        self.stops().iter().map(|stop| stop.id).collect()
    }

    /// Kills the member, if it runs, and notes that. Blocks the thread.
    pub(crate) fn stop_on_request(&self, id: u32) {
        if self.is_running(id) {
            let serving = self.live().into_iter().filter(|&id| self.ask(id, "srvr").contains("Mode: ")).collect();
            self.stops.lock().unwrap_or_else(PoisonError::into_inner).push(Stop { id, serving });
        }
        // One that has exited must not be started again by its supervisor either.
        if self.members().contains_key(&id) {
            self.kill(id);
        }
    }

    /// Empty if it does not answer. Blocks the thread.
    pub(crate) fn ask(&self, id: u32, word: &str) -> String {
        let mut reply = String::new();
        _ = TcpStream::connect(self.address(id)).and_then(|mut stream| {
            stream.set_read_timeout(Some(Duration::from_secs(3)))?;
            stream.write_all(word.as_bytes())?;
            stream.read_to_string(&mut reply)
        });
        reply
    }
}
