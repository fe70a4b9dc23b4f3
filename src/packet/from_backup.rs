use anyhow::Result;

use crate::ledger::{Session, params};

/// Past every `seq` that a lost ledger gave to a packet's topic.
pub async fn jump(transaction: &mut Session, seq: i64) -> Result<()> {
    transaction.execute("UPDATE packets SET seq = ?", params![seq]).await.map(drop)
}
