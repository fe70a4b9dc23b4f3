//! The events of the `me` topic.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::Event;

#[serde_with::skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Personal<'a> {
    Won { campaign: &'a str, number: u32, under_review: Option<bool>, at_ms: i64 },
    Reward { reward: &'a str, kind: &'a str, campaign: Option<&'a str>, at_ms: i64 },
    GroupFormed(Membership<'a>),
    GroupFailed(Membership<'a>),
    PacketGrabbed { packet: &'a str, amount_fen: i64, at_ms: i64 },
    Refunded { payment: &'a str, amount_fen: i64, reason: &'a str, at_ms: i64 },
    Withdrawal { withdrawal: &'a str, status: &'a str, amount_fen: i64, at_ms: i64 },
}

#[serde_with::skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Membership<'a> {
    pub group: &'a str,
    pub campaign: &'a str,
    pub units: i64,
    pub amount_fen: i64,
    pub store: Option<&'a str>,
    pub meta: Option<Value>,
    pub at_ms: i64,
}

impl Personal<'_> {
    pub fn to(&self, user: &str) -> Result<Event> {
        Event::new(user, self)
    }
}
