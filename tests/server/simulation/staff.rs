//! What staff and admins do to a run.

use rand::RngExt;
use rand::seq::IndexedRandom;
use serde_json::{Value, json};

use super::model::Outcome;
use super::rules::{Boost, HOUR_S, Mode, Release};
use super::run::Run;

impl Run {
    /// One random operation. The run must have had a ticket.
    pub async fn staff_step(&mut self) {
        let number = self.any_recent_number();
        match self.rng.random_range(0..100) {
            0..60 if self.model.is_paused() => self.set_paused(false).await,
            0..15 => self.set_paused(true).await,
            // How far a later boost by seconds takes a moved ticket depends on the clock.
            15..55 if matches!(self.model.rules.boost, Boost::Places(_)) => {
                let to_rank = self.rng.random_range(1..30);
                let expected = self.model.move_to(number, to_rank);
                self.send("queue.move", json!({"number": number, "to_rank": to_rank}), expected).await;
            }
            55..65 => self.switch_to(self.model.rules.release.mode).await,
            65..70 if self.model.winners() > 1 => self.set_quota(self.model.winners() - 1).await,
            70..75 => self.set_quota(100 + number).await,
            75..77 => self.clear().await,
            _ => {
                let expected = self.model.disqualify(number);
                self.send("queue.disqualify", json!({"number": number}), expected).await;
            }
        }
    }

    /// Opens the campaign in this mode, with new thresholds.
    pub async fn switch_to(&mut self, mode: Mode) {
        // Without a high threshold, everyone would soon have won.
        let least = if matches!(mode, Mode::Auto | Mode::Paced) { 2 } else { 0 };
        let min_boosts = self.rng.random_range(least..=least + 1);
        let min_wait_s = *[0, 0, 0, HOUR_S / 2, HOUR_S * 5 / 2].choose(&mut self.rng).unwrap();
        self.model.rules.release = Release { mode, min_wait_s, min_boosts };
        self.edit(json!({"release": self.model.rules.release.to_patch()}), Ok(json!({}))).await;
        self.set_paused(false).await;
    }

    pub async fn clear(&mut self) {
        let (expected, key) = (self.model.clear(), format!("clear{}", self.rng.random::<u64>()));
        self.send("queue.clear", json!({"key": key}), expected).await;
    }

    /// Turns the idle timeout on until it has done its work. Every other shopper must be watching.
    pub async fn evict_sleepers(&mut self) {
        for sleeper in self.sleepers.clone() {
            self.join(0, &sleeper).await;
        }
        self.edit(json!({"idle_timeout_s": 2}), Ok(json!({}))).await;
        self.model.remove("evicted", |user| self.sleepers.iter().any(|sleeper| sleeper == user));
        self.server_catches_up().await;
        self.edit(json!({"idle_timeout_s": null}), Ok(json!({}))).await;
    }

    /// Ends the campaign in the mode `at_close`, with little of the quota left.
    pub async fn close(&mut self) {
        self.switch_to(Mode::AtClose).await;
        self.steps(30).await;
        self.set_quota(self.model.winners() + 4).await;
        let expected = self.model.end();
        self.send("campaign.end", json!({}), expected).await;
        self.server_catches_up().await;
    }

    async fn set_paused(&mut self, paused: bool) {
        let expected = self.model.set_paused(paused);
        self.send(if paused { "campaign.pause" } else { "campaign.resume" }, json!({}), expected).await;
    }

    async fn set_quota(&mut self, quota: usize) {
        let expected = self.model.set_quota(quota);
        self.edit(json!({"quota": quota}), expected).await;
    }

    async fn edit(&mut self, rules: Value, expected: Outcome) {
        self.send("campaign.edit", json!({"changes": {"queue": rules}}), expected).await;
    }
}
