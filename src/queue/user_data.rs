//! A user's tickets and boosts.

use anyhow::Result;

use super::{Queues, board, dropped_through};
use crate::{
    ledger::{Session, params},
    protocol::Masked,
    user_data::Export,
};

/// The campaign and the owner of each boost that a user gave.
pub struct BoostsGiven(Vec<(i64, String)>);

pub async fn export(export: &mut Export<'_>) -> Result<()> {
    let sql = "SELECT DISTINCT campaign FROM tickets WHERE user_id = ? ORDER BY campaign";
    let campaigns: Vec<(i64,)> = export.snapshot.all(sql, params![export.user]).await?;
    export.sections.entry("tickets").or_default();
    for (campaign,) in campaigns {
        let sql = "SELECT c.id AS campaign, t.number, t.name, \
                   CASE WHEN t.status = 'waiting' AND t.number <= ? THEN 'missed' ELSE t.status END AS status, \
                   t.boosts, t.joined_at_ms FROM tickets t JOIN campaigns c ON c.number = t.campaign \
                   WHERE t.user_id = ? AND t.campaign = ? ORDER BY t.attempt";
        let dropped_through = dropped_through(&mut export.snapshot, campaign).await?;
        export.add_with("tickets", sql, params![dropped_through, export.user, campaign]).await?;
    }
    // The subquery keeps the databases to one pass over the boosts.
    let sql = "SELECT (SELECT id FROM campaigns WHERE number = boosts.campaign) AS campaign, ticket, \
               helper_name AS name, at_ms FROM boosts WHERE helper_id = ?";
    export.add("boosts_given", sql).await
}

/// Scans the boosts, since an index by helper would nearly double the cost of storing each.
/// So it comes before the erasure's transaction, and holds up no writer.
pub async fn find_boosts(session: &mut Session, user: &str) -> Result<BoostsGiven> {
    session
        .all("SELECT campaign, owner_id FROM boosts WHERE helper_id = ?", params![user])
        .await
        .map(BoostsGiven)
}

pub async fn erase(transaction: &mut Session, user: &str, BoostsGiven(boosts): BoostsGiven) -> Result<()> {
    transaction.execute("UPDATE tickets SET name = '' WHERE user_id = ?", params![user]).await?;
    let rows = boosts.iter().map(|(campaign, owner)| (*campaign, &**owner, user, ""));
    transaction.update_many("boosts", &["campaign", "owner_id", "helper_id"], &["helper_name"], rows).await
}

impl Queues {
    /// Takes an erased name out of this node's mirrors.
    pub async fn forget(&self, user: &str) -> Result<()> {
        let mut session = self.engine.ledger.read().await?;
        let sql = "SELECT campaign, number FROM tickets WHERE user_id = ? AND name = ''";
        let tickets: Vec<(i64, i64)> = session.all(sql, params![user]).await?;
        let sql = "SELECT campaign, MAX(at_ms) FROM boosts WHERE helper_id = ? AND helper_name = '' GROUP BY campaign";
        let boosted: Vec<(i64, i64)> = session.all(sql, params![user]).await?;
        drop(session);

        for (campaign, number) in tickets {
            let Some(mirror) = self.mirror_if_loaded(campaign).await? else { continue };
            let (number, blank) = (number as u32, Masked::of(""));
            mirror.tickets.change(|line, _| {
                line.boosts
                    .iter_mut()
                    .filter(|boost| boost.number == number)
                    .for_each(|boost| boost.name = blank);
                line.ticket_mut(number)?.name = blank;
                mirror.board.set(line.seq, board::encode(line));
                anyhow::Ok(())
            })?;
        }
        for (campaign, latest_at_ms) in boosted {
            let Some(mirror) = self.mirror_if_loaded(campaign).await? else { continue };
            // A mirror does not know who gave the few boosts on its board.
            if mirror.tickets.view().boosts.iter().any(|boost| boost.at_ms <= latest_at_ms) {
                self.feed.reload(&self.campaigns.numbered(campaign).await?.entity);
            }
        }
        Ok(())
    }

    async fn mirror_if_loaded(&self, campaign: i64) -> Result<Option<std::sync::Arc<super::QueueMirror>>> {
        let campaign = self.campaigns.numbered(campaign).await?;
        if !self.feed.has_mirror(&campaign.entity).await {
            return Ok(None);
        }
        Ok(Some(self.mirror(campaign).await?))
    }
}
