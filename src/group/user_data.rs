//! A user's seats.

use anyhow::Result;

use super::Groups;
use crate::{
    feed::Freshness,
    ledger::{Session, params},
    user_data::Export,
};

pub async fn export(export: &mut Export<'_>) -> Result<()> {
    let sql = "SELECT group_id, name, units, amount_fen, store, meta, status, order_id, joined_at_ms FROM seats WHERE user_id = ?";
    export.add("seats", sql).await?;
    export.name_payments("SELECT payment FROM seats WHERE user_id = ? AND payment <> ''").await
}

pub async fn erase(transaction: &mut Session, user: &str) -> Result<()> {
    transaction
        .execute("UPDATE seats SET name = '', meta = '' WHERE user_id = ?", params![user])
        .await
        .map(drop)
}

impl Groups {
    /// Takes an erased name out of this node's mirrors.
    pub async fn forget(&self, user: &str) -> Result<()> {
        let sql = "SELECT campaign, group_id, number FROM seats WHERE user_id = ? AND name = ''";
        let seats: Vec<(i64, String, i64)> = self.engine.ledger.read().await?.all(sql, params![user]).await?;
        for (campaign, group, seat) in seats {
            let campaign = self.campaigns.numbered(campaign).await?;
            if self.feed.has_mirror(&campaign.entity).await {
                self.mirror(&campaign, Freshness::Current).await?.forget_name(&group, seat);
            }
        }
        Ok(())
    }
}
