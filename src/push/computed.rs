use std::{
    hash::Hash,
    sync::{
        Arc, Weak,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use dashmap::DashMap;

use super::{Audience, Shared};
use crate::{batch::Batcher, protocol::Result};

/// Topics that have no mirror: each state is read afresh, for all who are waiting for one.
pub struct Computed<Key> {
    /// An audience lives as long as a request or a subscription holds it.
    audiences: DashMap<Key, Weak<Audience<Shared>>>,
    /// The map is pruned whenever it has doubled.
    pruned_len: AtomicUsize,
    reads: Batcher<Key, (), Arc<Audience<Shared>>>,
}

impl<Key: Eq + Hash + Clone + Send + Sync> Computed<Key> {
    pub fn new() -> Self {
        Self { audiences: DashMap::new(), pruned_len: AtomicUsize::new(0), reads: Batcher::default() }
    }

    pub fn is_watched(&self, key: &Key) -> bool {
        self.audiences.get(key).is_some_and(|audience| audience.strong_count() > 0)
    }

    pub fn watched(&self) -> Vec<Key> {
        self.prune();
        self.audiences.iter().map(|audience| audience.key().clone()).collect()
    }

    /// `read` gives the seq and the state. A key's reads run one at a time, so an older one never
    /// overwrites a newer.
    pub async fn refresh<Reading>(
        &'static self,
        key: Key,
        topic: String,
        read: impl Fn(Key) -> Reading + Send + 'static,
    ) -> Result<Arc<Audience<Shared>>>
    where
        Reading: Future<Output = Result<(i64, Vec<u8>)>> + Send + 'static,
    {
        let refresh = move |key: Key, askers: Vec<()>| {
            // Watched from before the read, so that a change during it causes another.
            let (audience, reading) = (self.audience(&key, &topic), read(key));
            async move {
                let (seq, json) = reading.await?;
                audience.set(seq, json);
                Ok(vec![audience; askers.len()])
            }
        };
        self.reads.submit(key, (), refresh).await
    }

    fn audience(&self, key: &Key, topic: &str) -> Arc<Audience<Shared>> {
        if let Some(known) = self.audiences.get(key).and_then(|audience| audience.upgrade()) {
            return known;
        }
        if self.audiences.len() > 2 * self.pruned_len.load(Relaxed) {
            self.prune();
        }
        let audience = Audience::new(topic, Shared::default());
        self.audiences.insert(key.clone(), Arc::downgrade(&audience));
        audience
    }

    fn prune(&self) {
        self.audiences.retain(|_, audience| audience.strong_count() > 0);
        self.pruned_len.store(self.audiences.len(), Relaxed);
    }
}
