//! A shop's evening and the morning after. Each is played now, and then moved in the ledger to its side of
//! one midnight in Kathmandu, which is neither a midnight nor a whole hour in UTC.

use serde_json::{Value, json};

use crate::groups::shop::campaign as group_buy;
use crate::money::shop::{Shop, text};
use crate::support::clock::{HOUR_MS, now_ms};
use crate::support::queue::campaign;
use crate::support::{Node, Site, merged};

pub const DAYS: [&str; 2] = ["2024-03-01", "2024-03-02"];
/// 2024-03-01 18:15 UTC.
pub const MIDNIGHT_MS: i64 = 1_709_316_900_000;
const QUARTER_MS: i64 = HOUR_MS / 4;

pub struct TwoDays {
    pub node: Node,
    pub shop: Shop,
}

impl TwoDays {
    pub async fn play(site: &Site) -> Self {
        let (node, shop) = Shop::sandbox(site, &["--time-zone", "Asia/Kathmandu"]).await;
        let this = Self { node, shop };
        this.set_up().await;
        let left_over = this.evening().await;
        move_quarter(site, now_ms(), MIDNIGHT_MS - QUARTER_MS).await;
        let dawn_ms = now_ms();
        this.morning(left_over).await;
        move_quarter(site, dawn_ms, MIDNIGHT_MS).await;
        this
    }

    pub async fn call(&self, op: &str, fields: Value) -> Value {
        self.shop.backend.call(op, fields).await.ok()
    }

    async fn call_as(&self, user: &str, op: &str, fields: Value) -> Value {
        self.shop.backend.call_as(user, op, fields).await.ok()
    }

    async fn set_up(&self) {
        self.call("store.put", json!({"store": "north", "name": "北站店"})).await;
        let both = json!({"stores": ["north", "south"]});
        let tea = json!({"stores": ["north"], "reward": {"kind": "free_order", "up_to_fen": 3000}});
        let cake = merged(both.clone(), json!({"reward": {"kind": "amount_off", "amount_fen": 700}}));
        self.call("campaign.create", merged(campaign("tea", json!({"boost": {"places": 1}})), tea)).await;
        self.call("campaign.create", merged(campaign("cake", json!({})), cake)).await;
        self.call("campaign.create", group_buy(merged(both, json!({"group": {"size": 2}})))).await;
    }

    /// Gives the formed group, the packet, and the reward that was redeemed.
    async fn evening(&self) -> [Value; 3] {
        self.track("view", &["amy", "amy", "bob", "cat"]).await;
        self.track("share", &["amy", "amy"]).await;
        let (amy, bob) = (self.join("amy", "tea").await, self.join("bob", "tea").await);
        self.join("amy", "tea").await;
        for (helper, ticket) in [("bob", &amy), ("eve", &amy), ("eve", &bob)] {
            self.call_as(helper, "queue.boost", json!({"invite": ticket["invite"]})).await;
        }
        self.call("queue.release", json!({"campaign": "tea", "count": 2, "key": "k"})).await;
        let reward = self.redeem("amy", "tea", "north", 2500).await;
        self.join("amy", "cake").await;

        let group =
            self.buy("amy", "group.open", json!({"campaign": "fruit", "key": "k", "store": "north"})).await;
        self.buy("bob", "group.join", json!({"group": group, "store": "south"})).await;
        let packet = self.shop.open(json!({"total_fen": 600})).await;
        self.shop.grab("amy", &packet).await.ok();
        [group, packet.id.into(), reward]
    }

    async fn morning(&self, [group, packet, reward]: [Value; 3]) {
        self.track("view", &["amy", "dan"]).await;
        self.track("share", &["bob"]).await;
        let dan = self.join("dan", "tea").await;
        for helper in ["eve", "fay"] {
            self.call_as(helper, "queue.boost", json!({"invite": dan["invite"]})).await;
        }
        self.redeem("bob", "tea", "north", 4000).await;
        self.call("reward.reverse", json!({"reward": reward, "key": "k"})).await;
        self.call("queue.release", json!({"campaign": "cake", "count": 1, "key": "k"})).await;
        self.redeem("amy", "cake", "south", 2000).await;

        let doomed =
            self.buy("cat", "group.open", json!({"campaign": "fruit", "key": "k", "store": "south"})).await;
        self.call("group.cancel", json!({"group": doomed})).await;
        self.call("group.refund", json!({"group": group, "user": "bob"})).await;
        self.call_as("bob", "packet.grab", json!({"packet": packet})).await;
        self.shop.withdraw("amy", "k", 150).await.ok();
        let totals = json!({
            "received_fen": 3600, "held_fen": 200, "wallets_fen": 250, "refunded_fen": 2000, "paid_out_fen": 150,
            "sales_fen": 1000,
        });
        self.shop.settles_at(totals).await;
    }

    async fn track(&self, event: &str, users: &[&str]) {
        for user in users {
            self.call_as(user, "campaign.track", json!({"campaign": "tea", "event": event})).await;
        }
    }

    async fn join(&self, user: &str, campaign: &str) -> Value {
        self.call_as(user, "queue.join", json!({"campaign": campaign})).await
    }

    async fn buy(&self, user: &str, op: &str, fields: Value) -> Value {
        let mut seat = self.call_as(user, op, fields).await;
        self.call("sandbox.pay", json!({"payment": seat["payment"]["id"]})).await;
        seat["group"].take()
    }

    async fn redeem(&self, user: &str, campaign: &str, store: &str, amount_fen: i64) -> Value {
        let rewards = self.shop.backend.rewards(user).await;
        let code = text(&rewards.iter().find(|reward| reward["campaign"] == campaign).unwrap()["code"]);
        let order = json!({"id": format!("{user}-{campaign}"), "amount_fen": amount_fen});
        self.call("reward.redeem", json!({"code": code, "key": code, "store": store, "order": order})).await["reward"].take()
    }
}

/// Moves all that has not yet been moved, so that the quarter of an hour with `at_ms` in it starts at `to_ms`.
async fn move_quarter(site: &Site, at_ms: i64, to_ms: i64) {
    let (by_ms, unmoved_ms) = (at_ms - at_ms % QUARTER_MS - to_ms, MIDNIGHT_MS + HOUR_MS);
    for (table, column) in [
        ("tallies", "at_ms"),
        ("postings", "at_ms"),
        ("tickets", "joined_at_ms"),
        ("seats", "joined_at_ms"),
        ("redemptions", "at_ms"),
        ("redemptions", "reversed_at_ms"),
    ] {
        site.database
            .execute(&format!(
                "UPDATE {table} SET {column} = {column} - {by_ms} WHERE {column} > {unmoved_ms}"
            ))
            .await;
    }
}
