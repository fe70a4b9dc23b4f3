//! Rewards: issued in the transaction that earns them, and redeemed once, at a counter.

mod code;
mod issuing;
mod points;
mod record;
mod redeeming;
mod taking_back;

pub use issuing::{Cause, Grant, Issuer};
pub use points::give_points;
pub use taking_back::{TakenBack, reverse_order, take_back};

use crate::{
    edge::{Access, Caller, Table},
    ledger::{Ledger, NEWEST_FIRST, params, word},
    protocol::{Cursor, Limit, Page, Result},
};
use record::{Reward, Status};

pub struct Rewards {
    pub ledger: &'static Ledger,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct List {
    status: Option<Status>,
    after: Option<Cursor>,
    #[serde(default)]
    limit: Limit,
}

impl Rewards {
    pub fn register(&'static self, table: &mut Table) {
        table.operation("reward.list", Access::Shopper, move |caller, list| self.list(caller, list));
        self.register_redeeming(table);
        self.register_taking_back(table);
        self.register_points(table);
    }

    async fn list(
        &self,
        caller: Caller,
        List { status, after, limit }: List,
    ) -> Result<Page<Reward, Cursor>> {
        let shown_status =
            "CASE WHEN status = 'available' AND expires_at_ms <= ? THEN 'expired' ELSE status END";
        let filter = format!("user_id = ? AND ? IN ('', {shown_status}) AND {NEWEST_FIRST}");
        let params = params![&*caller.user, status.as_ref().map_or("", word), crate::clock::now_ms()];
        let rewards =
            Reward::all(&mut self.ledger.read().await?, &filter, params.newest_first(after.as_ref(), limit)?)
                .await?;
        Ok(Page::of(
            rewards.into_iter().map(|reward| (Cursor::at(reward.issued_at_ms, &reward.id), reward)).collect(),
            limit,
        ))
    }
}
