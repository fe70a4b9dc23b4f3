//! Spreads word of commits, within this node and to the others.

use std::sync::Arc;

use anyhow::Result;
use tokio::sync::{broadcast, watch};

use super::{Cursor, Engine, Entry, PartitionId};

/// A partition's cursor has moved.
#[derive(Clone)]
pub struct Notice {
    pub cursor: Cursor,
    /// The entries that lead up to the cursor, if this node committed them itself.
    pub entries: Vec<Arc<Entry>>,
}

impl Engine {
    /// The partition's cursor, and every later move of it.
    pub fn follow(&self, partition: PartitionId) -> (Cursor, broadcast::Receiver<Notice>) {
        let notices = self.partition(partition).notices.subscribe();
        (self.known_cursor(partition), notices)
    }

    pub async fn reread_cursor(&self, partition: PartitionId) -> Result<Cursor> {
        let cursor = Cursor::read(&mut self.ledger.glance().await?, partition).await?;
        self.learn(partition, cursor);
        Ok(cursor)
    }

    pub(super) fn learn(&self, partition: PartitionId, cursor: Cursor) {
        self.notify(partition, cursor, &[]);
    }

    /// For the node that moved the cursor.
    pub(super) fn announce(&'static self, partition: PartitionId, cursor: Cursor, entries: &[Arc<Entry>]) {
        self.notify(partition, cursor, entries);
        let hint = serde_json::to_string(&cursor).expect("a cursor is plain data");
        self.tell_other_nodes(self.keys.channel(partition), hint);
    }

    fn notify(&self, partition: PartitionId, cursor: Cursor, entries: &[Arc<Entry>]) {
        let Some(partition) = self.partitions.get(usize::from(partition)) else { return };
        partition.known.send_if_modified(|known| {
            // Within one seq, a rebuild that was claimed may end, or be found unfinished.
            let is_news = cursor.seq > known.seq || (cursor.seq == known.seq && cursor != *known);
            if is_news {
                *known = cursor;
                partition.notices.send(Notice { cursor, entries: entries.to_vec() }).ok();
            }
            is_news
        });
    }

    pub fn announce_events(&'static self, seq: i64) {
        self.tell_other_nodes(self.keys.events_channel(), seq.to_string());
    }

    fn tell_other_nodes(&'static self, channel: String, hint: String) {
        if !self.link.is_private() {
            tokio::spawn(self.link.publish(channel, hint));
        }
    }

    pub fn events_announced(&self) -> watch::Receiver<i64> {
        self.events_announced.subscribe()
    }

    pub(super) fn hear(&self, channel: &str, hint: &str) {
        match self.keys.partition_of(channel) {
            Some(partition) if hint == "expired" => self.wake_in(partition, 0),
            Some(partition) => {
                serde_json::from_str(hint).into_iter().for_each(|cursor| self.learn(partition, cursor))
            }
            None if channel == self.keys.door() => {
                serde_json::from_str(hint).into_iter().for_each(|word| _ = self.at_door.send(word))
            }
            None => match hint.strip_prefix(super::roll_call::PREFIX) {
                Some(number) => {
                    number.parse().into_iter().for_each(|number| _ = self.roll_calls.send(number))
                }
                None => hint.parse().into_iter().for_each(|seq| _ = self.events_announced.send_replace(seq)),
            },
        }
    }
}
