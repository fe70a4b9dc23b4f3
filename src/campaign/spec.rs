//! What a merchant says about a campaign.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use super::{GroupRules, Mode, Offer, QueueRules, RiskRules};
use crate::protocol::{Error, Id, InstantMs, Prose, Result, StoreId, Text, Within, frame};

const MAX_STORES: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Queue,
    Group,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    pub campaign: Id,
    pub title: Text<1, 128>,
    pub rules_text: Option<Prose<8000>>,
    /// Absent for every store.
    pub stores: Option<Vec<StoreId>>,
    /// Absent for all goods.
    pub goods: Option<Vec<Text<1, 64>>>,
    pub starts_at_ms: Option<InstantMs>,
    pub ends_at_ms: Option<InstantMs>,
    pub reward: Option<Offer>,
    /// For those who miss in a queue.
    pub consolation: Option<Offer>,
    /// For each boost given.
    pub helper_points: Option<Within<1, 1_000_000>>,
    pub risk: Option<RiskRules>,
    pub queue: Option<QueueRules>,
    pub group: Option<GroupRules>,
}

/// The part of a spec that scripts decide by.
#[derive(Clone, Serialize, Deserialize)]
pub struct Terms {
    pub starts_at_ms: Option<InstantMs>,
    pub ends_at_ms: Option<InstantMs>,
    /// A person's wins across the campaign's series.
    pub max_wins: Option<i64>,
    /// For a device, a phone and an address.
    pub join_caps: [i64; 3],
    pub boost_caps: [i64; 3],
    pub queue: Option<QueueRules>,
    pub group: Option<GroupRules>,
}

impl Spec {
    pub fn kind(&self) -> Kind {
        if self.group.is_some() { Kind::Group } else { Kind::Queue }
    }

    pub fn terms(&self, max_wins: Option<i64>) -> Terms {
        Terms {
            starts_at_ms: self.starts_at_ms,
            ends_at_ms: self.ends_at_ms,
            max_wins,
            join_caps: self.risk.unwrap_or_default().join_caps(),
            boost_caps: self.risk.unwrap_or_default().boost_caps(),
            queue: self.queue,
            group: self.group,
        }
    }

    /// Checks what no single field shows.
    pub fn check(&self) -> Result<()> {
        let fault = match (self.starts_at_ms, self.ends_at_ms) {
            _ if self.stores.as_ref().is_some_and(|stores| !(1..=MAX_STORES).contains(&stores.len())) => {
                "stores: name 1 to 1000 stores, or leave it out for all"
            }
            _ if self.goods.as_ref().is_some_and(Vec::is_empty) => {
                "goods: name some, or leave it out for all"
            }
            (Some(start), Some(end)) if end <= start => "ends_at_ms: must be after starts_at_ms",
            (_, None) if self.queue.is_some_and(|queue| queue.release.mode == Mode::AtClose) => {
                "ends_at_ms: the mode `at_close` needs it"
            }
            _ if self.queue.is_some() == self.group.is_some() => "give either `queue` or `group`",
            _ if self.group.is_some() && (self.consolation.is_some() || self.helper_points.is_some()) => {
                "only a queue has `consolation` and `helper_points`"
            }
            _ => {
                self.reward.iter().try_for_each(|offer| offer.check("reward"))?;
                self.consolation.iter().try_for_each(|offer| offer.check("consolation"))?;
                self.group.iter().try_for_each(GroupRules::check)?;
                return self.queue.iter().try_for_each(QueueRules::check);
            }
        };
        Err(Error::bad_request(fault))
    }

    /// For a new spec, or an edit of `earlier`.
    pub fn check_expiries(&self, earlier: Option<&Self>) -> Result<()> {
        let (reward, consolation) =
            earlier.map_or((None, None), |earlier| (earlier.reward.as_ref(), earlier.consolation.as_ref()));
        self.reward.iter().try_for_each(|offer| offer.check_expiry("reward", reward))?;
        self.consolation.iter().try_for_each(|offer| offer.check_expiry("consolation", consolation))
    }
}

/// Applies a JSON merge patch, which may not touch the field that identifies the spec.
pub fn patched<T: Serialize + DeserializeOwned>(
    spec: &T,
    changes: &Map<String, Value>,
    id_field: &str,
) -> Result<T> {
    let mut json = serde_json::to_value(spec).map_err(anyhow::Error::from)?;
    if changes.get(id_field).is_some_and(|id| *id != json[id_field]) {
        return Err(Error::bad_request(format!("changes: `{id_field}` cannot change")));
    }
    json_patch::merge(&mut json, &Value::Object(changes.clone()));
    frame::typed(&json).map_err(|cause| Error::bad_request(format!("changes: {cause}")))
}
