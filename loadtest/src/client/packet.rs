//! A red packet, paid for through the sandbox cashier.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{Crowd, user_id};
use crate::random;

pub struct Packet {
    pub id: String,
    pub shares: usize,
    pub total_fen: usize,
}

impl Packet {
    pub const LEADER: &str = "leader";
    pub const MEAN_SHARE_FEN: usize = 50;

    /// `split` is `lucky` or `equal`.
    pub fn open(admin: &mut Crowd, shares: usize, split: &str) -> Result<Self> {
        let total_fen = shares * Self::MEAN_SHARE_FEN;
        let create = json!({
            "op": "packet.create", "as": {"user": Self::LEADER, "leader": true}, "key": random::hex::<8>()?,
            "count": shares, "total_fen": total_fen, "split": split,
        });
        let created = admin.call(&create).context("creating a packet")?;
        let pay = json!({"op": "sandbox.pay", "as": Self::LEADER, "payment": created["payment"]["id"]});
        admin.call(&pay).context("paying for a packet")?;
        Ok(Self { id: created["packet"].as_str().context("a packet has no id")?.into(), shares, total_fen })
    }

    pub fn topic(&self) -> String {
        format!("packet:{}", self.id)
    }

    pub fn grab_request(&self) -> Value {
        json!({"op": "packet.grab", "packet": self.id})
    }

    pub fn grab_request_as(&self, shopper: usize) -> Value {
        json!({"op": "packet.grab", "packet": self.id, "as": user_id(shopper)})
    }
}
