//! What the queue's scripts decide. Scripts write a fact's fields by position.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::standing::Status;
use crate::{
    campaign::{self, Life, QueueRules, Record, Terms},
    ledger::{Session, params},
    risk,
};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact<'a> {
    Campaign(campaign::Fact),
    Joined {
        number: u32,
        user: &'a str,
        attempt: i64,
        name: &'a str,
        order_key: i64,
    },
    Ordered {
        number: u32,
        order: &'a str,
        amount_fen: i64,
        store: &'a str,
    },
    #[serde(borrow)]
    Boosted(Boosted<'a>),
    /// Its `boosts` were undone.
    Unboosted {
        number: u32,
        order_key: i64,
        boosts: i64,
    },
    #[serde(borrow)]
    Risk(risk::Fact<'a>),
    Moved {
        number: u32,
        order_key: i64,
    },
    /// `win_number` counts the campaign's wins from 1.
    Settled {
        number: u32,
        user: &'a str,
        status: Status,
        win_number: i64,
    },
    /// The ticket has come within `notify_rank`, for the first time.
    Neared {
        number: u32,
        user: &'a str,
        rank: u32,
    },
    Keyed {
        key: &'a str,
        fingerprint: &'a str,
        count: i64,
    },
    /// Ends every entry.
    Progressed(Life, Progress),
}

#[derive(Clone, Copy, Deserialize)]
pub struct Boosted<'a> {
    pub number: u32,
    pub owner: &'a str,
    pub helper: &'a str,
    pub helper_name: &'a str,
    pub order_key: i64,
    pub boosts: u16,
    pub from_rank: u32,
    pub to_rank: u32,
}

/// A queue's counters.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Progress {
    pub last_number: u32,
    last_key: i64,
    pub won: i64,
    /// Tickets up to this number were cleared, if they were waiting.
    pub cleared_through: u32,
    next_release_us: i64,
    pub last_win_ms: i64,
    /// Time and wins, both fading with age; their ratio is the recent rate.
    pub recent_ms: f64,
    pub recent_wins: f64,
}

/// All of a queue but its tickets.
#[derive(Clone, Serialize, Deserialize)]
pub struct Header {
    pub terms: Terms,
    pub life: Life,
    pub progress: Progress,
}

impl Header {
    /// With the seq of the last entry that changed the queue.
    pub async fn read(session: &mut Session, campaign: i64) -> Result<(i64, Self)> {
        let sql = "SELECT seq, life, progress FROM queues WHERE campaign = ?";
        let (seq, life, progress): (i64, String, String) = session.one(sql, params![campaign]).await?;
        let terms = Record::read(session, campaign).await?.terms();
        Ok((
            seq,
            Self { terms, life: serde_json::from_str(&life)?, progress: serde_json::from_str(&progress)? },
        ))
    }

    pub fn rules(&self) -> &QueueRules {
        self.terms.queue.as_ref().expect("a campaign never changes its kind")
    }

    pub fn remaining(&self) -> i64 {
        self.rules().quota.0 - self.progress.won
    }
}

/// Tickets up to this number that are stored as waiting have missed.
pub async fn dropped_through(session: &mut Session, campaign: i64) -> Result<i64> {
    let (_, header) = Header::read(session, campaign).await?;
    Ok(if header.has_dropped(u32::MAX) { i64::MAX } else { header.progress.cleared_through.into() })
}
