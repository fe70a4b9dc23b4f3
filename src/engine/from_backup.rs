use anyhow::Result;

use crate::ledger::{Session, params};

/// Past every entry that a lost ledger committed. No journal has the new epoch, so each partition
/// starts with a rebuild, whatever Redis holds.
pub async fn jump(transaction: &mut Session, seq: i64, now_ms: i64) -> Result<()> {
    let epoch = now_ms.max(highest(transaction, "epoch").await? + 1);
    transaction
        .execute("UPDATE cursors SET epoch = ?, seq = ?, loading = 0", params![epoch, seq])
        .await
        .map(drop)
}

pub async fn highest_seq(session: &mut Session) -> Result<i64> {
    highest(session, "seq").await
}

pub async fn last_commit_at_ms(session: &mut Session) -> Result<i64> {
    highest(session, "at_ms").await
}

async fn highest(session: &mut Session, column: &str) -> Result<i64> {
    session
        .one(&format!("SELECT COALESCE(MAX({column}), 0) FROM cursors"), params![])
        .await
        .map(|(value,)| value)
}
