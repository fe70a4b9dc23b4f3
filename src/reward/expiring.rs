//! Stores the status `expired`, so that a search can find it by an index. Everything else tells from
//! the clock that a reward has expired, and does not wait for this.

use std::time::Duration;

use anyhow::Result;

use super::Rewards;
use crate::{clock, events, ledger::params};

const INTERVAL: Duration = Duration::from_secs(60);
const CHUNK_REWARDS: usize = 512;

impl Rewards {
    /// Leaves little for a search to do.
    pub async fn mark_expired_forever(&self) {
        loop {
            self.mark_expired().await.ok();
            tokio::time::sleep(INTERVAL).await;
        }
    }

    pub(super) async fn mark_expired(&self) -> Result<()> {
        let now_ms = clock::now_ms();
        let sql = format!(
            "SELECT id FROM rewards WHERE status = 'available' AND expires_at_ms <= ? \
             ORDER BY expires_at_ms LIMIT {CHUNK_REWARDS}"
        );
        loop {
            let due: Vec<(String,)> = self.ledger.read().await?.all(&sql, params![now_ms]).await?;
            if due.is_empty() {
                return Ok(());
            }
            let mut transaction = events::begin(self.ledger).await?;
            // CONCAT keeps the databases on the ids.
            let sql = "UPDATE rewards SET status = 'expired' WHERE CONCAT(status, '') = 'available' AND id IN (?..)";
            transaction.execute_among(sql, (), due.iter().map(|(id,)| &**id)).await?;
            transaction.commit().await?;
        }
    }
}
