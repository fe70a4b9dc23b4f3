//! When each release was sent. One thread writes, the readers look up. Releases count from 1.

use std::sync::OnceLock;

pub struct Releases {
    sent_at_us: Vec<OnceLock<u64>>,
}

impl Releases {
    pub fn new(planned: usize) -> Self {
        Self { sent_at_us: vec![OnceLock::new(); planned] }
    }

    pub fn planned(&self) -> usize {
        self.sent_at_us.len()
    }

    /// Call it before the write, or a fast server's push could seem to come from nowhere.
    pub fn mark_sent(&self, release: usize, at_us: u64) {
        self.sent_at_us[release - 1].get_or_init(|| at_us);
    }

    pub fn sent_at_us(&self, release: usize) -> Option<u64> {
        self.sent_at_us.get(release.checked_sub(1)?)?.get().copied()
    }
}
