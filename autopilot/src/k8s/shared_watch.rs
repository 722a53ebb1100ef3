//! One watch of a kind for all workers, which keeps only what they use of each object.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use futures::{Stream, StreamExt, stream};
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Config, Event, watcher};
use kube::{Api, Resource, ResourceExt};
use serde::de::DeserializeOwned;
use tokio::sync::Notify;
use tokio_util::task::AbortOnDropHandle;
use tracing::warn;

use super::api::explain;

/// A page is held whole, with every field, while it is read.
pub const PAGE_SIZE: u32 = 100;

/// A namespace, and a name in it.
type Name = (String, String);
type Groups<T> = BTreeMap<Name, Vec<(String, T)>>;
/// Gives the API for one namespace, or for all.
type ApiOf<K> = Box<dyn Fn(Option<&str>) -> Api<K> + Send + Sync>;

/// How a kind is watched.
pub struct Kind<K, T> {
    /// In the plural, for the log.
    pub name: &'static str,
    pub api: ApiOf<K>,
    pub config: Config,
    /// Whether we may watch it only one namespace at a time.
    pub is_per_namespace: bool,
    /// From an object's name to the name that it is subscribed to by, such as from a pod's to its StatefulSet's.
    pub group: fn(&str) -> &str,
    pub keep: fn(&K) -> Option<T>,
}

