//! The way from the listener to whoever keeps an ensemble's log, and from there to its engine.

use std::time::{Duration, Instant};

use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::timeout;

use super::alert_log::AlertLog;
use super::timers::AlertTimers;
use super::webhook::Notice;

/// Under the 10 s that Alertmanager gives a post at the least, so that it hears why one failed.
const DELIVERY_TIMEOUT: Duration = Duration::from_secs(8);

/// Tells whether an alert is firing. The default never does.
#[derive(Clone, Default)]
pub struct AlertState(Option<watch::Receiver<AlertTimers>>);

impl AlertState {
    pub fn is_firing(&self) -> bool {
        self.0.as_ref().is_some_and(|timers| timers.borrow().is_firing(Instant::now()))
    }

    /// Resolves when an alert arrives, is repeated or resolves. Gives `None` at once if none ever will.
    pub async fn changed(&mut self) -> Option<()> {
        self.0.as_mut()?.changed().await.ok()
    }
}

pub struct Delivery {
    pub notices: Vec<Notice>,
    /// Whether they were entered, which they are not if the ensemble has no use for them; or why that failed.
    pub receipt: oneshot::Sender<Result<bool, String>>,
}

/// The listener's end.
#[derive(Clone)]
pub struct Inbox {
    deliveries: mpsc::Sender<Delivery>,
    pub alarm: AlertState,
}

/// The end of whoever keeps the log.
#[non_exhaustive]
pub struct InboxReceiver {
    pub deliveries: mpsc::Receiver<Delivery>,
    pub timers: watch::Sender<AlertTimers>,
}

impl Inbox {
    pub(crate) fn channel(ttl: Duration) -> (Self, InboxReceiver) {
        let ((sender, deliveries), (timers, alerts)) = (mpsc::channel(1), watch::channel(AlertTimers::new(ttl)));
        (Self { deliveries: sender, alarm: AlertState(Some(alerts)) }, InboxReceiver { deliveries, timers })
    }

    /// One whose log is kept in this process.
    pub fn in_memory(ttl: Duration) -> Self {
        let (inbox, InboxReceiver { mut deliveries, timers }) = Self::channel(ttl);
        tokio::spawn(async move {
            let mut log = AlertLog::default();
            while let Some(Delivery { notices, receipt }) = deliveries.recv().await {
                let now = Instant::now();
                log = timers.borrow().revise(&log, &notices, now);
                timers.send_if_modified(|timers| timers.observe(&log, Some(now), now));
                _ = receipt.send(Ok(true));
            }
        });
        inbox
    }

    pub(super) async fn deliver(&self, notices: Vec<Notice>) -> Result<bool, String> {
        let (receipt, answer) = oneshot::channel();
        let delivery = async {
            self.deliveries.send(Delivery { notices, receipt }).await.ok()?;
            answer.await.ok()
        };
        match timeout(DELIVERY_TIMEOUT, delivery).await {
            Ok(answer) => answer.unwrap_or_else(|| Err("this replica is letting go of the ensemble".to_owned())),
            Err(_) => Err("the API server did not answer in time".to_owned()),
        }
    }
}
