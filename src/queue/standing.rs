//! Where a ticket stands, as its owner sees it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::facts::Header;
use crate::campaign::{self, Mode};

/// After this long without a release, or five usual gaps if that is longer, the rate is unknown.
const LULL_MS: f64 = 600_000.0;

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    None,
    Waiting,
    Won,
    Missed,
    Left,
    Evicted,
    Disqualified,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, JsonSchema)]
pub struct Standing {
    pub status: Status,
    pub number: Option<u32>,
    /// From 1; null unless waiting.
    pub rank: Option<u32>,
    /// Null if unknown.
    pub eta_s: Option<u32>,
    pub boosts: u16,
}

/// A waiting ticket's number, rank and boosts, and when it joined.
pub type Waiting = (u32, u32, u16, i64);

impl Header {
    pub fn standing(&self, (number, rank, boosts, joined_at_ms): Waiting, now_ms: i64) -> Standing {
        let eta_s = self
            .eta_ms(rank.into(), boosts.into(), joined_at_ms, now_ms)
            .map(|ms| (ms / 1000.0).ceil() as u32);
        Standing { status: Status::Waiting, number: Some(number), rank: Some(rank), eta_s, boosts }
    }

    fn eta_ms(&self, rank: i64, boosts: i64, joined_at_ms: i64, now_ms: i64) -> Option<f64> {
        let rules = self.rules();
        if self.life.status != campaign::Status::Open
            || rank > self.remaining()
            || boosts < rules.min_boosts()
        {
            return None;
        }
        let until = |at_ms: i64| (at_ms - now_ms).max(0) as f64;
        let turn_ms = match (rules.release.mode, rules.release.per_minute) {
            (Mode::AtClose, _) => until(self.terms.ends_at_ms?.0),
            (Mode::Auto, Some(pace)) => (rank * 60_000) as f64 / pace.0 as f64,
            (Mode::Auto, None) => 0.0,
            (Mode::Manual, _) => rank as f64 * self.recent_ms_per_win(now_ms)?,
        };
        let wait_s = rules.min_wait_s() - boosts * rules.boost_seconds();
        Some(if wait_s > 0 { turn_ms.max(until(joined_at_ms + wait_s * 1000)) } else { turn_ms })
    }

    fn recent_ms_per_win(&self, now_ms: i64) -> Option<f64> {
        let progress = &self.progress;
        let ms_per_win = (progress.recent_wins > 0.0).then(|| progress.recent_ms / progress.recent_wins)?;
        let lull_ms = (now_ms - progress.last_win_ms) as f64;
        (lull_ms < LULL_MS.max(5.0 * ms_per_win)).then_some(ms_per_win)
    }
}
