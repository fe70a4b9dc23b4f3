//! The task that feeds the mirrors of one partition.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Result;
use tokio::{
    sync::{mpsc, oneshot},
    time::{interval, sleep},
};

use super::{Freshness, Mirror};
use crate::engine::{Cursor, Engine, Entry, Notice, PartitionId};

/// How long a mirror without watchers is kept for the next poll.
const UNWATCHED_LIFETIME: Duration = Duration::from_secs(60);
const RELOAD_DELAY: Duration = Duration::from_millis(500);
const MAX_MESSAGES_AT_ONCE: usize = 4096;

/// Dropping `answer` tells the caller that the ledger is unavailable.
pub struct Opening {
    pub entity: Arc<str>,
    pub freshness: Freshness,
    pub make_empty: Box<dyn FnOnce() -> Arc<dyn Mirror> + Send>,
    pub answer: oneshot::Sender<Arc<dyn Mirror>>,
}

pub enum Message {
    Open(Opening),
    Count(Arc<str>, oneshot::Sender<Option<usize>>),
    Reload(Arc<str>),
    /// With the seq of the snapshot that the mirror now holds.
    Loaded(Arc<str>, Result<i64>),
}

struct Slot {
    mirror: Arc<dyn Mirror>,
    used_at: Instant,
    /// Entries up to this seq were already in the snapshot.
    loaded_seq: i64,
    loading: Option<Loading>,
}

#[derive(Default)]
struct Loading {
    backlog: Vec<Arc<Entry>>,
    /// The snapshot must reach this seq, because the backlog lacks entries up to it.
    gap_seq: i64,
    waiting: Vec<oneshot::Sender<Arc<dyn Mirror>>>,
}

pub struct Follower {
    engine: &'static Engine,
    partition: PartitionId,
    cursor: Cursor,
    slots: HashMap<Arc<str>, Slot>,
    inbox: mpsc::UnboundedSender<Message>,
}

impl Follower {
    pub fn spawn(engine: &'static Engine, partition: PartitionId) -> mpsc::UnboundedSender<Message> {
        let (inbox, mut incoming) = mpsc::unbounded_channel();
        let (cursor, mut notices) = engine.follow(partition);
        let mut follower = Self { engine, partition, cursor, slots: HashMap::new(), inbox: inbox.clone() };
        tokio::spawn(async move {
            let (mut messages, mut tidying) = (Vec::new(), interval(UNWATCHED_LIFETIME / 4));
            loop {
                tokio::select! {
                    biased;
                    // A skipped notice is made up for by the next one.
                    notice = notices.recv() => if let Ok(notice) = notice { follower.advance(notice).await },
                    _ = incoming.recv_many(&mut messages, MAX_MESSAGES_AT_ONCE) => {
                        follower.handle(std::mem::take(&mut messages), &mut notices).await;
                    }
                    _ = tidying.tick() => follower.drop_unused(),
                }
            }
        });
        inbox
    }

    async fn handle(
        &mut self,
        messages: Vec<Message>,
        notices: &mut tokio::sync::broadcast::Receiver<Notice>,
    ) {
        let mut openings = Vec::new();
        for message in messages {
            match message {
                Message::Open(opening) if self.needs_no_read(&opening) => self.open(opening),
                Message::Open(opening) => openings.push(opening),
                Message::Count(entity, answer) => {
                    _ = answer.send(self.slots.get(&entity).map(|slot| slot.mirror.watchers()))
                }
                Message::Reload(entity) => {
                    match self.slots.get_mut(&entity).and_then(|slot| slot.loading.as_mut()) {
                        // Its snapshot may be from before the change, so none is good enough.
                        Some(loading) => loading.gap_seq = i64::MAX,
                        None => self.reload(&entity, Duration::ZERO),
                    }
                }
                Message::Loaded(entity, outcome) => self.finish_load(&entity, outcome),
            }
        }
        if openings.is_empty() {
            return;
        }
        // One fresh read serves everyone who asked before it.
        let Ok(cursor) = self.engine.reread_cursor(self.partition).await else { return };
        while let Ok(notice) = notices.try_recv() {
            self.advance(notice).await;
        }
        self.advance(Notice { cursor, entries: Vec::new() }).await;
        openings.into_iter().for_each(|opening| self.open(opening));
    }

    fn needs_no_read(&self, opening: &Opening) -> bool {
        let is_final = |slot: &Slot| slot.loading.is_none() && slot.mirror.is_final();
        opening.freshness == Freshness::Any || self.slots.get(&opening.entity).is_some_and(is_final)
    }

