//! Loads a partition's queues from the ledger into Redis.

use anyhow::Result;
use serde::Serialize;

use super::{Queues, facts::Header, scripts};
use crate::{
    campaign::{Campaign, Kind},
    engine::{Entity, Loader},
    ledger::{Pages, params},
    risk,
};

type TicketRow = (i64, String, String, i64, i64, i64, i64, i64, i64);

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Chunk {
    Header(Box<Header>),
    Tickets(Vec<TicketRow>),
    Boosts(Vec<(String, String)>),
    Keys(Vec<(String, String, i64)>),
    Orders(Vec<(String,)>),
    Marks(Vec<(String, String)>),
}

impl Queues {
    pub(super) async fn rebuild_partition(&self, loader: &mut Loader) -> Result<()> {
        self.rebuild_series_wins(loader).await?;
        for campaign in self.campaigns.live(Kind::Queue, loader.partition).await? {
            if !loader.is_parked(&campaign.entity) {
                self.rebuild_queue(loader, &campaign).await?;
            }
        }
        Ok(())
    }

    async fn rebuild_queue(
        &self,
        loader: &mut Loader,
        Campaign { number, entity, .. }: &Campaign,
    ) -> Result<()> {
        let (ledger, number) = (self.engine.ledger, *number);
        let (_, header) = Header::read(&mut ledger.read().await?, number).await?;
        loader.load(&scripts::REBUILD, entity, &Chunk::Header(header.into())).await?;

        let sql = "SELECT number, user_id, status, attempt, boosts, joined_at_ms, order_key, was_near, undone_boosts FROM tickets \
                   WHERE campaign = ? AND number > ? ORDER BY number";
        let pages = Pages::new(ledger, sql, move |last: Option<&TicketRow>| {
            params![number, last.map_or(0, |row| row.0)]
        });
        loader.load_pages(&scripts::REBUILD, entity, pages, Chunk::Tickets).await?;

        let sql = "SELECT owner_id, helper_id FROM boosts WHERE campaign = ? AND owner_id >= ? \
                   AND (owner_id > ? OR helper_id > ?) ORDER BY owner_id, helper_id";
        let pages = Pages::new(ledger, sql, move |last: Option<&(String, String)>| {
            let (owner, helper) = last.map_or(("", ""), |(owner, helper)| (owner, helper));
            params![number, owner, owner, helper]
        });
        loader.load_pages(&scripts::REBUILD, entity, pages, Chunk::Boosts).await?;

        let sql = "SELECT request_key, fingerprint, result FROM request_keys \
                   WHERE campaign = ? AND request_key > ? ORDER BY request_key";
        let pages = Pages::new(ledger, sql, move |last: Option<&(String, _, _)>| {
            params![number, last.map_or("", |row| &row.0)]
        });
        loader.load_pages(&scripts::REBUILD, entity, pages, Chunk::Keys).await?;

        let sql = "SELECT order_id FROM ticket_orders WHERE campaign = ? AND order_id > ? ORDER BY order_id";
        let pages = Pages::new(ledger, sql, move |last: Option<&(String,)>| {
            params![number, last.map_or("", |row| &row.0)]
        });
        loader.load_pages(&scripts::REBUILD, entity, pages, Chunk::Orders).await?;
        loader
            .load_pages(&scripts::REBUILD, entity, risk::admitted_marks(ledger, &entity.name), Chunk::Marks)
            .await
    }

    /// For every series that has a live campaign, or may have again.
    async fn rebuild_series_wins(&self, loader: &mut Loader) -> Result<()> {
        let sql = "SELECT id FROM series WHERE part = ? AND status = 'running' UNION SELECT series FROM campaigns \
                   WHERE status IN ('scheduled', 'open', 'paused', 'closing') AND part = ? AND series <> ''";
        let (ledger, partition) = (self.engine.ledger, loader.partition);
        let all: Vec<(String,)> =
            ledger.read().await?.all(sql, params![i64::from(partition), i64::from(partition)]).await?;
        for (series,) in all {
            let entity = Entity { partition, name: "".into(), keys: vec![scripts::wins_key(&series)] };
            loader.load(&scripts::REBUILD_WINS, &entity, &[(); 0]).await?;
            let sql = "SELECT user_id, COUNT(*) FROM series_wins WHERE series = ? AND user_id > ? \
                       GROUP BY user_id ORDER BY user_id";
            let pages = Pages::new(ledger, sql, move |last: Option<&(String, i64)>| {
                params![&series, last.map_or("", |row| &row.0)]
            });
            loader.load_pages(&scripts::REBUILD_WINS, &entity, pages, |rows| rows).await?;
        }
        Ok(())
    }
}
