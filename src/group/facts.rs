//! What the group scripts decide. Scripts write a fact's fields by position.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::rows::{SeatStatus, Status};
use crate::{
    campaign::{self, Life, Record, Terms},
    ledger::{Session, params},
    risk,
};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact<'a> {
    Campaign(campaign::Fact),
    Opened {
        group: &'a str,
        number: i64,
        size: i64,
        min_size: i64,
        expires_at_ms: i64,
        fingerprint: &'a str,
    },
    #[serde(borrow)]
    Seated(Seated<'a>),
    #[serde(borrow)]
    Risk(risk::Fact<'a>),
    Paid {
        group: &'a str,
        seat: i64,
        order: &'a str,
    },
    Freed {
        group: &'a str,
        seat: i64,
        status: SeatStatus,
    },
    Ended {
        group: &'a str,
        outcome: Outcome,
    },
    /// Ends every entry.
    Progressed(Life, Progress),
}

#[derive(Clone, Copy, Deserialize)]
pub struct Seated<'a> {
    pub group: &'a str,
    pub seat: i64,
    pub user: &'a str,
    pub name: &'a str,
    pub units: i64,
    pub amount_fen: i64,
    /// 0 for a seat that needs no payment.
    pub held_until_ms: i64,
    pub store: &'a str,
    pub meta: &'a str,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Formed,
    Expired,
    /// Its last seat was freed.
    Emptied,
    Cancelled,
}

impl Outcome {
    pub fn status(self) -> Status {
        if self == Self::Formed { Status::Formed } else { Status::Failed }
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Progress {
    pub last_seat: i64,
    /// Units held or sold.
    pub taken: i64,
}

/// All of a group campaign but its groups.
#[derive(Serialize)]
pub struct Header {
    pub terms: Terms,
    pub life: Life,
    pub progress: Progress,
}

impl Header {
    /// With the seq of the last entry that changed the campaign.
    pub async fn read(session: &mut Session, campaign: i64) -> Result<(i64, Self)> {
        let sql = "SELECT seq, life, last_seat, taken FROM group_campaigns WHERE campaign = ?";
        let (seq, life, last_seat, taken): (i64, String, i64, i64) =
            session.one(sql, params![campaign]).await?;
        let terms = Record::read(session, campaign).await?.terms();
        Ok((seq, Self { terms, life: serde_json::from_str(&life)?, progress: Progress { last_seat, taken } }))
    }
}

impl Seated<'_> {
    pub fn status(&self) -> SeatStatus {
        if self.held_until_ms == 0 { SeatStatus::Paid } else { SeatStatus::Held }
    }
}
