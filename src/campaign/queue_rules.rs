//! The `queue` part of a spec.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::protocol::{Error, Fen, Result, Within};

#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct QueueRules {
    pub quota: Within<1, 100_000_000>,
    pub release: Release,
    pub boost: Option<Boost>,
    pub min_spend_fen: Option<Fen>,
    pub idle_timeout_s: Option<Within<1, 86_400>>,
    /// The rank from which `nearly_your_turn` is sent: 3 unless given, and 0 for never.
    pub notify_rank: Option<Within<0, 20>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Manual,
    Auto,
    AtClose,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Release {
    pub mode: Mode,
    pub per_minute: Option<Within<1, 600_000>>,
    pub min_wait_s: Option<Within<0, 2_592_000>>,
    pub min_boosts: Option<Within<0, 60_000>>,
}

/// The bounds keep every order key within the 53 bits that Redis holds exactly.
#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Boost {
    pub seconds: Option<Within<1, 86_400>>,
    pub places: Option<Within<1, 100_000_000>>,
    #[serde(default = "Within::<1, 60_000>::of::<10>")]
    pub max_per_ticket: Within<1, 60_000>,
    #[serde(default = "Within::<1, 1_000_000>::of::<3>")]
    pub max_per_helper: Within<1, 1_000_000>,
}

impl QueueRules {
    pub fn min_wait_s(&self) -> i64 {
        self.release.min_wait_s.map_or(0, |seconds| seconds.0)
    }

    pub fn min_boosts(&self) -> i64 {
        self.release.min_boosts.map_or(0, |boosts| boosts.0)
    }

    pub fn boost_seconds(&self) -> i64 {
        self.boost.and_then(|boost| boost.seconds).map_or(0, |seconds| seconds.0)
    }

    pub(super) fn check(&self) -> Result<()> {
        let (is_auto, has_pace) = (self.release.mode == Mode::Auto, self.release.per_minute.is_some());
        let fault = if self.boost.is_some_and(|boost| boost.seconds.is_some() == boost.places.is_some()) {
            "boost: give either `seconds` or `places`"
        } else if has_pace && !is_auto {
            "release.per_minute: only the mode `auto` has a pace"
        } else if is_auto && !has_pace && self.min_wait_s() == 0 && self.min_boosts() == 0 {
            "release: the mode `auto` needs `per_minute`, `min_wait_s` or `min_boosts`"
        } else if self.min_boosts() > self.boost.map_or(0, |boost| boost.max_per_ticket.0) {
            "release.min_boosts: no ticket can get that many; it needs a `boost` with as high a `max_per_ticket`"
        } else {
            return Ok(());
        };
        Err(Error::bad_request(format!("queue.{fault}")))
    }
}
