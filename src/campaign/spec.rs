//! What a merchant says about a campaign.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use super::{Mode, QueueRules};
use crate::protocol::{Error, Fen, Id, InstantMs, Prose, Result, StoreId, Text, frame};

const MAX_STORES: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Queue,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Offer {
    FreeOrder { up_to_fen: Fen },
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
    pub queue: QueueRules,
}

/// The part of a spec that scripts decide by.
#[derive(Clone, Serialize, Deserialize)]
pub struct Terms {
    pub starts_at_ms: Option<InstantMs>,
    pub ends_at_ms: Option<InstantMs>,
    /// A person's wins across the campaign's series.
    pub max_wins: Option<i64>,
    pub queue: QueueRules,
}

impl Spec {
    pub fn kind(&self) -> Kind {
        Kind::Queue
    }

    pub fn terms(&self, max_wins: Option<i64>) -> Terms {
        Terms { starts_at_ms: self.starts_at_ms, ends_at_ms: self.ends_at_ms, max_wins, queue: self.queue }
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
            (_, None) if self.queue.release.mode == Mode::AtClose => {
                "ends_at_ms: the mode `at_close` needs it"
            }
            _ => return self.queue.check(),
        };
        Err(Error::bad_request(fault))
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
