//! Pages of groups and seats.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    GroupId, Groups,
    rows::{Group, Seat, SeatStatus, Status, some_text},
    shown::Summary,
};
use crate::{
    campaign::Kind,
    edge::{Access, Caller, Table},
    feed::Freshness,
    ledger::{from_word, params, word},
    protocol::{Cursor, Id, Limit, Page, Paging, Result},
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListOpen {
    campaign: Id,
    after: Option<Cursor>,
    #[serde(default)]
    limit: Limit,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct List {
    campaign: Id,
    status: Option<Status>,
    after: Option<i64>,
    #[serde(default)]
    limit: Limit,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListMembers {
    group: GroupId,
    after: Option<i64>,
    #[serde(default)]
    limit: Limit,
}

#[derive(Serialize, JsonSchema)]
struct Listed {
    #[serde(flatten)]
    summary: Summary,
    status: Status,
    opened_at_ms: i64,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct SeatDetails {
    group: String,
    campaign: Id,
    /// The group's.
    status: Status,
    seat_status: SeatStatus,
    user: String,
    name: String,
    units: i64,
    amount_fen: i64,
    payment: Option<String>,
    order: Option<String>,
    store: Option<String>,
    meta: Option<Value>,
    joined_at_ms: i64,
}

fn details(seat: &Seat, campaign: &Id, status: Status) -> SeatDetails {
    let text = |text| some_text(text).map(String::from);
    SeatDetails {
        group: seat.group.clone(),
        campaign: campaign.clone(),
        status,
        seat_status: seat.shown_status(),
        user: seat.user.clone(),
        name: seat.name.clone(),
        units: seat.units,
        amount_fen: seat.amount_fen,
        payment: text(&seat.payment),
        order: text(&seat.order),
        store: text(&seat.store),
        meta: seat.meta(),
        joined_at_ms: seat.joined_at_ms,
    }
}

impl Groups {
    pub(super) fn register_lists(&'static self, table: &mut Table) {
        table.operation("group.open_list", Access::Anyone, move |caller, list| self.list_open(caller, list));
        table.operation("group.mine", Access::Shopper, move |caller, paging| self.list_mine(caller, paging));
        table.operation("group.list", Access::Staff, move |caller, list| self.list(caller, list));
        table.operation("group.members", Access::Staff, move |caller, list| self.list_members(caller, list));
    }

    async fn list_members(
        &'static self,
        caller: Caller,
        ListMembers { group, after, limit }: ListMembers,
    ) -> Result<Page<SeatDetails, i64>> {
        let campaign = self.campaigns.reach(&caller, &self.campaign_of(&group).await?.id).await?;
        let group = self.read(&group).await?;
        let later = group.seats.iter().filter(|seat| seat.number > after.unwrap_or(0)).take(limit.to_fetch());
        Ok(Page::of(
            later.map(|seat| (seat.number, details(seat, &campaign.id, group.status))).collect(),
            limit,
        ))
    }

    async fn list_open(
        &'static self,
        caller: Caller,
        ListOpen { campaign, after, limit }: ListOpen,
    ) -> Result<Page<Summary, Cursor>> {
        let campaign = self.campaigns.reach_of(Kind::Group, &caller, &campaign).await?;
        let after = after.as_ref().map_or(Ok((0, 0)), Cursor::numbers)?;
        let groups =
            self.mirror(&campaign, Freshness::Current).await?.fullest(after, limit.to_fetch()).into_iter();
        Ok(Page::of(
            groups.map(|((left, number), group)| (Cursor::at(left, &number.to_string()), group)).collect(),
            limit,
        ))
    }

    async fn list(
        &'static self,
        caller: Caller,
        List { campaign, status, after, limit }: List,
    ) -> Result<Page<Listed, i64>> {
        let number = self.campaigns.reach_of(Kind::Group, &caller, &campaign).await?.number;
        let counts =
            self.campaigns.record(&campaign).await?.spec.group.map(|rules| rules.counts).unwrap_or_default();
        let mut params = params![number, after.unwrap_or(i64::MAX)];
        let has_status = params.equal_if_any("status", status.as_ref().map(word));
        let filter = format!("campaign = ? AND number < ? AND {has_status} ORDER BY number DESC LIMIT ?");
        params.push(limit.to_fetch() as i64);
        let groups = Group::all(&mut self.engine.ledger.snapshot().await?, &filter, params).await?;
        let listed = |group: Group| {
            let summary = group.state(&campaign, counts).summary(&group.id);
            (group.number, Listed { summary, status: group.status, opened_at_ms: group.opened_at_ms })
        };
        Ok(Page::of(groups.into_iter().map(listed).collect(), limit))
    }

    async fn list_mine(
        &self,
        caller: Caller,
        Paging { after, limit }: Paging<Cursor>,
    ) -> Result<Page<SeatDetails, Cursor>> {
        // A seat's campaign and number, as one number that sorts the same way.
        const SEAT_KEY: &str = "campaign * 4294967296 + number";
        let (at_ms, key) = after.as_ref().map_or(Ok((i64::MAX, 0)), Cursor::numbers)?;
        let filter = format!(
            "user_id = ? AND joined_at_ms <= ? AND (joined_at_ms < ? OR {SEAT_KEY} < ?) \
             ORDER BY joined_at_ms DESC, campaign DESC, number DESC LIMIT ?"
        );
        let mut snapshot = self.engine.ledger.snapshot().await?;
        let seats = Seat::all(
            &mut snapshot,
            &filter,
            params![&*caller.user, at_ms, at_ms, key, limit.to_fetch() as i64],
        )
        .await?;
        let sql = "SELECT g.id, g.status, c.id FROM buying_groups g JOIN campaigns c ON c.number = g.campaign WHERE g.id IN (?..)";
        let groups: Vec<(String, String, String)> =
            snapshot.all_among(sql, (), seats.iter().map(|seat| &*seat.group)).await?;
        let mut items = Vec::new();
        for seat in seats {
            let (_, status, campaign) =
                groups.iter().find(|group| group.0 == seat.group).ok_or_else(super::not_found)?;
            let cursor = Cursor::at(seat.joined_at_ms, &(seat.campaign << 32 | seat.number).to_string());
            items.push((cursor, details(&seat, &from_word(campaign)?, from_word(status)?)));
        }
        Ok(Page::of(items, limit))
    }
}
