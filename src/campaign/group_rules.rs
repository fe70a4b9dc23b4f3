//! The `group` part of a spec.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::protocol::{Error, Fen, Result, Within};

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Counts {
    #[default]
    People,
    Units,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Checkout {
    #[default]
    Cashier,
    /// The merchant's backend takes the money, and calls `group.confirm`.
    Merchant,
}

/// Prices are for one unit.
#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GroupRules {
    pub size: Within<2, 1000>,
    /// A group that has reached it forms when it expires.
    pub min_size: Option<Within<2, 1000>>,
    /// What the sizes count.
    #[serde(default)]
    pub counts: Counts,
    pub stock: Within<1, 100_000_000>,
    pub price_fen: Fen,
    pub leader_price_fen: Option<Fen>,
    pub list_price_fen: Option<Fen>,
    pub expires_in_s: Within<1, 2_592_000>,
    #[serde(default = "Within::<1, 86_400>::of::<300>")]
    pub hold_s: Within<1, 86_400>,
    /// Units in open and formed groups.
    #[serde(default = "Within::<1, 1_000_000>::of::<1>")]
    pub max_per_user: Within<1, 1_000_000>,
    #[serde(default)]
    pub checkout: Checkout,
}

impl GroupRules {
    pub fn needs_cashier(&self) -> bool {
        self.checkout == Checkout::Cashier
            && self.price_fen.max(self.leader_price_fen.unwrap_or(Within(0))).0 > 0
    }

    pub(super) fn check(&self) -> Result<()> {
        if self.min_size.is_some_and(|min_size| min_size > self.size) {
            return Err(Error::bad_request("group.min_size: must not be above `size`"));
        }
        Ok(())
    }
}
