//! The rules that a run may choose, and their form on the wire.

use serde_json::{Value, json};

pub const HOUR_S: usize = 3600;

#[derive(Clone, Copy)]
pub enum Boost {
    Places(usize),
    /// Longer than any run, so the model needs no clock: more boosts come first, then arrival.
    AnHour,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    #[default]
    Manual,
    Auto,
    /// At a pace so high that it only cuts a release into small groups.
    Paced,
    AtClose,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Release {
    pub mode: Mode,
    /// Zero, or longer than any run: only boosts by seconds can make a ticket ripe.
    pub min_wait_s: usize,
    pub min_boosts: usize,
}

pub struct Rules {
    pub quota: usize,
    pub boost: Boost,
    pub max_per_ticket: usize,
    pub max_per_helper: usize,
    pub release: Release,
    pub min_spend_fen: Option<usize>,
}

pub struct Order {
    pub id: String,
    pub amount_fen: usize,
    pub in_our_store: bool,
}

impl Rules {
    pub fn to_json(&self) -> Value {
        let (unit, amount) = match self.boost {
            Boost::Places(places) => ("places", places),
            Boost::AnHour => ("seconds", HOUR_S),
        };
        let boost = json!({unit: amount, "max_per_ticket": self.max_per_ticket, "max_per_helper": self.max_per_helper});
        let mut rules = json!({"quota": self.quota, "boost": boost});
        if let Some(min_spend_fen) = self.min_spend_fen {
            rules["min_spend_fen"] = min_spend_fen.into();
        }
        rules
    }
}

impl Order {
    pub fn to_json(&self) -> Value {
        let mut order = json!({"id": self.id, "amount_fen": self.amount_fen});
        if !self.in_our_store {
            order["store"] = "elsewhere".into();
        }
        order
    }
}

impl Release {
    pub fn to_patch(self) -> Value {
        let (mode, per_minute) = match self.mode {
            Mode::Manual => ("manual", None),
            Mode::Auto => ("auto", None),
            Mode::Paced => ("auto", Some(6000)),
            Mode::AtClose => ("at_close", None),
        };
        json!({"mode": mode, "per_minute": per_minute, "min_wait_s": self.min_wait_s, "min_boosts": self.min_boosts})
    }
}
