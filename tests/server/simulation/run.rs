//! Sends random operations to random nodes, and compares each reply with the model's.

use std::cell::RefCell;
use std::rc::Rc;

use futures_util::future::join_all;
use rand::rngs::StdRng;
use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::model::{Model, Outcome, Shared};
use super::rules::{Boost, Order, Release, Rules};
use crate::support::queue::{pipelined, users};
use crate::support::reply::has;
use crate::support::{Node, Queue, Reply, Series, assert_has};

const SHOPPERS: usize = 40;
const QUOTA: usize = 15;
const MIN_SPEND_FEN: usize = 1000;

pub struct Run {
    pub model: Model,
    pub shoppers: Vec<String>,
    /// Shoppers who never watch their tickets.
    pub(super) sleepers: Vec<String>,
    /// The campaign through each node.
    queues: Vec<Queue>,
    /// Every invite given out, by ticket number, those of finished tickets too.
    invites: Vec<String>,
    history: Vec<String>,
    pub(super) rng: StdRng,
}

pub fn seeded_rng() -> StdRng {
    let seed = std::env::var("TEST_SEED").map_or_else(|_| rand::random(), |seed| seed.parse().unwrap());
    println!("TEST_SEED={seed}");
    StdRng::seed_from_u64(seed)
}

fn rules(boost: Boost) -> Rules {
    let release = Release::default();
    Rules { quota: QUOTA, boost, max_per_ticket: 5, max_per_helper: 3, release, min_spend_fen: None }
}

impl Run {
    pub async fn create(nodes: &[Node], campaign: &str, boost: Boost, rng: &mut StdRng) -> Self {
        let rules = rules(boost);
        Queue::create_named(&nodes[0], campaign, rules.to_json()).await;
        Self::on(nodes, campaign, Model::new(rules, Rc::default()), campaign, rng).await
    }

    /// Today's campaigns in two stores of a series that needs an order and allows one win a person.
    pub async fn create_series(nodes: &[Node], boost: Boost, rng: &mut StdRng) -> Vec<Self> {
        // No run can use up this quota before it means to.
        let rules = || Rules { quota: 100, min_spend_fen: Some(MIN_SPEND_FEN), ..rules(boost) };
        let series = Series::running(json!({"queue": rules().to_json(), "max_wins_per_user": 1}));
        let series = series.create(&nodes[0].admin().await).await;
        let shared = Rc::new(RefCell::new(Shared::with_cap(1)));
        let mut runs = Vec::new();
        for store in ["north", "south"] {
            let model = Model::new(rules(), shared.clone());
            let mut run = Self::on(nodes, &series.campaign(store), model, "daily", rng).await;
            run.sleepers = users("sleeper", SHOPPERS / 2);
            runs.push(run);
        }
        runs
    }

    async fn on(nodes: &[Node], campaign: &str, model: Model, crowd: &str, rng: &mut StdRng) -> Self {
        let queues = join_all(nodes.iter().map(|node| Queue::existing(node, campaign))).await;
        let initials = ['a', 'Z', '小', '🧋'].into_iter().cycle().take(SHOPPERS);
        let shoppers = initials.enumerate().map(|(n, initial)| format!("{initial}{n}-{crowd}")).collect();
        let rng = StdRng::from_rng(rng);
        Self { model, shoppers, sleepers: vec![], queues, invites: vec![], history: vec![], rng }
    }

    /// For runs with faults: see [`Queue::patient`].
    pub fn patient(mut self) -> Self {
        self.queues = self.queues.drain(..).map(Queue::patient).collect();
        self
    }

    pub fn campaign(&self) -> &str {
        &self.queues[0].id
    }

    pub async fn steps(&mut self, count: usize) {
        for _ in 0..count {
            self.step().await;
        }
    }

    /// One random operation. It never takes the last of the quota, so a run stays lively however long it is.
    pub async fn step(&mut self) {
        let node = self.any_node();
        let user = self.shoppers.iter().chain(&self.sleepers).choose(&mut self.rng).unwrap().clone();
        match self.rng.random_range(0..100) {
            0..40 if !self.invites.is_empty() => self.boost(node, user).await,
            40..50 => self.leave(node, &user).await,
            50..55 if self.model.winners() + 2 < QUOTA => {
                // Few keys, so that some releases are repeats and some are conflicts.
                let (count, key) = (self.rng.random_range(1..=2), self.rng.random_range(0..20));
                self.release(node, count, &format!("key{key}")).await;
            }
            _ => self.join(node, &user).await,
        }
    }

