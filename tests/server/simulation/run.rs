//! Sends random operations to random nodes, and compares each reply with the model's.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::model::{Boost, Model, Outcome, Rules};
use crate::support::queue::pipelined;
use crate::support::reply::has;
use crate::support::{Node, Queue, Reply, assert_has};

const SHOPPERS: usize = 40;
const QUOTA: usize = 15;

pub struct Run {
    pub model: Model,
    pub shoppers: Vec<String>,
    /// The campaign through each node.
    queues: Vec<Queue>,
    /// Every invite given out, by ticket number, those of finished tickets too.
    invites: Vec<String>,
    history: Vec<String>,
    rng: StdRng,
}

pub fn seeded_rng() -> StdRng {
    let seed = std::env::var("TEST_SEED").map_or_else(|_| rand::random(), |seed| seed.parse().unwrap());
    println!("TEST_SEED={seed}");
    StdRng::seed_from_u64(seed)
}

impl Run {
    pub async fn create(nodes: &[Node], campaign: &str, boost: Boost, rng: &mut StdRng) -> Self {
        let rules = Rules { quota: QUOTA, boost, max_per_ticket: 5, max_per_helper: 3 };
        let mut queues = vec![Queue::create_named(&nodes[0], campaign, rules.to_json()).await];
        for node in &nodes[1..] {
            queues.push(Queue::existing(node, campaign).await);
        }
        let initials = ['a', 'Z', '小', '🧋'].into_iter().cycle().take(SHOPPERS);
        let shoppers = initials.enumerate().map(|(n, initial)| format!("{initial}{n}-{campaign}")).collect();
        let (model, rng) = (Model::new(rules), StdRng::from_rng(rng));
        Self { model, shoppers, queues, invites: vec![], history: vec![], rng }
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
        let node = self.rng.random_range(0..self.queues.len());
        let user = self.shoppers.choose(&mut self.rng).unwrap().clone();
        match self.rng.random_range(0..100) {
            0..40 if !self.invites.is_empty() => self.boost(node, user).await,
            40..50 => self.leave(node, &user).await,
            50..55 if self.model.remaining() > 2 => {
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
            pipelined(&self.shoppers, async |user| queue.status(user).await.has(self.model.ticket(user)))
                .await;
            assert_has(&queue.board().await, &self.model.board());
        }
    }

    async fn join(&mut self, node: usize, user: &str) {
        let reply = self.queues[node].join(user).await;
        let expected = self.model.join(user);
        self.compare(node, format!("{user} joins"), &reply, expected);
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
        self.compare(node, format!("{user} leaves"), &reply, expected);
    }

    async fn boost(&mut self, node: usize, shopper: String) {
        // Shoppers run into the caps; strangers keep the queue moving once they have.
        let stranger = format!("stranger{}", self.history.len());
        let helper = if self.rng.random_bool(0.7) { shopper } else { stranger };
        let number =
            self.rng.random_range(self.invites.len().saturating_sub(SHOPPERS)..self.invites.len()) + 1;
        let reply = self.queues[node].boost(&helper, &self.invites[number - 1]).await;
        let mut expected = self.model.boost(&helper, number);
        if expected.is_ok() && reply.repeated && reply.code().is_some() {
            // The attempt whose answer was lost took effect.
            expected = Err("already_boosted");
        }
        self.compare(node, format!("{helper} boosts ticket {number}"), &reply, expected);
    }

    async fn release(&mut self, node: usize, count: usize, key: &str) {
        let reply = self.queues[node].release(count, key).await;
        let expected = self.model.release(count, key);
        self.compare(node, format!("release {count} with {key}"), &reply, expected);
    }

    fn compare(&mut self, node: usize, action: String, reply: &Reply, expected: Outcome) {
        self.history.push(format!("node {node}: {action}: {}", reply.frame));
        let agrees = match &expected {
            Ok(fields) => has(&reply.frame["ok"], fields),
            Err(code) => reply.code() == Some(code),
        };
        assert!(agrees, "{}\nexpected {expected:?}", self.history.last().unwrap());
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- history\n{}", self.history.join("\n"));
        }
    }
}
