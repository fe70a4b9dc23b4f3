//! A packet in memory. It knows every grabber, so once the packet has ended it answers alone.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, LazyLock},
};

use anyhow::{Context, Result};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    record::{self, Fact, Grab, Person, Record, Status},
    split::Split,
};
use crate::{
    engine::Entry,
    feed::Mirror,
    ledger::Session,
    protocol::frame::to_json,
    push::{Audience, Changes, UNRANKED, View, Viewer},
};

const RECENT_GRABS: usize = 10;

/// The topic's viewers are chats. This one stands for the sender and for admins.
pub static INSIDER: LazyLock<Viewer> = LazyLock::new(Viewer::anonymous);

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "PacketState")]
pub struct Shown {
    status: Status,
    count: i64,
    grabbed: i64,
    total_fen: i64,
    grabbed_fen: i64,
    split: Split,
    greeting: String,
    sender: Person,
    /// Null until it opens.
    expires_at_ms: Option<i64>,
    /// The latest first.
    recent: VecDeque<Grab>,
    /// The largest share of a lucky packet, once it is empty.
    luckiest: Option<Grab>,
}

#[derive(Default)]
pub struct Contents {
    /// None if there is no such packet.
    pub record: Option<Record>,
    pub amounts: HashMap<Viewer, i64>,
    recent: VecDeque<Grab>,
    largest: Option<Grab>,
    bound_to: Option<Viewer>,
    json: Vec<u8>,
    /// For those who were watching when another chat bound the packet: it stays as they last saw it.
    last_unbound: (i64, Vec<u8>),
}

impl Contents {
    fn add(&mut self, user: &str, grab: Grab) {
        self.amounts.insert(Viewer::of(user), grab.amount_fen);
        if self.largest.as_ref().is_none_or(|largest| grab.amount_fen > largest.amount_fen) {
            self.largest = Some(grab.clone());
        }
        self.recent.truncate(RECENT_GRABS - 1);
        self.recent.push_front(grab);
    }

    pub fn shown(&self) -> Option<Shown> {
        let Record { total_fen, count, spec, state, .. } = self.record.as_ref()?;
        Some(Shown {
            status: state.status.shown(),
            count: *count,
            grabbed: state.grabbed,
            total_fen: *total_fen,
            grabbed_fen: state.grabbed_fen,
            split: spec.split,
            greeting: spec.greeting.clone(),
            sender: spec.sender.clone(),
            expires_at_ms: (state.expires_at_ms > 0).then_some(state.expires_at_ms),
            recent: self.recent.clone(),
            luckiest: self
                .largest
                .clone()
                .filter(|_| state.status == Status::Emptied && spec.split == Split::Lucky),
        })
    }

    fn publish(&mut self, changes: &mut Changes) {
        let chat = self.record.as_ref().map_or("", |record| &record.state.chat);
        (self.bound_to, self.json) = ((!chat.is_empty()).then(|| Viewer::of(chat)), to_json(&self.shown()));
        if self.record.as_ref().is_some_and(Record::awaits_chat) {
            self.last_unbound = (self.seq(), self.json.clone());
        }
        changes.touch_everyone();
    }

    pub fn admits(&self, chat: Viewer) -> bool {
        chat == *INSIDER || self.bound_to.is_none_or(|bound_to| bound_to == chat)
    }
}

impl View for Contents {
    /// The seq of the state that a socket has.
    type Shown = i64;

    fn seq(&self) -> i64 {
        self.record.as_ref().map_or(0, |record| record.seq)
    }

    fn show(&self, chat: Viewer) -> i64 {
        if self.admits(chat) { self.seq() } else { self.last_unbound.0 }
    }

    fn rank(_: &i64) -> u32 {
        UNRANKED
    }

    fn write_state(&self, seq: &i64, out: &mut Vec<u8>) {
        out.extend_from_slice(if *seq == self.seq() { &self.json } else { &self.last_unbound.1 });
    }
}

pub struct PacketMirror {
    id: String,
    pub audience: Arc<Audience<Contents>>,
}

impl PacketMirror {
    pub fn new(id: String) -> Self {
        Self { audience: Audience::new(&format!("packet:{id}"), Contents::default()), id }
    }

    pub fn is_open(&self) -> bool {
        self.audience.view().record.as_ref().is_some_and(|record| record.state.status == Status::Open)
    }
}

#[async_trait]
impl Mirror for PacketMirror {
    async fn load(&self, snapshot: &mut Session) -> Result<()> {
        let mut loaded = Contents { record: Record::read(snapshot, &self.id).await?, ..Contents::default() };
        for (_, user, grab) in record::grabs(snapshot, &self.id, 0, i64::MAX).await? {
            loaded.add(&user, grab);
        }
        self.audience.change(|contents, changes| {
            *contents = Contents { last_unbound: std::mem::take(&mut contents.last_unbound), ..loaded };
            contents.publish(changes);
        });
        Ok(())
    }

    fn apply(&self, entry: &Entry) -> Result<()> {
        let facts = entry.facts()?;
        self.audience.change(|contents, changes| {
            for fact in facts {
                match fact {
                    Fact::Grabbed { user, amount_fen, name, avatar, .. } => {
                        let by = Person { name: name.into(), avatar: avatar.into() };
                        contents.add(user, Grab { by, amount_fen, at_ms: entry.at_ms });
                    }
                    Fact::Risk(_) => {}
                    Fact::State(state) => {
                        let record =
                            contents.record.as_mut().context("the packet was made after its mirror")?;
                        (record.seq, record.state) = (entry.seq, state);
                    }
                }
            }
            contents.publish(changes);
            Ok(())
        })
    }

    fn watchers(&self) -> usize {
        self.audience.watchers()
    }

    fn is_final(&self) -> bool {
        self.audience.view().record.as_ref().is_some_and(|record| record.state.status.is_final())
    }
}
