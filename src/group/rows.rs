//! Groups and seats as the ledger has them.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    digest::derived_id,
    ledger::{Columns, Params, Row, Session},
};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Open,
    Formed,
    Failed,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SeatStatus {
    Held,
    Paid,
    Lapsed,
    /// Left while it was held.
    Left,
    /// Left after it was paid, or refunded by an admin after its group formed.
    Refunded,
}

pub struct Seat {
    pub group: String,
    pub number: i64,
    pub campaign: i64,
    pub user: String,
    pub name: String,
    pub units: i64,
    pub amount_fen: i64,
    pub store: String,
    pub meta: String,
    pub payment: String,
    pub joined_at_ms: i64,
    pub held_until_ms: i64,
    pub status: SeatStatus,
    pub order: String,
    /// Empty unless its money is to go back.
    pub refund_reason: String,
}

pub struct Group {
    pub id: String,
    pub number: i64,
    pub size: i64,
    pub min_size: i64,
    pub fingerprint: String,
    pub opened_at_ms: i64,
    pub expires_at_ms: i64,
    pub status: Status,
    pub seq: i64,
    pub ended_at_ms: i64,
    /// In the order in which they were taken.
    pub seats: Vec<Seat>,
}

const SELECT_SEATS: &str = "SELECT group_id, number, campaign, user_id, name, units, amount_fen, store, meta, payment, \
                            joined_at_ms, held_until_ms, status, order_id, refund_reason FROM seats";
const SELECT_GROUPS: &str = "SELECT id, number, size, min_size, fingerprint, opened_at_ms, expires_at_ms, status, seq, \
                             ended_at_ms FROM buying_groups";

/// It starts with the campaign and the seat, so that a batch of seats touches few pages of an index.
/// The rest follows from the user and the time, so that a restored backup cannot give it to another seat.
pub fn payment_id(group: &str, seat: i64, user: &str, held_until_ms: i64) -> String {
    format!(
        "{}{:07x}{}",
        &group[2..super::CAMPAIGN_DIGITS],
        seat & 0xfff_ffff,
        &derived_id(&(group, seat, user, held_until_ms))[..11]
    )
}

/// The seats that have ever been paid, in the groups of these seats.
pub async fn paid_seats(session: &mut Session, seats: &[(&str, i64)]) -> Result<HashSet<(String, i64)>> {
    let groups = BTreeSet::from_iter(seats.iter().map(|(group, _)| *group));
    let sql = "SELECT group_id, number FROM seats WHERE status IN ('paid', 'refunded') AND group_id IN (?..)";
    Ok(session.all_among(sql, (), groups.into_iter()).await?.into_iter().collect())
}

pub fn some_text(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}

impl Row for Seat {
    fn from_columns(columns: &mut Columns) -> Result<Self> {
        Ok(Self {
            group: columns.take()?,
            number: columns.take()?,
            campaign: columns.take()?,
            user: columns.take()?,
            name: columns.take()?,
            units: columns.take()?,
            amount_fen: columns.take()?,
            store: columns.take()?,
            meta: columns.take()?,
            payment: columns.take()?,
            joined_at_ms: columns.take()?,
            held_until_ms: columns.take()?,
            status: columns.word()?,
            order: columns.take()?,
            refund_reason: columns.take()?,
        })
    }
}

impl Seat {
    /// `filter` may go on with an order and a limit.
    pub async fn all(session: &mut Session, filter: &str, params: Params) -> Result<Vec<Self>> {
        session.all(&format!("{SELECT_SEATS} WHERE {filter}"), params).await
    }

    pub async fn of_groups(session: &mut Session, groups: &[&str]) -> Result<Vec<Self>> {
        let sql = format!("{SELECT_SEATS} WHERE group_id IN (?..) ORDER BY group_id, number");
        session.all_among(&sql, (), groups.iter().copied()).await
    }

    /// Whether it counts in its group.
    pub fn is_taken(&self) -> bool {
        matches!(self.status, SeatStatus::Held | SeatStatus::Paid)
    }

    pub fn shown_status(&self) -> SeatStatus {
        if self.refund_reason.is_empty() { self.status } else { SeatStatus::Refunded }
    }

    pub fn meta(&self) -> Option<Value> {
        serde_json::from_str(&self.meta).ok()
    }
}

impl Row for Group {
    fn from_columns(columns: &mut Columns) -> Result<Self> {
        Ok(Self {
            id: columns.take()?,
            number: columns.take()?,
            size: columns.take()?,
            min_size: columns.take()?,
            fingerprint: columns.take()?,
            opened_at_ms: columns.take()?,
            expires_at_ms: columns.take()?,
            status: columns.word()?,
            seq: columns.take()?,
            ended_at_ms: columns.take()?,
            seats: Vec::new(),
        })
    }
}

impl Group {
    /// `filter` may go on with an order and a limit.
    pub async fn all(session: &mut Session, filter: &str, params: Params) -> Result<Vec<Self>> {
        let rows = session.all(&format!("{SELECT_GROUPS} WHERE {filter}"), params).await?;
        Self::with_seats(session, rows).await
    }

    pub async fn among(session: &mut Session, ids: &[&str]) -> Result<Vec<Self>> {
        let rows =
            session.all_among(&format!("{SELECT_GROUPS} WHERE id IN (?..)"), (), ids.iter().copied()).await?;
        Self::with_seats(session, rows).await
    }

    async fn with_seats(session: &mut Session, mut groups: Vec<Self>) -> Result<Vec<Self>> {
        let mut seats = HashMap::<_, Vec<_>>::new();
        for seat in Seat::of_groups(session, &Vec::from_iter(groups.iter().map(|group| &*group.id))).await? {
            seats.entry(seat.group.clone()).or_default().push(seat);
        }
        groups.iter_mut().for_each(|group| group.seats = seats.remove(&group.id).unwrap_or_default());
        Ok(groups)
    }

    /// The user's latest seat.
    pub fn seat_of(&self, user: &str) -> Option<&Seat> {
        self.seats.iter().rfind(|seat| seat.user == user)
    }
}
