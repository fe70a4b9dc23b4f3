use anyhow::Result;

use crate::ledger::{Session, params};

/// Past every `seq` and seat that a lost ledger gave out. The ids of groups and rewards hold a seat's number.
pub async fn jump(transaction: &mut Session, seq: i64, seat: i64) -> Result<()> {
    for table in ["group_campaigns", "buying_groups"] {
        transaction.execute(&format!("UPDATE {table} SET seq = ?"), params![seq]).await?;
    }
    let sql = "UPDATE group_campaigns SET last_seat = ? WHERE last_seat < ?";
    transaction.execute(sql, params![seat, seat]).await.map(drop)
}
