//! Loads a partition's group campaigns from the ledger into Redis.

use anyhow::Result;
use serde::Serialize;

use super::{
    Groups, REBUILD,
    facts::Header,
    rows::{Group, SeatStatus},
};
use crate::{
    campaign::{Campaign, Kind},
    engine::Loader,
    ledger::{Pages, params},
    risk,
};

const GROUPS_A_CHUNK: i64 = 200;

/// As `lua/group/frame.lua` holds it.
type Packed = (i64, i64, i64, Vec<(i64, String, i64, i64, i64)>);

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Chunk {
    Header(Box<Header>),
    Groups(Vec<(String, Packed)>),
    Opened(Vec<(i64, String)>),
    Marks(Vec<(String, String)>),
    /// A group's number, a user, and their units in it.
    Users(Vec<(i64, String, i64)>),
}

fn pack(group: Group) -> (String, Packed) {
    let seats = group.seats.into_iter().filter(|seat| seat.is_taken()).map(|seat| {
        let held_until_ms = if seat.status == SeatStatus::Held { seat.held_until_ms } else { 0 };
        (seat.number, seat.user, seat.units, held_until_ms, seat.amount_fen)
    });
    (group.id, (group.size, group.min_size, group.expires_at_ms, seats.collect()))
}

impl Groups {
    pub(super) async fn rebuild_partition(&self, loader: &mut Loader) -> Result<()> {
        for campaign in self.campaigns.live(Kind::Group, loader.partition).await? {
            if !loader.is_parked(&campaign.entity) {
                self.rebuild_campaign(loader, &campaign).await?;
            }
        }
        Ok(())
    }

    async fn rebuild_campaign(
        &self,
        loader: &mut Loader,
        Campaign { number, entity, .. }: &Campaign,
    ) -> Result<()> {
        let (ledger, campaign) = (self.engine.ledger, *number);
        let (_, header) = Header::read(&mut ledger.read().await?, campaign).await?;
        loader.load(&REBUILD, entity, &Chunk::Header(header.into())).await?;

        let sql = "SELECT number, id FROM buying_groups WHERE campaign = ? AND number > ? ORDER BY number";
        let pages = Pages::new(ledger, sql, move |last: Option<&(i64, String)>| {
            params![campaign, last.map_or(0, |row| row.0)]
        });
        loader.load_pages(&REBUILD, entity, pages, Chunk::Opened).await?;
        loader.load_pages(&REBUILD, entity, risk::admitted_marks(ledger, &entity.name), Chunk::Marks).await?;

        let sql = "SELECT g.number, s.user_id, s.units FROM buying_groups g JOIN seats s ON s.group_id = g.id \
                   WHERE g.campaign = ? AND g.number >= ? AND (g.number > ? OR s.user_id > ?) \
                   AND CONCAT(g.status, '') <> 'failed' AND s.status IN ('held', 'paid') ORDER BY g.number, s.user_id";
        let pages = Pages::new(ledger, sql, move |last: Option<&(i64, String, i64)>| {
            let (group, user) = last.map_or((0, ""), |row| (row.0, &row.1));
            params![campaign, group, group, user]
        });
        loader.load_pages(&REBUILD, entity, pages, Chunk::Users).await?;

        let filter =
            "campaign = ? AND status = 'open' AND ended_at_ms = 0 AND number > ? ORDER BY number LIMIT ?";
        let mut after = 0;
        loop {
            let groups =
                Group::all(&mut ledger.read().await?, filter, params![campaign, after, GROUPS_A_CHUNK])
                    .await?;
            let Some(last) = groups.last() else { return Ok(()) };
            after = last.number;
            loader.load(&REBUILD, entity, &Chunk::Groups(groups.into_iter().map(pack).collect())).await?;
        }
    }
}
