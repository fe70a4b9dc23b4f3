//! A partition's cursor: the last journal entry that the ledger holds.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::PartitionId;
use crate::ledger::{Ledger, Session, params};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    /// Rises with each rebuild, and is part of every Redis key.
    pub epoch: i64,
    /// Continues across epochs.
    pub seq: i64,
    pub call_id: i64,
    pub at_ms: i64,
    /// A node is still loading this epoch into Redis.
    pub loading: bool,
}

type CursorRow = (i64, i64, i64, i64, i64);

const SELECT: &str = "SELECT epoch, seq, call_id, at_ms, loading FROM cursors";

/// Random, and small enough for a Lua number.
pub fn fresh_call_id() -> i64 {
    rand::random_range(1..1 << 53)
}

impl Cursor {
    fn from_row((epoch, seq, call_id, at_ms, loading): CursorRow) -> Self {
        Self { epoch, seq, call_id, at_ms, loading: loading != 0 }
    }

    pub async fn read(session: &mut Session, partition: PartitionId) -> Result<Self> {
        let row = session.one(&format!("{SELECT} WHERE part = ?"), params![i64::from(partition)]).await?;
        Ok(Self::from_row(row))
    }

    pub(super) async fn read_all(ledger: &Ledger) -> Result<Vec<Self>> {
        let rows = ledger.glance().await?.all(&format!("{SELECT} ORDER BY part"), params![]).await?;
        Ok(rows.into_iter().map(Self::from_row).collect())
    }

    /// Compare-and-swap on the whole cursor. False if another node moved it first.
    pub(super) async fn swap(
        self,
        session: &mut Session,
        partition: PartitionId,
        next: Self,
    ) -> Result<bool> {
        let sql = "UPDATE cursors SET epoch = ?, seq = ?, call_id = ?, at_ms = ?, loading = ? \
                   WHERE part = ? AND epoch = ? AND seq = ? AND call_id = ? AND loading = ?";
        let mut params = params![next.epoch, next.seq, next.call_id, next.at_ms, i64::from(next.loading)];
        for value in [partition.into(), self.epoch, self.seq, self.call_id, self.loading.into()] {
            params.push(value);
        }
        Ok(session.execute(sql, params).await? == 1)
    }
}

/// Stores the `(seq, call_id)` pairs that a transaction commits.
pub async fn record_calls(
    transaction: &mut Session,
    partition: PartitionId,
    pairs: &[(i64, i64)],
) -> Result<()> {
    let rows = pairs.iter().map(|&(seq, call_id)| (i64::from(partition), seq, call_id));
    transaction.insert_many("calls", &["part", "seq", "call_id"], rows).await
}

pub async fn calls_since(ledger: &Ledger, partition: PartitionId, seq: i64) -> Result<Vec<(i64, i64)>> {
    let sql = "SELECT seq, call_id FROM calls WHERE part = ? AND seq >= ?";
    ledger.read().await?.all(sql, params![i64::from(partition), seq]).await
}

pub async fn forget_calls_before(ledger: &Ledger, partition: PartitionId, seq: i64) -> Result<()> {
    let sql = "DELETE FROM calls WHERE part = ? AND seq < ?";
    ledger.write().await?.execute(sql, params![i64::from(partition), seq]).await.map(drop)
}

/// A new cursor names an entry that no journal holds, so its partition starts with a rebuild.
pub async fn create_missing(ledger: &Ledger, partitions: u16) -> Result<Vec<Cursor>> {
    let sql = "INSERT INTO cursors (part, epoch, seq, call_id, at_ms, loading) VALUES (?, 0, 0, 0, 0, 0)";
    for partition in Cursor::read_all(ledger).await?.len() as i64..partitions.into() {
        ledger.write().await?.insert_if_absent(sql, params![partition]).await?;
    }
    Cursor::read_all(ledger).await
}
