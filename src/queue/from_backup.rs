use anyhow::Result;

use crate::ledger::{Session, params};

/// Past every `seq` that a lost ledger gave to a queue's topics.
pub async fn jump(transaction: &mut Session, seq: i64) -> Result<()> {
    transaction.execute("UPDATE queues SET seq = ?", params![seq]).await.map(drop)
}
