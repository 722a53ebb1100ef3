//! Keeps the latest sighting of one named object.

use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

/// The object, `None` if there is no such object, or why it cannot be read.
pub type Sighting<T> = Result<Option<T>, String>;

pub struct Sightings<T>(watch::Sender<Option<Sighting<T>>>);

impl<T: PartialEq> Sightings<T> {
    /// An error leaves an earlier sighting standing, so that the members are still probed while the API server is away.
    pub fn publish(&self, sighting: Sighting<T>) {
        self.0.send_if_modified(|current| {
            let stands = current.as_ref().is_some_and(|it| *it == sighting || (it.is_ok() && sighting.is_err()));
            if !stands {
                *current = Some(sighting);
            }
            !stands
        });
    }
}

pub struct Follower<T>(Option<Following<T>>);

struct Following<T> {
    name: String,
    sightings: watch::Receiver<Option<Sighting<T>>>,
    _task: AbortOnDropHandle<()>,
}

impl<T> Default for Follower<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Clone> Follower<T> {
    /// Follows the object called `name` with the task that `start` makes, unless it does so already.
    pub fn follow<F>(&mut self, name: Option<&str>, start: impl FnOnce(String, Sightings<T>) -> F)
    where
        F: Future<Output = ()> + Send + 'static,
    {
        self.0.take_if(|following| Some(following.name.as_str()) != name);
        if let (None, Some(name)) = (&self.0, name) {
            let (sender, sightings) = watch::channel(None);
            let task =
                AbortOnDropHandle::new(tokio::spawn(start(name.to_owned(), Sightings(sender)).in_current_span()));
            self.0 = Some(Following { name: name.to_owned(), sightings, _task: task });
        }
        self.0.iter_mut().for_each(|following| following.sightings.mark_unchanged());
    }

    /// `None` until the first answer. With nothing to follow, there is no such object.
    pub fn latest(&self) -> Option<Sighting<T>> {
        self.0.as_ref().map_or(Some(Ok(None)), |following| following.sightings.borrow().clone())
    }

    /// Gives `None` at once if there is nothing to wait for.
    pub async fn changed(&mut self) -> Option<()> {
        self.0.as_mut()?.sightings.changed().await.ok()
    }
}
