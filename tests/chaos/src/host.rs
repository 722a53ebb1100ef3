//! The copy of `run` on one member's host, which goes down and comes back with that host.

use std::cell::RefCell;
use std::sync::Arc;

use tokio::sync::watch;
use zk_lab::{Copies, Ensemble};

use crate::timers;

const REPAIRS: &str = "--mode repair --repairs restart,hung,config,rebuild";

pub struct Host {
    pub id: u32,
    is_up: watch::Sender<bool>,
    copy: RefCell<Option<Copies>>,
    /// The log of the copies that have ended, and how often they stopped the member.
    past: RefCell<(String, usize)>,
}

impl Host {
    pub fn new(id: u32) -> Self {
        Self { id, is_up: watch::Sender::new(true), copy: RefCell::default(), past: RefCell::default() }
    }

    /// Starts the copy whenever the host is up without one. Never returns.
    pub async fn keep_running(&self, ensemble: &Arc<Ensemble>, members: &[u32]) {
        let (flags, mut is_up) = (format!("{REPAIRS} {}", timers::flags()), self.is_up.subscribe());
        loop {
            _ = is_up.wait_for(|&is_up| is_up && !self.has_copy()).await;
            let mut copy = Copies::none(ensemble, members, &Vec::from_iter(flags.split(' ')));
            tokio::select! {
                () = copy.launch(self.id) => {}
                _ = is_up.wait_for(|is_up| !is_up) => continue,
            }
            self.copy.replace(self.is_up.borrow().then_some(copy));
        }
    }

    pub fn has_copy(&self) -> bool {
        self.copy.borrow().is_some()
    }

    pub fn set_up(&self, is_up: bool) {
        if !is_up {
            self.past.replace(self.record());
            self.copy.take();
        }
        self.is_up.send_replace(is_up);
    }

    /// The log of all its copies, and how often they stopped the member.
    pub fn record(&self) -> (String, usize) {
        let (mut log, mut stops) = self.past.borrow().clone();
        if let Some(copy) = &*self.copy.borrow() {
            log += &copy.of(self.id).log();
            stops += copy.supervisor.commands().iter().filter(|command| command.starts_with("stop")).count();
        }
        (log, stops)
    }

    pub fn approve(&self) {
        if let Some(copy) = &*self.copy.borrow()
            && let Some((proposal, _)) = copy.proposal(self.id)
        {
            copy.approve(self.id, &proposal);
        }
    }
}
