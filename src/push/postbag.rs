//! Collects frames for many sockets, to send them together.

use std::{
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use super::{
    Outbox,
    outbox::{Offer, push_text},
    sweep::WRITES_PER_SLICE,
};

static MAY_USE_IO_URING: AtomicBool = AtomicBool::new(true);

pub fn allow_io_uring(is_allowed: bool) {
    MAY_USE_IO_URING.store(is_allowed, Ordering::Relaxed);
}

/// Dropping it sends what it holds.
#[derive(Default)]
pub struct Postbag {
    /// States that were sent or queued, and not yet counted.
    states: u64,
    json: Vec<u8>,
    frames: Vec<u8>,
    lent: Vec<(Arc<Outbox>, Range<usize>)>,
}

impl Postbag {
    /// False if the socket is full, and so skips this state.
    pub fn add(&mut self, outbox: &Arc<Outbox>, write_json: impl FnOnce(&mut Vec<u8>)) -> bool {
        self.json.clear();
        write_json(&mut self.json);
        let offer = outbox.offer_state(&self.json);
        self.states += u64::from(offer != Offer::Skipped);
        if offer == Offer::Lent {
            let start = self.frames.len();
            push_text(&mut self.frames, &self.json);
            self.address(outbox.clone(), start);
        }
        offer != Offer::Skipped
    }

    pub fn add_unsent(&mut self, outbox: Arc<Outbox>) {
        let start = self.frames.len();
        if outbox.lend_with_unsent(&mut self.frames) {
            self.address(outbox, start);
        }
    }

    fn address(&mut self, outbox: Arc<Outbox>, start: usize) {
        self.lent.push((outbox, start..self.frames.len()));
        if self.lent.len() == WRITES_PER_SLICE {
            self.send();
        }
    }

    /// What io_uring does not send, each outbox writes by itself.
    pub fn send(&mut self) {
        let mut written = [0; WRITES_PER_SLICE];
        #[cfg(target_os = "linux")]
        if self.lent.len() > 1 && MAY_USE_IO_URING.load(Ordering::Relaxed) {
            let sends = self.lent.iter().map(|(outbox, frame)| (outbox.socket, &self.frames[frame.clone()]));
            super::ring::send(sends, &mut written);
        }
        for ((outbox, frame), written) in self.lent.drain(..).zip(written) {
            outbox.give_back(&self.frames[frame][written..]);
        }
        self.frames.clear();
        crate::metrics::METRICS.pushes.inc_by(std::mem::take(&mut self.states));
    }
}

impl Drop for Postbag {
    fn drop(&mut self) {
        self.send();
    }
}
