//! The reward that a spec or a batch names.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    clock,
    protocol::{Error, Fen, InstantMs, Result, StoreId, Text, Within},
};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OfferKind {
    FreeOrder,
    AmountOff,
    PercentOff,
    Points,
    /// The goods of a group that formed. No spec can name it.
    Pickup,
}

impl OfferKind {
    pub const ALL: [Self; 5] =
        [Self::FreeOrder, Self::AmountOff, Self::PercentOff, Self::Points, Self::Pickup];
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Offer {
    pub kind: OfferKind,
    /// The most that a free order or a percent coupon takes off.
    pub up_to_fen: Option<Fen>,
    pub amount_fen: Option<Within<1, 1_000_000_000>>,
    pub percent: Option<Within<1, 99>>,
    pub points: Option<Within<1, 1_000_000_000>>,
    pub min_spend_fen: Option<Fen>,
    /// 30 days, unless this or `expires_at_ms` is given.
    pub valid_s: Option<Within<1, 315_360_000>>,
    pub expires_at_ms: Option<InstantMs>,
    /// The campaign's, unless given.
    pub stores: Option<Vec<StoreId>>,
    pub goods: Option<Vec<Text<1, 64>>>,
}

impl Offer {
    pub fn pickup() -> Self {
        serde_json::from_value(serde_json::json!({"kind": OfferKind::Pickup}))
            .expect("every other field is optional")
    }

    /// `field` is where the request has it.
    pub fn check(&self, field: &str) -> Result<()> {
        let (needed, allowed): (_, &[_]) = match self.kind {
            OfferKind::FreeOrder => ("up_to_fen", &[]),
            OfferKind::AmountOff => ("amount_fen", &["min_spend_fen"]),
            OfferKind::PercentOff => ("percent", &["up_to_fen", "min_spend_fen"]),
            OfferKind::Points => ("points", &[]),
            OfferKind::Pickup => {
                return Err(Error::bad_request(format!("{field}.kind: only a group gives a pickup")));
            }
        };
        let fields = serde_json::json!(self);
        let of_coupons = |name| {
            self.kind != OfferKind::Points && ["valid_s", "expires_at_ms", "stores", "goods"].contains(&name)
        };
        let mut names = fields.as_object().into_iter().flatten().map(|(name, _)| name.as_str());
        let fault = if fields.get(needed).is_none() {
            format!("missing field `{needed}`")
        } else if let Some(name) = names
            .find(|&name| !(["kind", needed].contains(&name) || allowed.contains(&name) || of_coupons(name)))
        {
            format!("this kind has no field `{name}`")
        } else if self.valid_s.is_some() && self.expires_at_ms.is_some() {
            "give either `valid_s` or `expires_at_ms`".into()
        } else if self.stores.as_ref().is_some_and(Vec::is_empty)
            || self.goods.as_ref().is_some_and(Vec::is_empty)
        {
            "`stores` and `goods` must name some, or be left out".into()
        } else {
            return Ok(());
        };
        Err(Error::bad_request(format!("{field}: {fault}")))
    }

    /// For a new offer, or an edit of `earlier`. A date that has passed since it was given is no fault.
    pub fn check_expiry(&self, field: &str, earlier: Option<&Self>) -> Result<()> {
        let is_new = earlier.is_none_or(|earlier| earlier.expires_at_ms != self.expires_at_ms);
        if is_new && self.expires_at_ms.is_some_and(|instant| instant.0 <= clock::now_ms()) {
            return Err(Error::bad_request(format!("{field}: `expires_at_ms` is in the past")));
        }
        Ok(())
    }

    /// What it takes off an order.
    pub fn discount_fen(&self, order_fen: i64) -> i64 {
        let discount_fen = match self.kind {
            OfferKind::FreeOrder => order_fen,
            OfferKind::AmountOff => self.amount_fen.map_or(0, |amount| amount.0),
            OfferKind::PercentOff => order_fen * self.percent.map_or(0, |percent| percent.0) / 100,
            OfferKind::Points | OfferKind::Pickup => 0,
        };
        discount_fen.min(self.up_to_fen.map_or(i64::MAX, |most| most.0)).min(order_fen)
    }
}
