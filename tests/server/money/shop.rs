//! Packets and wallets, driven through one node by a merchant's backend.

use serde_json::{Value, json};

use crate::support::backend::Backend;
use crate::support::cashier::{Cashier, call_back};
use crate::support::reply::has;
use crate::support::wait::poll;
use crate::support::{Node, Reply, Site, assert_has, merged, token};

pub const SANDBOX: [&str; 2] = ["--cashier", "sandbox"];
pub const LEADER: &str = "lee";

pub struct Shop {
    pub backend: Backend,
    /// `None` with the sandbox.
    cashier: Option<Cashier>,
}

pub struct Packet {
    pub id: String,
    pub payment: String,
}

impl Packet {
    pub fn created(reply: &Reply) -> Self {
        Self { id: text(&reply.ok()["packet"]), payment: text(&reply.ok()["payment"]["id"]) }
    }

    pub fn topic(&self) -> String {
        format!("packet:{}", self.id)
    }

    /// The fields of an operation that takes only the packet.
    pub fn named(&self) -> Value {
        json!({"packet": self.id})
    }
}

#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text")).to_owned()
}

#[track_caller]
pub fn amount_fen(reply: &Reply) -> i64 {
    reply.ok()["amount_fen"].as_i64().expect("an amount")
}

/// The fields of `packet.create`: `changes` over 300 fen in three equal shares, under a new key.
pub fn packet(changes: Value) -> Value {
    let key = rand::random::<u64>().to_string();
    merged(json!({"key": key, "total_fen": 300, "count": 3, "split": "equal"}), changes)
}

pub fn leader_token() -> String {
    token::sign(
        json!({"sub": LEADER, "name": "李团长", "avatar": "https://cdn.test/lee.png", "leader": true}),
    )
}

/// Waits until what `look` gives has the `expected` fields.
pub async fn becomes(expected: Value, look: impl AsyncFn() -> Value) {
    if poll(async || has(&look().await, &expected).then_some(())).await.is_none() {
        assert_has(&look().await, &expected);
    }
}

impl Shop {
    pub async fn sandbox(site: &Site, flags: &[&str]) -> (Node, Self) {
        Self::in_sandbox(site.node_with(&[&SANDBOX, flags].concat()).await).await
    }

    pub async fn in_sandbox(node: Node) -> (Node, Self) {
        let backend = Backend::of(&node).await;
        (node, Self { backend, cashier: None })
    }

    pub async fn real(site: &Site, cashier: &Cashier, flags: &[&str]) -> (Node, Self) {
        let node = cashier.node(site, flags).await;
        let backend = Backend::of(&node).await;
        (node, Self { backend, cashier: Some(cashier.clone()) })
    }

    pub fn patient(self) -> Self {
        Self { backend: self.backend.patient(), ..self }
    }

    pub async fn create(&self, changes: Value) -> Reply {
        let leader = json!({"as": {"user": LEADER, "name": LEADER, "leader": true}});
        self.backend.call("packet.create", packet(merged(leader, changes))).await
    }

    pub async fn unpaid(&self, changes: Value) -> Packet {
        Packet::created(&self.create(changes).await)
    }

    pub async fn open(&self, changes: Value) -> Packet {
        let packet = self.unpaid(changes).await;
        self.pay(&packet).await;
        if self.cashier.is_some() {
            self.shows(&packet, json!({"status": "open"})).await;
        }
        packet
    }

    pub async fn pay(&self, packet: &Packet) {
        if self.cashier.is_some() {
            return self.end(&packet.payment, "paid").await;
        }
        self.backend
            .call("sandbox.pay", json!({"payment": packet.payment}))
            .await
            .has(json!({"status": "paid"}));
    }

    /// Has the real cashier end an order and call back.
    pub async fn end(&self, id: &str, status: &'static str) {
        let callback = self.cashier.as_ref().unwrap().end(id, status);
        assert_eq!(self.call_back(&callback).await, 200, "{callback}");
    }

    pub async fn call_back(&self, callback: &Value) -> u16 {
        call_back(self.backend.address, callback).await
    }

    pub async fn grab(&self, user: &str, packet: &Packet) -> Reply {
        self.backend.call_as(user, "packet.grab", packet.named()).await
    }

    /// Has the user grab the whole of a new packet.
    pub async fn fund(&self, user: &str, amount_fen: i64) -> Packet {
        let packet = self.open(json!({"total_fen": amount_fen, "count": 1})).await;
        self.grab(user, &packet).await.has(json!({"amount_fen": amount_fen}));
        packet
    }

    pub async fn state(&self, packet: &Packet) -> Value {
        self.backend.call("get", json!({"topic": packet.topic()})).await.ok()["state"].take()
    }

    pub async fn shows(&self, packet: &Packet, expected: Value) {
        becomes(expected, async || self.state(packet).await).await;
    }

    pub async fn payment_becomes(&self, packet: &Packet, expected: Value) {
        let fields = json!({"payment": packet.payment});
        becomes(expected, async || self.backend.call("payment.get", fields.clone()).await.ok()).await;
    }

    pub async fn balance_fen(&self, user: &str) -> i64 {
        self.backend.call_as(user, "wallet.get", json!({})).await.ok()["balance_fen"].as_i64().unwrap()
    }

    pub async fn withdraw(&self, user: &str, key: &str, amount_fen: i64) -> Reply {
        self.backend.call_as(user, "wallet.withdraw", json!({"key": key, "amount_fen": amount_fen})).await
    }

    /// Waits for exactly one parked job, and gives it.
    pub async fn parked_job(&self) -> Value {
        becomes(json!([{}]), async || self.parked_jobs().await).await;
        self.parked_jobs().await[0].take()
    }

    pub async fn parked_jobs(&self) -> Value {
        self.backend.call("job.list", json!({})).await.ok()["items"].take()
    }

    pub async fn retry(&self, job: &Value) -> Reply {
        self.backend.call("job.retry", json!({"job": job["job"]})).await
    }

    pub async fn audit(&self) -> Value {
        self.backend.call("audit", json!({})).await.ok()
    }

    /// Waits for these totals, with zero for any not named. The books must balance all the while.
    pub async fn settles_at(&self, totals: Value) {
        let zeros = json!({
            "received_fen": 0, "held_fen": 0, "wallets_fen": 0, "refunding_fen": 0,
            "refunded_fen": 0, "withdrawing_fen": 0, "paid_out_fen": 0, "sales_fen": 0,
        });
        becomes(merged(zeros, totals), async || self.balanced_totals().await).await;
    }

    pub async fn balanced_totals(&self) -> Value {
        let mut audit = self.audit().await;
        assert_has(&audit, &json!({"balanced": true, "faults": []}));
        audit["totals"].take()
    }
}
