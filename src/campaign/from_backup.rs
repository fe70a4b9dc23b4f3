use anyhow::Result;

use crate::ledger::{Session, params};

/// Past every number that a lost ledger gave to a campaign, and so put in invites and ids.
pub async fn jump(transaction: &mut Session, number: i64) -> Result<()> {
    // The next campaign follows the highest number. No campaign can have an id with a space.
    let number = number.max(super::directory::next_number(transaction).await?);
    let sql = "INSERT INTO campaigns (id, number, part, kind, series, max_wins, status, version, fingerprint) \
               VALUES (?, ?, 0, 'queue', '', 0, 'reserved', 0, '')";
    transaction.execute(sql, params![format!("restored {number}"), number]).await.map(drop)
}