    fn open(&mut self, Opening { entity, make_empty, answer, .. }: Opening) {
        if !self.slots.contains_key(&entity) {
            let slot = Slot { mirror: make_empty(), used_at: Instant::now(), loaded_seq: 0, loading: None };
            self.slots.insert(entity.clone(), slot);
            self.reload(&entity, Duration::ZERO);
        }
        let Some(slot) = self.slots.get_mut(&entity) else { return };
        slot.used_at = Instant::now();
        match &mut slot.loading {
            Some(loading) => loading.waiting.push(answer),
            None => drop(answer.send(slot.mirror.clone())),
        }
    }

    async fn advance(&mut self, Notice { cursor, mut entries }: Notice) {
        if cursor.seq <= self.cursor.seq {
            return;
        }
        let from = std::mem::replace(&mut self.cursor, cursor);
        if self.slots.is_empty() {
            return;
        }
        entries.retain(|entry| entry.seq > from.seq);
        let entries = match entries.first() {
            Some(first) if first.seq == from.seq + 1 => Some(entries),
            _ => self.engine.committed_between(self.partition, from, cursor).await,
        };
        match entries {
            Some(entries) => {
                entries.iter().filter(|entry| entry.has_facts()).for_each(|entry| self.apply(entry))
            }
            None => self.reload_all(),
        }
    }

    fn apply(&mut self, entry: &Arc<Entry>) {
        let Some(slot) = self.slots.get_mut(&*entry.entity) else { return };
        if let Some(loading) = &mut slot.loading {
            loading.backlog.push(entry.clone());
        } else if entry.seq > slot.loaded_seq
            && let Err(fault) = slot.mirror.apply(entry)
        {
            tracing::error!(
                entity = entry.entity,
                cause = format!("{fault:#}"),
                "a mirror went wrong; reloading it"
            );
            self.reload(&entry.entity.as_str().into(), Duration::ZERO);
        }
    }

    fn reload_all(&mut self) {
        let entities: Vec<_> = self.slots.keys().cloned().collect();
        entities.iter().for_each(|entity| self.reload(entity, Duration::ZERO));
    }

    /// Loads outside this task, so that a long queue does not hold up its neighbours.
    fn reload(&mut self, entity: &Arc<str>, delay: Duration) {
        let Some(slot) = self.slots.get_mut(entity) else { return };
        let is_under_way = slot.loading.is_some();
        let loading = slot.loading.get_or_insert_default();
        loading.gap_seq = loading.gap_seq.max(self.cursor.seq);
        if is_under_way {
            return;
        }
        let (ledger, partition, mirror) = (self.engine.ledger, self.partition, slot.mirror.clone());
        let load = async move {
            if !delay.is_zero() {
                sleep(delay).await;
            }
            let mut snapshot = ledger.snapshot().await?;
            let cursor = Cursor::read(&mut snapshot, partition).await?;
            mirror.load(&mut snapshot).await?;
            Ok(cursor.seq)
        };
        let (inbox, entity) = (self.inbox.clone(), entity.clone());
        tokio::spawn(async move { inbox.send(Message::Loaded(entity, load.await)).ok() });
    }

    fn finish_load(&mut self, entity: &Arc<str>, outcome: Result<i64>) {
        let Some(slot) = self.slots.get_mut(entity) else { return };
        let Some(Loading { backlog, gap_seq, waiting }) = slot.loading.take() else { return };
        match outcome {
            Ok(seq) if seq >= gap_seq => {
                slot.loaded_seq = seq;
                backlog.iter().for_each(|entry| self.apply(entry));
            }
            Ok(_) => self.reload(entity, Duration::ZERO),
            Err(fault) => {
                tracing::warn!(entity = &**entity, cause = format!("{fault:#}"), "cannot load a mirror");
                return self.reload(entity, RELOAD_DELAY);
            }
        }
        let Some(slot) = self.slots.get_mut(entity) else { return };
        match &mut slot.loading {
            Some(again) => again.waiting = waiting,
            None => waiting.into_iter().for_each(|answer| drop(answer.send(slot.mirror.clone()))),
        }
    }

    fn drop_unused(&mut self) {
        self.slots.retain(|_, slot| {
            if slot.mirror.watchers() > 0 || slot.loading.is_some() {
                slot.used_at = Instant::now();
            }
            slot.used_at.elapsed() < UNWATCHED_LIFETIME
        });
    }
}
