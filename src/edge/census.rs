//! Who is connected to this node.

use std::{
    hash::Hash,
    net::IpAddr,
    sync::{Arc, Weak},
};

use dashmap::DashMap;
use parking_lot::Mutex;
use slab::Slab;

use super::Identity;
use crate::{
    metrics::METRICS,
    protocol::{Close, UserId},
    push::Outbox,
};

#[derive(Default)]
pub struct Census {
    pub addresses: Headcount<IpAddr>,
    pub users: Headcount<UserId>,
    /// Also counts handshakes that are under way.
    pub web_sockets: Headcount<()>,
    sockets: Mutex<Slab<Enrolled>>,
}

struct Enrolled {
    outbox: Arc<Outbox>,
    identity: Option<Arc<Identity>>,
}

impl Census {
    pub fn enrol(&'static self, outbox: Arc<Outbox>) -> Enrolment {
        METRICS.sockets.inc();
        Enrolment { census: self, slot: self.sockets.lock().insert(Enrolled { outbox, identity: None }) }
    }

    pub fn outboxes(&self) -> Vec<Weak<Outbox>> {
        self.sockets.lock().iter().map(|(_, socket)| Arc::downgrade(&socket.outbox)).collect()
    }

    pub fn close_those(&self, close: Close, is_meant: impl Fn(Option<&Identity>) -> bool) {
        for (_, socket) in
            self.sockets.lock().iter().filter(|(_, socket)| is_meant(socket.identity.as_deref()))
        {
            socket.outbox.request_close(close);
        }
    }
}

pub struct Enrolment {
    census: &'static Census,
    slot: usize,
}

impl Enrolment {
    pub fn identify(&self, identity: Arc<Identity>) {
        self.census.sockets.lock()[self.slot].identity = Some(identity);
    }
}

impl Drop for Enrolment {
    fn drop(&mut self) {
        self.census.sockets.lock().remove(self.slot);
        METRICS.sockets.dec();
    }
}

/// Counts connections by key.
pub struct Headcount<Key>(DashMap<Key, u32>);

impl<Key: Hash + Eq> Default for Headcount<Key> {
    fn default() -> Self {
        Self(DashMap::new())
    }
}

impl<Key: Hash + Eq + Clone> Headcount<Key> {
    /// None if the key has reached `max`.
    pub fn admit(&'static self, key: Key, max: u32) -> Option<Admission<Key>> {
        let count = *self.0.entry(key.clone()).and_modify(|count| *count += 1).or_insert(1);
        Some(Admission { headcount: self, key }).filter(|_| count <= max)
    }
}

pub struct Admission<Key: Hash + Eq + 'static> {
    headcount: &'static Headcount<Key>,
    key: Key,
}

impl<Key: Hash + Eq> Drop for Admission<Key> {
    fn drop(&mut self) {
        self.headcount.0.remove_if_mut(&self.key, |_, count| {
            *count -= 1;
            *count == 0
        });
    }
}
