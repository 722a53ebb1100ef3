//! Alerts as triggers.

use std::time::Duration;

use tokio::sync::{mpsc, watch};

use crate::layers::alerts::InboxReceiver;
pub use crate::layers::alerts::{
    ALERTS_OFF as OFF, AlertLog as Book, AlertState as Alarm, AlertTimers as Vigil, DEFAULT_TTL, Delivery as Letter,
    Inbox, MAX_ALERTS, MEMORY, PostOutcome as Outcome, Receiver,
};

pub mod webhook {
    pub use crate::layers::alerts::{Notice, Status, Webhook, parse_webhook as parse};
}

/// The bookkeeper's end.
pub struct Tray {
    pub letters: mpsc::Receiver<Letter>,
    pub vigil: watch::Sender<Vigil>,
}

impl Inbox {
    pub fn new(ttl: Duration) -> (Self, Tray) {
        let (inbox, InboxReceiver { deliveries, timers }) = Self::channel(ttl);
        (inbox, Tray { letters: deliveries, vigil: timers })
    }
}
