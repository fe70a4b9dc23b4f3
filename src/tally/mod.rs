//! Counts things in the transaction that causes them, so that a report never has to scan what it counts.

pub mod user_data;
mod visits;

use std::{collections::BTreeMap, time::Duration};

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use visits::{Visits, count_newcomers};

use crate::{
    campaign::Record,
    clock,
    ledger::{Ledger, Session, params, word},
};

pub const MINUTE_MS: i64 = 60_000;
const QUARTER_HOUR_MS: i64 = 15 * MINUTE_MS;
const RECENT_MS: i64 = 60 * MINUTE_MS;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Figure {
    Views,
    Visitors,
    Shares,
    Sharers,
    Joins,
    Boosts,
    Newcomers,
    Wins,
    Rewards,
    Redeemed,
    RewardCostFen,
    GroupsOpened,
    GroupsFormed,
    GroupsFailed,
    Packets,
    PacketsFen,
    Grabs,
    GrabbedFen,
}

/// One transaction's counts, by minute, campaign, store and figure.
#[derive(Default)]
pub struct Tally(BTreeMap<(i64, i64, String, Figure), i64>);

/// Where a campaign's figure is counted: in the store given, else in the campaign's only one, else in none.
pub fn place<'a>(campaign: &'a Record, store: &'a str) -> (i64, &'a str) {
    match campaign.spec.stores.as_deref() {
        Some([only]) if store.is_empty() => (campaign.number, only),
        _ => (campaign.number, store),
    }
}

impl Tally {
    pub fn add(&mut self, (campaign, store): (i64, &str), figure: Figure, at_ms: i64, amount: i64) {
        if amount != 0 {
            *self.0.entry((at_ms - at_ms % MINUTE_MS, campaign, store.into(), figure)).or_default() += amount;
        }
    }

    /// The events' lock must be held, unless only the campaign's partition writes these figures.
    pub async fn write(self, transaction: &mut Session) -> Result<()> {
        let (mut quarters, mut minutes) = (BTreeMap::<_, i64>::new(), BTreeMap::<_, i64>::new());
        for ((at_ms, campaign, store, figure), amount) in &self.0 {
            *quarters
                .entry((at_ms - at_ms % QUARTER_HOUR_MS, *campaign, &**store, word(figure)))
                .or_default() += amount;
            if matches!(figure, Figure::Joins | Figure::Boosts | Figure::Wins) {
                *minutes.entry((*campaign, *at_ms, word(figure))).or_default() += amount;
            }
        }
        transaction
            .add_many("tallies", &["at_ms", "campaign", "store", "figure", "value"], quarters.into_iter())
            .await?;
        transaction
            .add_many("recent_tallies", &["campaign", "at_ms", "figure", "value"], minutes.into_iter())
            .await
    }
}

pub async fn trim_recent_forever(ledger: &Ledger) {
    loop {
        tokio::time::sleep(Duration::from_millis(QUARTER_HOUR_MS as u64)).await;
        if let Ok(mut session) = ledger.write().await {
            session
                .execute("DELETE FROM recent_tallies WHERE at_ms < ?", params![clock::now_ms() - RECENT_MS])
                .await
                .ok();
        }
    }
}