    pub async fn sell_out(&mut self) {
        for user in self.shoppers.clone() {
            self.join(0, &user).await;
        }
        self.release(0, SHOPPERS, "last").await;
        assert_eq!(self.model.remaining(), 0);
    }

    /// Asks every node for every ticket and for the board.
    pub async fn check_reads(&self) {
        for queue in &self.queues {
            pipelined(self.shoppers.iter().chain(&self.sleepers), async |user| {
                queue.status(user).await.has(self.model.ticket(user))
            })
            .await;
            assert_has(&queue.board().await, &self.model.board());
        }
    }

    pub(super) async fn join(&mut self, node: usize, user: &str) {
        let order = self.any_order();
        let fields = order.as_ref().map(Order::to_json);
        let reply = match fields.clone() {
            Some(fields) => self.queues[node].join_with(user, fields).await,
            None => self.queues[node].join(user).await,
        };
        let expected = self.model.join(user, order.as_ref());
        self.compare(node, format!("{user} joins with {}", json!(fields)), &reply, expected).await;
        if reply.code().is_none() {
            match self.invites.get(reply.number() as usize - 1) {
                Some(first) => assert_eq!(&reply.invite(), first, "a ticket keeps its invite"),
                None => self.invites.push(reply.invite()),
            }
        }
    }

    async fn leave(&mut self, node: usize, user: &str) {
        let reply = self.queues[node].leave(user).await;
        let expected = self.model.leave(user);
        self.compare(node, format!("{user} leaves"), &reply, expected).await;
    }

    async fn boost(&mut self, node: usize, shopper: String) {
        // Shoppers run into the caps; strangers keep the queue moving once they have.
        let stranger = format!("stranger{}", self.history.len());
        let helper = if self.rng.random_bool(0.7) { shopper } else { stranger };
        let number = self.any_recent_number();
        let reply = self.queues[node].boost(&helper, &self.invites[number - 1]).await;
        let mut expected = self.model.boost(&helper, number);
        if expected.is_ok() && reply.repeated && reply.code().is_some() {
            // The attempt whose answer was lost took effect.
            expected = Err("already_boosted");
        }
        self.compare(node, format!("{helper} boosts ticket {number}"), &reply, expected).await;
    }

    async fn release(&mut self, node: usize, count: usize, key: &str) {
        let reply = self.queues[node].release(count, key).await;
        let expected = self.model.release(count, key);
        self.compare(node, format!("release {count} with {key}"), &reply, expected).await;
    }

    /// Sends an operation of the staff to any node.
    pub(super) async fn send(&mut self, op: &str, fields: Value, expected: Outcome) {
        let node = self.any_node();
        let reply = self.queues[node].op_with(op, fields.clone()).await;
        self.compare(node, format!("{op} {fields}"), &reply, expected).await;
    }

    /// Waits for the server to do by itself what the model has done.
    pub(super) async fn server_catches_up(&self) {
        self.queues[0].reaches(self.model.board()).await;
    }

    pub(super) fn any_recent_number(&mut self) -> usize {
        self.rng.random_range(self.invites.len().saturating_sub(SHOPPERS)..self.invites.len()) + 1
    }

    fn any_node(&mut self) -> usize {
        self.rng.random_range(0..self.queues.len())
    }

    /// Now and then it is missing, too small, from another store, or used before.
    fn any_order(&mut self) -> Option<Order> {
        let min_spend_fen = self.model.rules.min_spend_fen.filter(|_| self.rng.random_bool(0.95))?;
        Some(Order {
            id: format!("order{}", self.rng.random_range(0..500)),
            amount_fen: min_spend_fen - 1 + self.rng.random_range(0..15),
            in_our_store: self.rng.random_bool(0.95),
        })
    }

    async fn compare(&mut self, node: usize, action: String, reply: &Reply, expected: Outcome) {
        self.history.push(format!("node {node}: {action}: {}", reply.frame));
        let agrees = match &expected {
            Ok(fields) => has(&reply.frame["ok"], fields),
            Err(code) => reply.code() == Some(code),
        };
        assert!(agrees, "{}\nexpected {expected:?}", self.history.last().unwrap());
        if self.model.settle() {
            self.server_catches_up().await;
        }
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- history\n{}", self.history.join("\n"));
        }
    }
}
