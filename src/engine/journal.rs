//! Reads a partition's journal: the Redis stream of what its scripts decided.

use std::sync::Arc;

use anyhow::Result;
use bytes::Bytes;
use serde::Deserialize;

use super::{Cursor, Engine, PartitionId, Script, script};
use crate::ledger::Contradiction;

static READ: Script = script!("lib/partition", "engine/read_journal");

/// What one commit may hold.
const COMMIT_LIMIT: Limit = Limit { entries: 256, bytes: 256 << 10 };
/// A mirror further behind than this reloads from the ledger.
const CATCH_UP_LIMIT: Limit = Limit { entries: 4096, bytes: 8 << 20 };

struct Limit {
    entries: i64,
    bytes: i64,
}

/// What one call of a script decided.
#[derive(Deserialize)]
pub struct Entry {
    pub seq: i64,
    pub(super) call_id: i64,
    pub at_ms: i64,
    pub entity: String,
    facts: Bytes,
}

impl Entry {
    pub fn facts<'a, Fact: Deserialize<'a>>(&'a self) -> Result<Vec<Fact>> {
        rmp_serde::from_slice(&self.facts)
            .map_err(|cause| Contradiction(format!("unreadable facts: {cause}")).into())
    }

    /// An empty MessagePack array is one byte.
    pub fn has_facts(&self) -> bool {
        self.facts.len() > 1
    }

    fn is_at(&self, cursor: Cursor) -> bool {
        (self.seq, self.call_id) == (cursor.seq, cursor.call_id)
    }
}

#[derive(Deserialize)]
struct Page {
    head_seq: Option<i64>,
    entries: Vec<Arc<Entry>>,
}

impl Page {
    /// The entries after `cursor`, if the page starts at it and has no hole.
    fn after(mut self, cursor: Cursor) -> Option<Vec<Arc<Entry>>> {
        let is_whole = self.entries.iter().zip(cursor.seq..).all(|(entry, seq)| entry.seq == seq);
        (is_whole && self.entries.first()?.is_at(cursor)).then(|| self.entries.split_off(1))
    }
}

pub(super) struct Uncommitted {
    pub head_seq: i64,
    pub entries: Vec<Arc<Entry>>,
}

impl Engine {
    async fn read_page(&self, partition: PartitionId, from: Cursor, limit: Limit) -> Result<Page> {
        let arguments = vec![from.seq.into(), (limit.entries + 1).into(), limit.bytes.into()];
        self.link.eval(&READ, self.keys.for_script(partition, from.epoch, &[]), arguments).await
    }

    /// The next commit's worth of entries. None if Redis does not continue from `cursor`.
    pub(super) async fn uncommitted(
        &self,
        partition: PartitionId,
        cursor: Cursor,
    ) -> Result<Option<Uncommitted>> {
        let page = self.read_page(partition, cursor, COMMIT_LIMIT).await?;
        let Some(head_seq) = page.head_seq else { return Ok(None) };
        let entries = page.after(cursor).filter(|entries| !entries.is_empty() || head_seq == cursor.seq);
        Ok(entries.map(|entries| Uncommitted { head_seq, entries }))
    }

    /// The entries that lead from one committed cursor to a later one, if the journal still has them.
    pub async fn committed_between(
        &self,
        partition: PartitionId,
        from: Cursor,
        to: Cursor,
    ) -> Option<Vec<Arc<Entry>>> {
        let count = to.seq - from.seq;
        if from.epoch != to.epoch {
            // A rebuild takes one seq for itself and changes nothing.
            return (count == 1).then(Vec::new);
        }
        if count > CATCH_UP_LIMIT.entries {
            return None;
        }
        let page = self.read_page(partition, from, Limit { entries: count, ..CATCH_UP_LIMIT }).await.ok()?;
        page.after(from).filter(|entries| entries.last().is_some_and(|last| last.is_at(to)))
    }
}
