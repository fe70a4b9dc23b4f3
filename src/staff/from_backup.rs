use anyhow::Result;

use crate::ledger::{Session, params};

/// Past every version of an account that a lost ledger put in a token.
pub async fn jump(transaction: &mut Session, version: i64) -> Result<()> {
    let sql = "UPDATE staff_accounts SET version = ? WHERE version < ?";
    transaction.execute(sql, params![version, version]).await.map(drop)
}
