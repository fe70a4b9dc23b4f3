//! A packet as the ledger has it, and the facts that change it.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::split::Split;
use crate::{
    ledger::{Columns, Params, Row, Session, params},
    risk,
};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Unpaid,
    Open,
    Emptied,
    Expired,
    /// Never paid for. Clients see `expired`.
    #[schemars(skip)]
    Closed,
}

impl Status {
    pub fn is_final(self) -> bool {
        !matches!(self, Self::Unpaid | Self::Open)
    }

    pub fn shown(self) -> Self {
        if self == Self::Closed { Self::Expired } else { self }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct State {
    pub status: Status,
    /// 0 until it opens.
    pub expires_at_ms: i64,
    /// Empty unless it is bound.
    pub chat: String,
    pub grabbed: i64,
    pub grabbed_fen: i64,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Person {
    pub name: String,
    pub avatar: String,
}

/// What never changes.
#[derive(Serialize, Deserialize)]
pub struct Spec {
    pub split: Split,
    pub greeting: String,
    pub sender: Person,
    pub lifetime_s: i64,
    /// The first grabber's chat is to bind it.
    pub binds_chat: bool,
    /// Of the request that made it.
    pub fingerprint: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact<'a> {
    Grabbed {
        share: i64,
        user: &'a str,
        amount_fen: i64,
        name: &'a str,
        avatar: &'a str,
    },
    #[serde(borrow)]
    Risk(risk::Fact<'a>),
    /// Ends every entry.
    State(State),
}

pub struct Record {
    pub id: String,
    pub user: String,
    pub payment: String,
    pub total_fen: i64,
    pub count: i64,
    pub spec: Spec,
    pub created_at_ms: i64,
    pub seq: i64,
    pub state: State,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Grab {
    #[serde(flatten)]
    pub by: Person,
    pub amount_fen: i64,
    pub at_ms: i64,
}

const SELECT: &str = "SELECT id, user_id, payment, total_fen, share_count, spec, created_at_ms, seq, \
                      status, expires_at_ms, chat, grabbed, grabbed_fen FROM packets";

impl Row for Record {
    fn from_columns(columns: &mut Columns) -> Result<Self> {
        Ok(Self {
            id: columns.take()?,
            user: columns.take()?,
            payment: columns.take()?,
            total_fen: columns.take()?,
            count: columns.take()?,
            spec: columns.json()?,
            created_at_ms: columns.take()?,
            seq: columns.take()?,
            state: State {
                status: columns.word()?,
                expires_at_ms: columns.take()?,
                chat: columns.take()?,
                grabbed: columns.take()?,
                grabbed_fen: columns.take()?,
            },
        })
    }
}

impl Record {
    /// `filter` may go on with an order and a limit.
    pub async fn all(session: &mut Session, filter: &str, params: Params) -> Result<Vec<Self>> {
        session.all(&format!("{SELECT} WHERE {filter}"), params).await
    }

    pub async fn among(session: &mut Session, ids: &[&str]) -> Result<Vec<Self>> {
        session.all_among(&format!("{SELECT} WHERE id IN (?..)"), (), ids.iter().copied()).await
    }

    pub async fn read(session: &mut Session, id: &str) -> Result<Option<Self>> {
        Ok(Self::among(session, &[id]).await?.pop())
    }

    pub fn awaits_chat(&self) -> bool {
        self.spec.binds_chat && self.state.chat.is_empty()
    }
}

pub async fn shares(session: &mut Session, packet: &str) -> Result<Vec<i64>> {
    let (shares,): (String,) =
        session.one("SELECT shares FROM packet_shares WHERE packet = ?", params![packet]).await?;
    Ok(serde_json::from_str(&shares)?)
}

/// Up to `limit` grabs after a share, each with its share and its user.
pub async fn grabs(
    session: &mut Session,
    packet: &str,
    after: i64,
    limit: i64,
) -> Result<Vec<(i64, String, Grab)>> {
    let sql = "SELECT share, user_id, name, avatar, amount_fen, at_ms FROM grabs \
               WHERE packet = ? AND share > ? ORDER BY share LIMIT ?";
    let read = |(share, user, name, avatar, amount_fen, at_ms)| {
        (share, user, Grab { by: Person { name, avatar }, amount_fen, at_ms })
    };
    Ok(session.all(sql, params![packet, after, limit]).await?.into_iter().map(read).collect())
}
