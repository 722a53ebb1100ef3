//! The way from the listener to whoever keeps an ensemble's book, and from there to its pilot.

use std::time::{Duration, Instant};

use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::timeout;

use super::webhook::Notice;
use super::{Book, Vigil};

/// Under the 10 s that Alertmanager gives a post at the least, so that it hears why one failed.
const DELIVERY_TIMEOUT: Duration = Duration::from_secs(8);

/// Tells whether an alert is firing. The default never does.
#[derive(Clone, Default)]
pub struct Alarm(Option<watch::Receiver<Vigil>>);

impl Alarm {
    pub fn is_firing(&self) -> bool {
        self.0.as_ref().is_some_and(|vigil| vigil.borrow().is_firing(Instant::now()))
    }

    /// Resolves when an alert arrives, is repeated or resolves. Gives `None` at once if none ever will.
    pub async fn changed(&mut self) -> Option<()> {
        self.0.as_mut()?.changed().await.ok()
    }
}

pub struct Letter {
    pub notices: Vec<Notice>,
    /// Whether they were entered, which they are not if the ensemble has no use for them; or why that failed.
    pub receipt: oneshot::Sender<Result<bool, String>>,
}

/// The listener's end.
#[derive(Clone)]
pub struct Inbox {
    letters: mpsc::Sender<Letter>,
    pub alarm: Alarm,
}

/// The bookkeeper's end.
pub struct Tray {
    pub letters: mpsc::Receiver<Letter>,
    pub vigil: watch::Sender<Vigil>,
}

impl Inbox {
    pub fn new(ttl: Duration) -> (Self, Tray) {
        let ((sender, letters), (vigil, alarm)) = (mpsc::channel(1), watch::channel(Vigil::new(ttl)));
        (Self { letters: sender, alarm: Alarm(Some(alarm)) }, Tray { letters, vigil })
    }

    /// One whose book is kept in this process.
    pub fn in_memory(ttl: Duration) -> Self {
        let (inbox, Tray { mut letters, vigil }) = Self::new(ttl);
        tokio::spawn(async move {
            let mut book = Book::default();
            while let Some(Letter { notices, receipt }) = letters.recv().await {
                let now = Instant::now();
                book = vigil.borrow().revise(&book, &notices, now);
                vigil.send_if_modified(|vigil| vigil.observe(&book, Some(now), now));
                _ = receipt.send(Ok(true));
            }
        });
        inbox
    }

    pub(super) async fn deliver(&self, notices: Vec<Notice>) -> Result<bool, String> {
        let (receipt, answer) = oneshot::channel();
        let delivery = async {
            self.letters.send(Letter { notices, receipt }).await.ok()?;
            answer.await.ok()
        };
        match timeout(DELIVERY_TIMEOUT, delivery).await {
            Ok(answer) => answer.unwrap_or_else(|| Err("this replica is letting go of the ensemble".to_owned())),
            Err(_) => Err("the API server did not answer in time".to_owned()),
        }
    }
}
