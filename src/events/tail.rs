//! Follows the events table, and hands each new event to this node's listeners.

use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use tokio::sync::watch;

use super::{me::Listeners, store};
use crate::{batch::Batcher, beat, engine::Engine};

const PAGE: usize = 1000;
const POLL_INTERVAL: Duration = Duration::from_millis(500);

type Hearer = Box<dyn Fn(&str) + Send>;

pub struct Events {
    pub(super) engine: &'static Engine,
    pub(super) listeners: Listeners,
    pub(super) last_seq_reads: Batcher<(), (), i64>,
    hearers: Mutex<Vec<Hearer>>,
    pub(super) newest_seq: watch::Sender<i64>,
}

impl Events {
    pub async fn start(engine: &'static Engine) -> Result<&'static Self> {
        store::create_counter(engine.ledger).await?;
        let seq = store::last_seq(&mut engine.ledger.read().await?).await?;
        let events = Self {
            engine,
            listeners: Listeners::default(),
            last_seq_reads: Batcher::default(),
            hearers: Mutex::default(),
            newest_seq: watch::Sender::new(seq),
        };
        let events = crate::forever(events);
        tokio::spawn(events.follow(seq));
        Ok(events)
    }

    /// Calls `hear` with each later general event that reads as a `T`.
    pub fn on<T: DeserializeOwned>(&self, hear: impl Fn(T) + Send + 'static) {
        self.hearers
            .lock()
            .push(Box::new(move |body| serde_json::from_str(body).into_iter().for_each(&hear)));
    }

    fn deliver(&self, event: &store::Stored) {
        match &*event.user {
            "" => self.hearers.lock().iter().for_each(|hear| hear(&event.body)),
            _ => self.listeners.deliver(event),
        }
    }

    /// With nobody listening, only general events are read. A later listener replays from the ledger.
    async fn catch_up(&self, seq: &mut i64) -> Result<()> {
        let last_seq = store::last_seq(&mut self.engine.ledger.glance().await?).await?;
        let user = self.listeners.is_empty().then_some("");
        while *seq < last_seq {
            let page = store::read_after(self.engine.ledger, user, *seq, PAGE).await?;
            page.iter().filter(|event| event.seq <= last_seq).for_each(|event| self.deliver(event));
            *seq = page.get(PAGE - 1).map_or(last_seq, |event| event.seq.min(last_seq));
        }
        Ok(())
    }

    async fn follow(&self, mut seq: i64) {
        let mut announced = self.engine.events_announced();
        let written = self.engine.ledger.signal(store::SIGNAL);
        let mut heard_seq = seq;
        loop {
            let is_ours = tokio::select! {
                biased;
                () = written.notified() => true,
                _ = announced.wait_for(|&announced_seq| announced_seq > seq.max(heard_seq)) => false,
                () = beat::next(POLL_INTERVAL) => false,
            };
            heard_seq = *announced.borrow();
            // A failed read is made up for by the next poll.
            self.catch_up(&mut seq).await.ok();
            self.newest_seq.send_if_modified(|newest| std::mem::replace(newest, seq) != seq);
            if is_ours {
                self.engine.announce_events(seq);
            }
        }
    }
}
