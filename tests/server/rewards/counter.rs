//! A node with the queue `spring` in the stores `north` and `south`, and a clerk of `north`.

use serde_json::{Value, json};

use crate::support::{Backend, Client, Node, Queue, Reply, Site, merged, token};

pub struct Counter {
    pub node: Node,
    pub backend: Backend,
    pub queue: Queue,
    pub clerk: Client,
}

pub fn free_order() -> Value {
    json!({"kind": "free_order", "up_to_fen": 3000})
}

pub fn order(id: &str, amount_fen: i64) -> Value {
    json!({"id": id, "amount_fen": amount_fen})
}

impl Counter {
    /// `changes` go over the campaign's spec.
    pub async fn start(site: &Site, changes: Value) -> Self {
        let node = site.node().await;
        let queue = Queue::create_with(&node, merged(json!({"stores": ["north", "south"]}), changes)).await;
        let clerk = node.login(&token::staff(&["north"])).await;
        Self { backend: Backend::of(&node).await, queue, clerk, node }
    }

    /// Lets the user win the empty queue, and gives their newest reward.
    pub async fn win(&self, user: &str) -> Value {
        self.queue.join(user).await.ok();
        self.release(user).await
    }

    pub async fn release(&self, user: &str) -> Value {
        self.queue.release(1, user).await.has(json!({"released": 1}));
        self.backend.rewards(user).await.remove(0)
    }

    /// Issues `offer` to a user who has no reward yet, and gives the reward.
    pub async fn grant(&self, user: &str, offer: Value) -> Value {
        let batch = json!({"key": user, "title": "赠券", "reward": offer, "text": user});
        self.backend.call("batch.issue", batch).await.ok();
        self.backend.has_rewards(user, json!([{}])).await[0].take()
    }

    pub async fn redeem(&self, reward: &Value, key: &str, fields: Value) -> Reply {
        self.clerk.call("reward.redeem", merged(json!({"code": reward["code"], "key": key}), fields)).await
    }

    pub async fn find(&self, reward: &Value) -> Reply {
        self.clerk.call("reward.find", json!({"code": reward["code"]})).await
    }
}
