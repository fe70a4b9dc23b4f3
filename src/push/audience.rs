//! A topic's state together with the sockets that watch it.
//!
//! Locks are taken in this order: the view, a shard, an outbox.

use std::{collections::BTreeSet, ops::RangeInclusive, sync::Arc};

use parking_lot::{Mutex, RwLock, RwLockReadGuard};
use slab::Slab;

use super::{Outbox, Subscription, Topic, Viewer, postbag::Postbag, sweep::Dirty};
use crate::protocol::frame::{self, Pushes, RequestId};

/// The rank of a watcher who has none.
pub const UNRANKED: u32 = u32::MAX;

/// What a topic shows, which may differ for each viewer.
pub trait View: Send + Sync + 'static {
    /// Small, and equal exactly when the state that a socket would get is equal.
    type Shown: PartialEq + Send;

    fn seq(&self) -> i64;

    fn show(&self, viewer: Viewer) -> Self::Shown;

    /// `show` for one slice of a sweep, where what a viewer last saw can save a search.
    fn show_again(&self) -> impl Fn(Viewer, &Self::Shown) -> Self::Shown {
        |viewer, _| self.show(viewer)
    }

    fn rank(shown: &Self::Shown) -> u32;

    fn write_state(&self, shown: &Self::Shown, out: &mut Vec<u8>);
}

pub struct Audience<V: View> {
    pub(super) pushes: Pushes,
    pub(super) view: RwLock<V>,
    /// One for each core, each swept by a task of its own.
    pub(super) shards: Box<[Mutex<Shard<V>>]>,
}

pub(super) struct Shard<V: View> {
    pub watchers: Slab<Watcher<V>>,
    slots_by_viewer: BTreeSet<(Viewer, usize)>,
    pub dirty: Dirty,
}

pub(super) struct Watcher<V: View> {
    pub viewer: Viewer,
    pub outbox: Arc<Outbox>,
    /// What this socket last got.
    pub shown: V::Shown,
}

/// What a change did, as far as the watchers care.
#[derive(Default)]
pub struct Changes {
    ranks: Option<RangeInclusive<u32>>,
    events: Vec<(Viewer, Vec<u8>)>,
}

impl Changes {
    /// The watchers who held these ranks before the change may now see something else.
    pub fn touch(&mut self, ranks: RangeInclusive<u32>) {
        widen(&mut self.ranks, ranks);
    }

    pub fn touch_everyone(&mut self) {
        self.touch(0..=UNRANKED);
    }

    /// An event that travels with the viewer's next state, so their state must change too.
    pub fn tell(&mut self, viewer: Viewer, event_json: Vec<u8>) {
        self.events.push((viewer, event_json));
    }
}

pub(super) fn widen(hull: &mut Option<RangeInclusive<u32>>, ranks: RangeInclusive<u32>) {
    *hull = Some(match hull.take() {
        Some(hull) => *hull.start().min(ranks.start())..=*hull.end().max(ranks.end()),
        None => ranks,
    });
}

impl<V: View> Audience<V> {
    pub fn new(topic: &str, view: V) -> Arc<Self> {
        let cores = tokio::runtime::Handle::current().metrics().num_workers();
        let shard =
            |_| Shard { watchers: Slab::new(), slots_by_viewer: BTreeSet::new(), dirty: Dirty::default() };
        let shards = (0..cores).map(shard).map(Mutex::new).collect();
        Arc::new(Self { pushes: Pushes::on(topic), view: RwLock::new(view), shards })
    }

    pub fn view(&self) -> RwLockReadGuard<'_, V> {
        self.view.read()
    }

    pub fn watchers(&self) -> usize {
        self.shards.iter().map(|shard| shard.lock().watchers.len()).sum()
    }

    pub fn viewers(&self) -> Vec<Viewer> {
        let of_shard =
            |shard: &Mutex<Shard<V>>| Vec::from_iter(shard.lock().watchers.iter().map(|(_, w)| w.viewer));
        self.shards.iter().flat_map(of_shard).collect()
    }

    /// Changes the view, and has the watchers that it touched swept.
    pub fn change<T>(self: &Arc<Self>, change: impl FnOnce(&mut V, &mut Changes) -> T) -> T {
        let (mut view, mut changes) = (self.view.write(), Changes::default());
        let result = change(&mut view, &mut changes);
        for (viewer, event_json) in changes.events {
            let shard = self.shard_of(viewer).lock();
            for &(_, slot) in shard.slots_by_viewer.range((viewer, 0)..=(viewer, usize::MAX)) {
                shard.watchers[slot].outbox.queue_event(&self.pushes.event(view.seq(), &event_json));
            }
        }
        if let Some(ranks) = changes.ranks {
            (0..self.shards.len()).for_each(|shard| self.mark_dirty(shard, ranks.clone()));
        }
        result
    }

    pub fn seen_by(self: &Arc<Self>, viewer: Viewer) -> Box<dyn Topic> {
        Box::new(Vantage { audience: self.clone(), viewer })
    }

    fn shard_of(&self, viewer: Viewer) -> &Mutex<Shard<V>> {
        &self.shards[(viewer.spread() >> 32) as usize % self.shards.len()]
    }
}

struct Vantage<V: View> {
    audience: Arc<Audience<V>>,
    viewer: Viewer,
}

fn snapshot<V: View>(view: &V, shown: &V::Shown) -> Vec<u8> {
    frame::snapshot(view.seq(), |out| view.write_state(shown, out))
}

impl<V: View> Topic for Vantage<V> {
    fn snapshot(&self) -> Vec<u8> {
        let view = self.audience.view();
        snapshot(&*view, &view.show(self.viewer))
    }

    fn subscribe(self: Box<Self>, outbox: &Arc<Outbox>, request: &RequestId) -> Box<dyn Subscription> {
        let slot = {
            // No change can fall between the reply and the first push while the view is held.
            let (view, viewer) = (self.audience.view(), self.viewer);
            let shown = view.show(viewer);
            outbox.queue_reply(&frame::reply(Some(request), &Ok(snapshot(&*view, &shown))));
            let mut shard = self.audience.shard_of(viewer).lock();
            let slot = shard.watchers.insert(Watcher { viewer, outbox: outbox.clone(), shown });
            shard.slots_by_viewer.insert((viewer, slot));
            slot
        };
        Box::new(Watching { vantage: *self, slot })
    }
}

struct Watching<V: View> {
    vantage: Vantage<V>,
    slot: usize,
}

impl<V: View> Subscription for Watching<V> {
    fn refresh(&self) {
        let Vantage { audience, viewer } = &self.vantage;
        let view = audience.view();
        let watcher = &mut audience.shard_of(*viewer).lock().watchers[self.slot];
        audience.send_if_changed(&view, watcher, view.show(*viewer), &mut Postbag::default());
    }
}

impl<V: View> Drop for Watching<V> {
    fn drop(&mut self) {
        let mut shard = self.vantage.audience.shard_of(self.vantage.viewer).lock();
        shard.watchers.remove(self.slot);
        shard.slots_by_viewer.remove(&(self.vantage.viewer, self.slot));
    }
}
