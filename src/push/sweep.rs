//! Brings the watchers in a dirty range of ranks up to date, reading each state as it is now.
//!
//! A watcher is found by the rank that it last saw. If that rank is out of date, the change
//! that outdated it left a dirty range around it, so the watcher is still found.

use std::{ops::RangeInclusive, sync::Arc, time::Duration};

use tokio::{
    task::yield_now,
    time::{Instant, sleep_until},
};

use super::{
    audience::{Audience, Shard, UNRANKED, View, Watcher, widen},
    postbag::Postbag,
};
use crate::metrics::METRICS;

/// No screen needs more than a hundred states a second.
const MIN_INTERVAL: Duration = Duration::from_millis(10);
/// A slice ends at either bound, and then requests and other topics get their turn.
pub const WRITES_PER_SLICE: usize = 64;
const WATCHERS_PER_SLICE: usize = 2048;
/// These are served first, and again during a long sweep.
const FRONT_RANKS: u32 = 100;
/// How far back to look for watchers who have since moved into the front.
const FRONT_SEARCH_RANKS: u32 = 500;

#[derive(Default)]
pub struct Dirty {
    /// For the next sweep.
    ranks: Option<RangeInclusive<u32>>,
    since: Option<Instant>,
    front: bool,
    has_sweeper: bool,
}

impl<V: View> Audience<V> {
    pub(super) fn mark_dirty(self: &Arc<Self>, shard_index: usize, ranks: RangeInclusive<u32>) {
        let mut shard = self.shards[shard_index].lock();
        if shard.watchers.is_empty() {
            return;
        }
        shard.dirty.front |= *ranks.start() <= FRONT_RANKS;
        widen(&mut shard.dirty.ranks, ranks);
        shard.dirty.since.get_or_insert_with(Instant::now);
        if !std::mem::replace(&mut shard.dirty.has_sweeper, true) {
            tokio::spawn(self.clone().sweep_until_clean(shard_index));
        }
    }

    async fn sweep_until_clean(self: Arc<Self>, shard_index: usize) {
        let mut bag = Postbag::default();
        while let Some((ranks, since)) = self.take_dirty(shard_index) {
            let started = Instant::now();
            let mut front_due = started;
            let mut next_slot = Some(0);
            while let Some(slot) = next_slot {
                {
                    let (view, mut shard) = (self.view.read(), self.shards[shard_index].lock());
                    if shard.dirty.front && Instant::now() >= front_due {
                        self.serve_front(&view, &mut shard, &mut bag);
                        front_due = Instant::now() + MIN_INTERVAL;
                    }
                    next_slot = self.serve_slice(&view, &mut shard, slot, &ranks, &mut bag);
                    // Under the shard's lock, so that no push follows an unsubscription.
                    bag.send();
                }
                yield_now().await;
            }
            METRICS.staleness_seconds.observe(since.elapsed().as_secs_f64());
            if started.elapsed() < MIN_INTERVAL {
                sleep_until(started + MIN_INTERVAL).await;
            }
        }
    }

    fn take_dirty(&self, shard_index: usize) -> Option<(RangeInclusive<u32>, Instant)> {
        let dirty = &mut self.shards[shard_index].lock().dirty;
        dirty.has_sweeper = dirty.ranks.is_some();
        dirty.ranks.take().zip(dirty.since.take())
    }

    fn serve_front(&self, view: &V, shard: &mut Shard<V>, bag: &mut Postbag) {
        shard.dirty.front = false;
        let show = view.show_again();
        for (_, watcher) in &mut shard.watchers {
            let old_rank = V::rank(&watcher.shown);
            if old_rank <= FRONT_SEARCH_RANKS {
                let shown = show(watcher.viewer, &watcher.shown);
                if old_rank <= FRONT_RANKS || matches!(V::rank(&shown), 0..=FRONT_RANKS | UNRANKED) {
                    self.send_if_changed(view, watcher, shown, bag);
                }
            }
        }
    }

    /// Returns the slot to go on from.
    fn serve_slice(
        &self,
        view: &V,
        shard: &mut Shard<V>,
        first_slot: usize,
        ranks: &RangeInclusive<u32>,
        bag: &mut Postbag,
    ) -> Option<usize> {
        let (show, mut writes) = (view.show_again(), 0);
        for slot in first_slot..shard.watchers.capacity() {
            if writes == WRITES_PER_SLICE || slot - first_slot == WATCHERS_PER_SLICE {
                return Some(slot);
            }
            if let Some(watcher) = shard.watchers.get_mut(slot)
                && ranks.contains(&V::rank(&watcher.shown))
            {
                let shown = show(watcher.viewer, &watcher.shown);
                writes += usize::from(self.send_if_changed(view, watcher, shown, bag));
            }
        }
        None
    }

    pub(super) fn send_if_changed(
        &self,
        view: &V,
        watcher: &mut Watcher<V>,
        shown: V::Shown,
        bag: &mut Postbag,
    ) -> bool {
        if shown == watcher.shown {
            return false;
        }
        let write = |json: &mut _| self.pushes.state(json, view.seq(), |out| view.write_state(&shown, out));
        let is_sent = bag.add(&watcher.outbox, write);
        if is_sent {
            watcher.shown = shown;
        }
        is_sent
    }
}
