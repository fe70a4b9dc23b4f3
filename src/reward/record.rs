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
    ledger::{Params, Session, from_word, params, word},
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
}

type Row = (String, String, String, String, String, String, i64, i64, String, i64, i64);

impl Reward {
    /// `filter` may go on with an order and a limit.
    pub async fn all(session: &mut Session, filter: &str, params: Params) -> Result<Vec<Self>> {
        let sql = format!(
            "SELECT id, code, user_id, status, terms, source, created_at_ms, expires_at_ms, redemption, \
             (SELECT COUNT(*) FROM reward_flags f WHERE f.id = rewards.id), campaign FROM rewards WHERE {filter}"
        );
        let rows: Vec<Row> = session.all(&sql, params).await?;
        let sql =
            "SELECT id, at_ms, store, order_id, order_fen, discount_fen FROM redemptions WHERE id IN (?..)";
        let redeemed = Vec::from_iter(rows.iter().map(|row| &*row.8).filter(|id| !id.is_empty()));
        let mut redemptions: Vec<(String, i64, String, String, i64, i64)> =
            session.all_among(sql, (), redeemed.into_iter()).await?;

        let read = |(
            id,
            code,
            user,
            status,
            terms,
            source,
            issued_at_ms,
            expires_at_ms,
            redemption,
            flags,
            campaign_number,
        ): Row| {
            let status = match from_word(&status)? {
                Status::Available if expires_at_ms <= clock::now_ms() => Status::Expired,
                status => status,
            };
            let redemption = redemptions.extract_if(.., |row| row.0 == redemption).next();
            let redemption = redemption.map(|(id, at_ms, store, order, amount_fen, discount_fen)| {
                let order = (!order.is_empty()).then_some(RedeemedOrder { id: order, amount_fen });
                let discount_fen = order.is_some().then_some(discount_fen);
                Redemption { id, at_ms, store: (!store.is_empty()).then_some(store), order, discount_fen }
            });
            let (code, terms, source) =
                (code::shown(&code), serde_json::from_str(&terms)?, from_word(&source)?);
            Ok(Self {
                id,
                code,
                user,
                status,
                terms,
                source,
                issued_at_ms,
                expires_at_ms,
                redemption,
                flagged: flags > 0,
                campaign_number,
            })
        };
        rows.into_iter().map(read).collect()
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
