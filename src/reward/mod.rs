//! Rewards: issued in the transaction that earns them, and redeemed once, at a counter.

mod code;
mod expiring;
mod issuing;
mod lists;
mod points;
mod record;
mod redeeming;
mod taking_back;
pub mod user_data;

pub use issuing::{Cause, Grant, Issuer, exists};
pub use points::give_points;
pub use taking_back::{TakenBack, reverse_order, take_back};

use crate::{campaign::Campaigns, edge::Table, ledger::Ledger};
use record::Reward;

pub struct Rewards {
    pub ledger: &'static Ledger,
    pub campaigns: &'static Campaigns,
}

impl Rewards {
    pub fn register(&'static self, table: &mut Table) {
        self.register_lists(table);
        self.register_redeeming(table);
        self.register_taking_back(table);
        self.register_points(table);
    }
}
