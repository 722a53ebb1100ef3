//! Keeps the latest state of one named object.

use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

/// The object, `None` if there is no such object, or why it cannot be read.
pub type Lookup<T> = Result<Option<T>, String>;

pub struct LookupSender<T>(watch::Sender<Option<Lookup<T>>>);

impl<T: PartialEq> LookupSender<T> {
    /// An error leaves an earlier answer standing, so that the members are still probed while the API server is away.
    pub fn publish(&self, lookup: Lookup<T>) {
        self.0.send_if_modified(|current| {
            let stands = current.as_ref().is_some_and(|it| *it == lookup || (it.is_ok() && lookup.is_err()));
            if !stands {
                *current = Some(lookup);
            }
            !stands
        });
    }
}

pub struct ObjectWatch<T>(Option<Watching<T>>);

struct Watching<T> {
    name: String,
    lookups: watch::Receiver<Option<Lookup<T>>>,
    _task: AbortOnDropHandle<()>,
}

impl<T> Default for ObjectWatch<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Clone> ObjectWatch<T> {
    /// Follows the object called `name` with the task that `start` makes, unless it does so already.
    pub fn follow<F>(&mut self, name: Option<&str>, start: impl FnOnce(String, LookupSender<T>) -> F)
    where
        F: Future<Output = ()> + Send + 'static,
    {
        self.0.take_if(|following| Some(following.name.as_str()) != name);
        if let (None, Some(name)) = (&self.0, name) {
            let (sender, lookups) = watch::channel(None);
            let task =
                AbortOnDropHandle::new(tokio::spawn(start(name.to_owned(), LookupSender(sender)).in_current_span()));
            self.0 = Some(Watching { name: name.to_owned(), lookups, _task: task });
        }
        self.0.iter_mut().for_each(|following| following.lookups.mark_unchanged());
    }

    /// `None` until the first answer. With nothing to follow, there is no such object.
    pub fn latest(&self) -> Option<Lookup<T>> {
        self.0.as_ref().map_or(Some(Ok(None)), |following| following.lookups.borrow().clone())
    }

    /// Gives `None` at once if there is nothing to wait for.
    pub async fn changed(&mut self) -> Option<()> {
        self.0.as_mut()?.lookups.changed().await.ok()
    }
}
