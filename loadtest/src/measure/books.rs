//! What the workloads with money in them share: the server's flags, and the checks at the end.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::check::ensure_fields;
use crate::client::{Crowd, Outcome, Packet, Target, number_in, user_id};
use crate::progress::Progress;

/// Play money, and caps that no run reaches.
pub const FLAGS: &[&str] = &[
    "--cashier=sandbox",
    "--packet-max-shares=50000",
    "--packet-daily-fen=4000000000",
    "--withdraw-daily-fen=4000000000",
];

/// The audit must pass, and show these totals.
pub fn audit(target: &Target, totals: &Value) -> Result<()> {
    let report = Crowd::admins(target, 1)?.call(&json!({"op": "audit"})).context("auditing")?;
    ensure_fields(&report, &json!({"balanced": true}))?;
    ensure_fields(&report["totals"], totals)
}

pub fn ensure_one_reward_each(target: &Target, shoppers: &[usize]) -> Result<()> {
    let list = |index: usize| json!({"op": "reward.list", "as": user_id(shoppers[index])});
    let progress = Progress::new("checking rewards", shoppers.len());
    Crowd::backend(target)?.ask(shoppers.len(), &progress, list, |_, page| {
        ensure!(page["items"].as_array().is_some_and(|items| items.len() == 1), "wrong rewards: {page}");
        Ok(())
    })
}

/// What each shopper was told that they got from one packet.
pub struct Takings {
    amounts_fen: Vec<usize>,
}

impl Takings {
    pub fn new(shoppers: usize) -> Self {
        Self { amounts_fen: vec![0; shoppers] }
    }

    pub fn record(&mut self, shopper: usize, outcome: Outcome) -> Result<()> {
        if !outcome.as_ref().is_err_and(|refusal| refusal.is("sold_out")) {
            self.amounts_fen[shopper] = number_in(&outcome?, "amount_fen")?;
        }
        Ok(())
    }

    /// The replies must add up to the packet, each wallet must agree with its reply, and the audit must pass.
    pub fn check(&self, target: &Target, packet: &Packet) -> Result<()> {
        let Packet { shares, total_fen, .. } = *packet;
        let winners = self.amounts_fen.iter().filter(|&&amount_fen| amount_fen > 0).count();
        let taken_fen: usize = self.amounts_fen.iter().sum();
        ensure!(
            (winners, taken_fen) == (shares, total_fen),
            "wrong outcome: {winners} shoppers got {taken_fen} fen from {shares} shares of {total_fen} in all"
        );
        let shoppers = self.amounts_fen.len();
        Crowd::backend(target)?.ask(
            shoppers,
            &Progress::new("checking wallets", shoppers),
            |shopper| json!({"op": "wallet.get", "as": user_id(shopper)}),
            |shopper, wallet| ensure_fields(&wallet, &json!({"balance_fen": self.amounts_fen[shopper]})),
        )?;
        audit(target, &json!({"received_fen": total_fen, "wallets_fen": total_fen}))
    }
}
