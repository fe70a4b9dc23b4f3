use anyhow::Result;

use crate::ledger::{Session, params};

/// Past every `seq` that a lost ledger gave out. Clients drop an event whose `seq` runs back, and a
/// webhook's id is its event's `seq`.
pub async fn jump(transaction: &mut Session, seq: i64) -> Result<()> {
    transaction.execute("UPDATE counters SET value = ? WHERE name = 'events'", params![seq]).await.map(drop)
}

/// 0 for a ledger that has never served.
pub async fn highest_seq(session: &mut Session) -> Result<i64> {
    let sql = "SELECT COALESCE(MAX(value), 0) FROM counters WHERE name = 'events'";
    session.one(sql, params![]).await.map(|(seq,)| seq)
}