/// The watch runs for as long as it has a subscriber.
pub struct SharedWatch<K, T> {
    kind: Arc<Kind<K, T>>,
    stores: Mutex<BTreeMap<Option<String>, Weak<Store<T>>>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unwatched {
    /// The first list is under way. Half a list would make objects look gone.
    Unlisted,
    /// The first list has failed. After a later failure the objects stay as they were last seen.
    Failed(String),
    /// The API server lacks the kind, or will not let us watch it. It may still let us read single objects.
    Refused,
}

struct Store<T> {
    state: Mutex<State<T>>,
    task: OnceLock<AbortOnDropHandle<()>>,
}

struct State<T> {
    groups: Groups<T>,
    unwatched: Option<Unwatched>,
    subscribers: BTreeMap<Name, Vec<Arc<Notify>>>,
}

impl<K, T> SharedWatch<K, T>
where
    K: Resource + Clone + DeserializeOwned + Debug + Send + 'static,
    T: PartialEq + Send + 'static,
{
    pub fn new(kind: Kind<K, T>) -> Self {
        Self { kind: Arc::new(kind), stores: Mutex::default() }
    }

    /// `changed` is notified whenever [`Subscription::read`] may give something new, and at each refusal.
    pub fn subscribe(&self, namespace: &str, group: &str, changed: &Arc<Notify>) -> Subscription<T> {
        let scope = self.kind.is_per_namespace.then(|| namespace.to_owned());
        let mut stores = self.stores.lock().unwrap_or_else(PoisonError::into_inner);
        let store = stores.get(&scope).and_then(Weak::upgrade).unwrap_or_else(|| {
            let (groups, subscribers) = Default::default();
            let state = Mutex::new(State { groups, unwatched: Some(Unwatched::Unlisted), subscribers });
            let store = Arc::new(Store { state, task: OnceLock::new() });
            let task = tokio::spawn(fill(self.kind.clone(), scope.clone(), Arc::downgrade(&store)));
            _ = store.task.set(AbortOnDropHandle::new(task));
            stores.retain(|_, store| store.strong_count() > 0);
            stores.insert(scope, Arc::downgrade(&store));
            store
        });
        let name = (namespace.to_owned(), group.to_owned());
        store.state().subscribers.entry(name.clone()).or_default().push(changed.clone());
        Subscription { store, name, changed: changed.clone() }
    }
}

async fn fill<K, T>(kind: Arc<Kind<K, T>>, namespace: Option<String>, store: Weak<Store<T>>)
where
    K: Resource + Clone + DeserializeOwned + Debug + Send + 'static,
    T: PartialEq,
{
    let config = kind.config.clone().page_size(PAGE_SIZE);
    let mut events = watcher((kind.api)(namespace.as_deref()), config).default_backoff().boxed();
    let place = |object: &K| (object.namespace().unwrap_or_default(), (kind.group)(&object.name_any()).to_owned());
    let (mut listed, mut is_failing) = (Groups::new(), false);
    while let Some((event, store)) = events.next().await.zip(store.upgrade()) {
        is_failing &= matches!(event, Err(_) | Ok(Event::Init));
        match event {
            Ok(Event::Init) => listed.clear(),
            Ok(Event::InitApply(object)) => _ = put(&mut listed, &place(&object), &object, (kind.keep)(&object)),
            Ok(Event::InitDone) => {
                let mut state = store.state();
                state.groups = std::mem::take(&mut listed);
                state.set_unwatched(None);
            }
            Ok(Event::Apply(object)) => store.state().apply(&place(&object), &object, (kind.keep)(&object)),
            Ok(Event::Delete(object)) => store.state().apply(&place(&object), &object, None),
            // The usual end of a watch whose version has become too old. The watcher lists again.
            Err(watcher::Error::WatchError(status)) if status.code == 410 => {}
            Err(error) => {
                if !std::mem::replace(&mut is_failing, true) {
                    warn!(namespace, "cannot watch {}, and will try again: {}", kind.name, explain(&error));
                }
                store.state().fail(&error);
            }
        }
    }
}

/// Returns whether that has changed anything.
fn put<T: PartialEq>(groups: &mut Groups<T>, group: &Name, object: &impl Resource, kept: Option<T>) -> bool {
    let (mut objects, name) = (groups.remove(group).unwrap_or_default(), object.name_any());
    let old = objects.iter().position(|(it, _)| *it == name).map(|index| objects.swap_remove(index).1);
    let differs = old != kept;
    objects.extend(kept.map(|kept| (name, kept)));
    if !objects.is_empty() {
        objects.shrink_to_fit();
        groups.insert(group.clone(), objects);
    }
    differs
}

impl<T> Store<T> {
    fn state(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T: PartialEq> State<T> {
    fn apply(&mut self, group: &Name, object: &impl Resource, kept: Option<T>) {
        if put(&mut self.groups, group, object, kept) {
            self.subscribers.get(group).into_iter().flatten().for_each(|changed| changed.notify_one());
        }
        if self.unwatched.is_some() {
            self.set_unwatched(None);
        }
    }

    fn fail(&mut self, error: &watcher::Error) {
        use watcher::Error::{InitialListFailed, WatchError, WatchStartFailed};
        let code = match error {
            InitialListFailed(kube::Error::Api(status)) | WatchStartFailed(kube::Error::Api(status)) => status.code,
            WatchError(status) => status.code,
            _ => 0,
        };
        if matches!(code, 403 | 404) {
            self.set_unwatched(Some(Unwatched::Refused));
        } else if matches!(self.unwatched, Some(Unwatched::Unlisted | Unwatched::Failed(_))) {
            self.set_unwatched(Some(Unwatched::Failed(explain(error))));
        }
    }

    fn set_unwatched(&mut self, unwatched: Option<Unwatched>) {
        self.unwatched = unwatched;
        self.subscribers.values().flatten().for_each(|changed| changed.notify_one());
    }
}

pub struct Subscription<T> {
    store: Arc<Store<T>>,
    name: Name,
    changed: Arc<Notify>,
}

impl<T: Clone> Subscription<T> {
    /// The objects of the group, in no order.
    pub fn read(&self) -> Result<Vec<T>, Unwatched> {
        let state = self.store.state();
        let objects = state.groups.get(&self.name).into_iter().flatten();
        state.unwatched.clone().map_or_else(|| Ok(objects.map(|(_, kept)| kept.clone()).collect()), Err)
    }

    /// For a group that is one object.
    pub fn read_one(&self) -> Result<Option<T>, Unwatched> {
        Ok(self.read()?.pop())
    }

    pub async fn changed(&self) {
        self.changed.notified().await;
    }

    /// The one object of the group, each time that it is seen to have changed.
    pub fn changes(self) -> impl Stream<Item = Option<T>>
    where
        T: PartialEq,
    {
        stream::unfold((self.read_one().ok(), self), async |(last, subscription)| {
            loop {
                subscription.changed().await;
                if let Some(new) = subscription.read_one().ok().filter(|new| Some(new) != last.as_ref()) {
                    return Some((new.clone(), (Some(new), subscription)));
                }
            }
        })
    }
}

impl<T> Drop for Subscription<T> {
    fn drop(&mut self) {
        let subscribers = &mut self.store.state().subscribers;
        let mut others = subscribers.remove(&self.name).unwrap_or_default();
        if let Some(own) = others.iter().position(|it| Arc::ptr_eq(it, &self.changed)) {
            others.swap_remove(own);
        }
        if !others.is_empty() {
            subscribers.insert(self.name.clone(), others);
        }
    }
}
