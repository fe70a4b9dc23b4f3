//! The group-buy campaign `fruit`, driven through one node.

use std::ops::Deref;

use serde_json::{Value, json};

use crate::support::{Backend, Node, Reply, Site, merged};

pub const SANDBOX: &[&str] = &["--cashier", "sandbox"];

pub struct Shop(pub Backend);

/// The fields of `campaign.create`: `changes` over groups of 3, a stock of 100 and a price of 1,000 fen.
pub fn campaign(changes: Value) -> Value {
    let group = json!({"size": 3, "stock": 100, "price_fen": 1000, "expires_in_s": 3600});
    merged(json!({"campaign": "fruit", "title": "水果拼团", "group": group}), changes)
}

/// A node with the sandbox cashier, and on it the campaign with these group `rules`.
pub async fn start(site: &Site, rules: Value) -> (Node, Shop) {
    start_with(site, json!({"group": rules})).await
}

pub async fn start_with(site: &Site, changes: Value) -> (Node, Shop) {
    let node = site.node_with(SANDBOX).await;
    let shop = Shop::create(&node, changes).await;
    (node, shop)
}

pub async fn start_two(site: &Site, rules: Value) -> ([Node; 2], [Shop; 2]) {
    let ((first, shop), second) = tokio::join!(start(site, rules), site.node_with(SANDBOX));
    let other = Shop(Backend::of(&second).await);
    ([first, second], [shop, other])
}

pub fn group_of(seat: &Value) -> String {
    seat["group"].as_str().expect("a group's id").to_owned()
}

impl Deref for Shop {
    type Target = Backend;

    fn deref(&self) -> &Backend {
        &self.0
    }
}

impl Shop {
    pub async fn create(node: &Node, changes: Value) -> Self {
        let shop = Self(Backend::of(node).await);
        shop.call("campaign.create", campaign(changes)).await.ok();
        shop
    }

    /// An operation that takes only the campaign.
    pub async fn op(&self, op: &str) -> Reply {
        self.call(op, json!({"campaign": "fruit"})).await
    }

    pub async fn edit(&self, rules: Value) -> Reply {
        self.call("campaign.edit", json!({"campaign": "fruit", "changes": {"group": rules}})).await
    }

    pub async fn open(&self, user: &str) -> Reply {
        self.open_with(user, json!({})).await
    }

    /// Under a fresh key, unless `fields` has one.
    pub async fn open_with(&self, user: &str, fields: Value) -> Reply {
        let key = rand::random::<u64>().to_string();
        self.call_as(user, "group.open", merged(json!({"campaign": "fruit", "key": key}), fields)).await
    }

    pub async fn join(&self, user: &str, group: &str) -> Reply {
        self.join_with(user, group, json!({})).await
    }

    pub async fn join_with(&self, user: &str, group: &str, fields: Value) -> Reply {
        self.call_as(user, "group.join", merged(json!({"group": group}), fields)).await
    }

    pub async fn leave(&self, user: &str, group: &str) -> Reply {
        self.call_as(user, "group.leave", json!({"group": group})).await
    }

    pub async fn cancel(&self, group: &str) -> Reply {
        self.call("group.cancel", json!({"group": group})).await
    }

    pub async fn refund(&self, user: &str, group: &str) -> Reply {
        self.call("group.refund", json!({"group": group, "user": user})).await
    }

    pub async fn pay(&self, seat: &Value) {
        let paid = self.call("sandbox.pay", json!({"payment": seat["payment"]["id"]})).await;
        paid.has(json!({"status": "paid"}));
    }

    /// The first user opens a group and the others join, each paying in turn. Gives it and their seats.
    pub async fn gather(&self, users: &[&str]) -> (String, Vec<Value>) {
        let mut seats = vec![self.open(users[0]).await.ok()];
        let group = group_of(&seats[0]);
        self.pay(&seats[0]).await;
        for user in &users[1..] {
            let seat = self.join(user, &group).await.ok();
            self.pay(&seat).await;
            seats.push(seat);
        }
        (group, seats)
    }

    pub async fn state(&self, group: &str) -> Value {
        self.call("get", json!({"topic": format!("group:{group}")})).await.ok()["state"].take()
    }

    pub async fn board(&self) -> Value {
        self.call("get", json!({"topic": "board:fruit"})).await.ok()["state"].take()
    }

    /// Waits until the group has the `expected` fields.
    pub async fn reaches(&self, group: &str, expected: Value) {
        self.awaits("get", json!({"topic": format!("group:{group}")}), json!({"state": expected})).await;
    }

    pub async fn payment_reaches(&self, seat: &Value, expected: Value) {
        self.awaits("payment.get", json!({"payment": seat["payment"]["id"]}), expected).await;
    }

    /// Waits until all that was paid for the seat, and no more, is back with its payer.
    pub async fn is_refunded(&self, seat: &Value) {
        self.payment_reaches(seat, json!({"refunding_fen": 0, "refunded_fen": seat["amount_fen"]})).await;
    }

    /// Waits until the audit finds no fault, and these totals.
    pub async fn balances(&self, held_fen: i64, sales_fen: i64, refunded_fen: i64) {
        let totals = json!({
            "received_fen": held_fen + sales_fen + refunded_fen,
            "held_fen": held_fen,
            "sales_fen": sales_fen,
            "refunded_fen": refunded_fen,
        });
        self.awaits("audit", json!({}), json!({"balanced": true, "faults": [], "totals": totals})).await;
    }
}
