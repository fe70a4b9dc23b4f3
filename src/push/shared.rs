use std::sync::Arc;

use super::{Audience, Topic, UNRANKED, View, Viewer};

/// A state that is the same for every viewer, and so is encoded once.
#[derive(Default)]
pub struct Shared {
    seq: i64,
    version: u64,
    json: Vec<u8>,
}

impl View for Shared {
    type Shown = u64;

    fn seq(&self) -> i64 {
        self.seq
    }

    fn show(&self, _: Viewer) -> u64 {
        self.version
    }

    fn rank(_: &u64) -> u32 {
        UNRANKED
    }

    fn write_state(&self, _: &u64, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.json);
    }
}

impl Audience<Shared> {
    pub fn seen_by_anyone(self: &Arc<Self>) -> Box<dyn Topic> {
        self.seen_by(Viewer::anonymous())
    }

    pub fn set(self: &Arc<Self>, seq: i64, json: Vec<u8>) {
        self.change(|shared, changes| {
            shared.seq = seq;
            if shared.json != json {
                (shared.json, shared.version) = (json, shared.version + 1);
                changes.touch(UNRANKED..=UNRANKED);
            }
        });
    }
}
