//! A reward as the ledger has it.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::code;
use crate::{
    campaign::Offer,
    clock,
    events::{self, Event},
    ledger::{Columns, Params, Row, Session, params, word},
    protocol::Id,
    tally::{Figure, Tally},
};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Available,
    Redeemed,
    Expired,
    Void,
}

impl Status {
    pub const ALL: [Self; 4] = [Self::Available, Self::Redeemed, Self::Expired, Self::Void];
}

/// A reward's status at the time `?`.
pub const SHOWN_STATUS: &str =
    "CASE WHEN status = 'available' AND expires_at_ms <= ? THEN 'expired' ELSE status END";

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Win,
    Consolation,
    Group,
    Batch,
}

/// What a reward is good for, fixed when it is issued.
#[serde_with::skip_serializing_none]
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Terms {
    #[serde(flatten)]
    pub offer: Offer,
    pub title: String,
    pub campaign: Option<Id>,
    /// For a pickup.
    pub units: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
pub struct RedeemedOrder {
    id: String,
    amount_fen: i64,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Redemption {
    #[serde(skip)]
    pub id: String,
    at_ms: i64,
    pub store: Option<String>,
    order: Option<RedeemedOrder>,
    discount_fen: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
pub struct Reward {
    #[serde(rename = "reward")]
    pub id: String,
    pub code: String,
    pub user: String,
    pub status: Status,
    #[serde(flatten)]
    pub terms: Terms,
    pub source: Source,
    pub issued_at_ms: i64,
    pub expires_at_ms: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redemption: Option<Redemption>,
    /// It was used, and the order that earned it was then refunded.
    pub flagged: bool,
    #[serde(skip)]
    campaign_number: i64,
    #[serde(skip)]
    redemption_id: String,
}

impl Row for Redemption {
    fn from_columns(columns: &mut Columns) -> Result<Self> {
        let (id, at_ms, store) = (columns.take()?, columns.take()?, columns.take::<String>()?);
        let order = Some(RedeemedOrder { id: columns.take()?, amount_fen: columns.take()? })
            .filter(|order| !order.id.is_empty());
        let discount_fen = order.is_some().then_some(columns.take()?);
        Ok(Self { id, at_ms, store: (!store.is_empty()).then_some(store), order, discount_fen })
    }
}

impl Row for Reward {
    fn from_columns(columns: &mut Columns) -> Result<Self> {
        let mut reward = Self {
            id: columns.take()?,
            code: code::shown(&columns.take::<String>()?),
            user: columns.take()?,
            status: columns.word()?,
            terms: columns.json()?,
            source: columns.word()?,
            issued_at_ms: columns.take()?,
            expires_at_ms: columns.take()?,
            redemption_id: columns.take()?,
            flagged: columns.take::<i64>()? > 0,
            campaign_number: columns.take()?,
            redemption: None,
        };
        if reward.status == Status::Available && reward.expires_at_ms <= clock::now_ms() {
            reward.status = Status::Expired;
        }
        Ok(reward)
    }
}

impl Reward {
    /// `filter` may go on with an order and a limit.
    pub async fn all(session: &mut Session, filter: &str, params: Params) -> Result<Vec<Self>> {
        let sql = format!(
            "SELECT id, code, user_id, status, terms, source, created_at_ms, expires_at_ms, redemption, \
             (SELECT COUNT(*) FROM reward_flags f WHERE f.id = rewards.id), campaign FROM rewards WHERE {filter}"
        );
        let mut rewards: Vec<Self> = session.all(&sql, params).await?;
        let sql =
            "SELECT id, at_ms, store, order_id, order_fen, discount_fen FROM redemptions WHERE id IN (?..)";
        let ids =
            Vec::from_iter(rewards.iter().map(|reward| &*reward.redemption_id).filter(|id| !id.is_empty()));
        let mut redemptions: Vec<Redemption> = session.all_among(sql, (), ids.into_iter()).await?;
        for reward in &mut rewards {
            reward.redemption = redemptions.extract_if(.., |one| one.id == reward.redemption_id).next();
        }
        Ok(rewards)
    }

    /// A code is as good as the reward, so staff learn it only from its owner.
    pub fn hide_code_from(&mut self, viewer: &crate::edge::Identity) {
        if viewer.is_scoped() {
            self.code.clear();
        }
    }

    pub async fn read(session: &mut Session, id: &str) -> Result<Option<Self>> {
        Ok(Self::all(session, "id = ?", params![id]).await?.pop())
    }

    /// Stores a new status, tells the merchant why, and returns the reward as it then is.
    pub async fn change(
        &self,
        transaction: &mut Session,
        status: Status,
        redemption: &str,
        change: &str,
    ) -> Result<Self> {
        let sql = "UPDATE rewards SET status = ?, redemption = ? WHERE id = ?";
        transaction.execute(sql, params![word(&status), redemption, &self.id]).await?;
        let changed = Self::read(transaction, &self.id).await?.ok_or(sqlx::Error::RowNotFound)?;
        let mut tally = Tally::default();
        for (redemption, sign) in [(&self.redemption, -1), (&changed.redemption, 1)] {
            if let Some(Redemption { store, discount_fen, .. }) = redemption {
                let place = (self.campaign_number, store.as_deref().unwrap_or(""));
                tally.add(place, Figure::Redeemed, clock::now_ms(), sign);
                tally.add(place, Figure::RewardCostFen, clock::now_ms(), sign * discount_fen.unwrap_or(0));
            }
        }
        tally.write(transaction).await?;
        let event = json!({
            "type": "reward_changed", "reward": self.id, "user": self.user, "change": change, "status": changed.status,
            "redemption": changed.redemption, "at_ms": clock::now_ms(),
        });
        events::record(transaction, &[Event::general(&event)?]).await?;
        Ok(changed)
    }
}
