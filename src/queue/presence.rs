//! Tells Redis whose tickets are watched or polled on this node, so that they are not evicted.

use std::{
    collections::HashSet,
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tokio::time::sleep;

use super::{facts::Header, line::Line, scripts};
use crate::{
    campaign::{Campaign, Status},
    engine::Engine,
    push::{Audience, Viewer},
};

/// `idle_limit_ms` in `lua/queue/lib/frame.lua` allows for these two.
const REPORTS_PER_TIMEOUT: u32 = 8;
const MAX_REPORT_INTERVAL: Duration = Duration::from_secs(15);
/// An edit that shortens the timeout is noticed this soon.
const MAX_NAP: Duration = Duration::from_millis(500);

pub struct Presence {
    engine: &'static Engine,
    campaign: Arc<Campaign>,
    tickets: Arc<Audience<Line>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// None if the queue evicts nobody.
    interval: Option<Duration>,
    has_reporter: bool,
    polled: HashSet<Viewer>,
}

impl Presence {
    pub fn new(engine: &'static Engine, campaign: Arc<Campaign>, tickets: Arc<Audience<Line>>) -> Self {
        Self { engine, campaign, tickets, state: Mutex::default() }
    }

    pub fn note_poll(&self, viewer: Viewer) {
        let mut state = self.state.lock();
        if state.interval.is_some() {
            state.polled.insert(viewer);
        }
    }

    /// Reports for as long as the queue has an idle timeout.
    pub fn follow(self: &Arc<Self>, header: Option<&Header>) {
        let timeout_s = header
            .filter(|header| header.life.status != Status::Ended)
            .and_then(|header| header.rules().idle_timeout_s);
        let mut state = self.state.lock();
        state.interval = timeout_s.map(|seconds| {
            MAX_REPORT_INTERVAL.min(Duration::from_secs(seconds.0 as u64) / REPORTS_PER_TIMEOUT)
        });
        if state.interval.is_some() && !std::mem::replace(&mut state.has_reporter, true) {
            tokio::spawn(Self::keep_reporting(Arc::downgrade(self)));
        }
    }

    async fn keep_reporting(presence: Weak<Self>) -> Option<()> {
        let mut reported_at = Instant::now();
        loop {
            let presence = presence.upgrade()?;
            let interval = {
                let mut state = presence.state.lock();
                state.has_reporter = state.interval.is_some();
                state.interval?
            };
            match interval.checked_sub(reported_at.elapsed()) {
                Some(wait) => sleep(wait.min(MAX_NAP)).await,
                None => {
                    reported_at = Instant::now();
                    presence.report().await;
                }
            }
        }
    }

    async fn report(&self) {
        let mut viewers = self.tickets.viewers();
        viewers.extend(std::mem::take(&mut self.state.lock().polled));
        for chunk in viewers.chunks(scripts::CHUNK) {
            let numbers: Vec<_> = {
                let line = self.tickets.view();
                chunk.iter().filter_map(|&viewer| line.number_of(viewer)).collect()
            };
            if self.engine.note::<bool>(&scripts::SEEN, &self.campaign.entity, &numbers).await.is_err() {
                self.state.lock().polled.extend(chunk);
            }
        }
    }
}
