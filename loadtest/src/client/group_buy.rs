//! A fresh group buy, in which a backend takes seats for shoppers.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{Crowd, user_id};
use crate::check::ensure_fields;
use crate::progress::Progress;

const CAMPAIGN: &str = "groups";
const DAY_S: u64 = 86_400;

pub struct GroupBuy {
    price_fen: usize,
}

#[derive(Clone, Default)]
pub struct Seat {
    pub shopper: usize,
    pub group: String,
    payment: Option<String>,
}

impl GroupBuy {
    pub const SIZE: usize = 5;
    /// Each price that is measured, with its case's name.
    pub const PRICES_FEN: [(&str, usize); 2] = [("free", 0), ("paid", 990)];

    /// A free one grants a coupon. Groups and holds last until `ends_at_ms`, or else a day.
    pub fn create(
        admin: &mut Crowd,
        price_fen: usize,
        stock: usize,
        ends_at_ms: Option<u64>,
    ) -> Result<Self> {
        let coupon = (price_fen == 0).then(|| json!({"kind": "amount_off", "amount_fen": 500}));
        let group = json!({
            "size": Self::SIZE, "stock": stock, "price_fen": price_fen, "expires_in_s": DAY_S, "hold_s": DAY_S,
        });
        let create = json!({
            "op": "campaign.create", "campaign": CAMPAIGN, "title": "Load test", "ends_at_ms": ends_at_ms,
            "reward": coupon, "group": group,
        });
        admin.call_until_available(&create).context("creating the campaign")?;
        Ok(Self { price_fen })
    }

    pub fn board_topic(&self) -> String {
        format!("board:{CAMPAIGN}")
    }

    /// Shoppers `0..count` open a group each.
    pub fn open(&self, backend: &mut Crowd, count: usize) -> Result<Vec<Seat>> {
        let open = |_| json!({"op": "group.open", "campaign": CAMPAIGN, "key": "first"});
        self.take(backend, "opening groups", 0, count, open)
    }

    /// Further shoppers fill the leaders' groups, one group after another.
    pub fn fill(&self, backend: &mut Crowd, leaders: &[Seat]) -> Result<Vec<Seat>> {
        let join =
            |index: usize| json!({"op": "group.join", "group": leaders[index / (Self::SIZE - 1)].group});
        self.take(backend, "joining groups", leaders.len(), leaders.len() * (Self::SIZE - 1), join)
    }

    fn take(
        &self,
        backend: &mut Crowd,
        step: &'static str,
        first_shopper: usize,
        count: usize,
        request: impl Fn(usize) -> Value,
    ) -> Result<Vec<Seat>> {
        let status = if self.price_fen == 0 { "paid" } else { "held" };
        let (expected, mut seats) =
            (json!({"status": status, "amount_fen": self.price_fen}), vec![Seat::default(); count]);
        let request_as = |index| {
            let mut request = request(index);
            request["as"] = user_id(first_shopper + index).into();
            request
        };
        let keep = |index: usize, seat: Value| {
            seats[index] = Seat {
                shopper: first_shopper + index,
                group: seat["group"].as_str().context("a seat has no group")?.into(),
                payment: seat["payment"]["id"].as_str().map(String::from),
            };
            ensure_fields(&seat, &expected)
        };
        backend.ask(count, &Progress::new(step, count), request_as, keep).context(step)?;
        Ok(seats)
    }

    /// Pays in the sandbox, unless the seats are free.
    pub fn pay(&self, backend: &mut Crowd, seats: &[Seat]) -> Result<()> {
        if self.price_fen == 0 {
            return Ok(());
        }
        let pay = |index: usize| json!({"op": "sandbox.pay", "payment": seats[index].payment});
        let (progress, paid) = (Progress::new("paying", seats.len()), json!({"status": "paid"}));
        backend
            .ask(seats.len(), &progress, pay, |_, payment| ensure_fields(&payment, &paid))
            .context("paying")
    }
}

impl Seat {
    pub fn group_topic(&self) -> String {
        format!("group:{}", self.group)
    }
}
