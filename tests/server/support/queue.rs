//! A queue campaign, driven through one node as a merchant's backend drives it: by an admin with `as`.

use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use super::backend::Backend;
use super::node::Node;
use super::reply::{Reply, assert_has, has, merged};
use super::wait::poll;

/// The most that the server reads ahead on one socket.
const IN_FLIGHT: usize = 64;

pub struct Queue {
    pub id: String,
    backend: Backend,
}

/// The fields of `campaign.create`: `rules` over a manual queue with a quota of 100.
pub fn campaign(id: &str, rules: Value) -> Value {
    let queue = merged(json!({"quota": 100, "release": {"mode": "manual"}}), rules);
    json!({"campaign": id, "title": "排队免单", "queue": queue})
}

/// `prefix0`, `prefix1` and so on.
pub fn users(prefix: &str, count: usize) -> Vec<String> {
    (0..count).map(|index| format!("{prefix}{index}")).collect()
}

/// Runs `request` for every item with the pipeline kept full, and gives the results in the items' order.
pub async fn pipelined<I: IntoIterator, T>(items: I, request: impl AsyncFn(I::Item) -> T) -> Vec<T> {
    stream::iter(items).map(|item| request(item)).buffered(IN_FLIGHT).collect().await
}

impl Queue {
    /// Creates the campaign `spring`.
    pub async fn create(node: &Node, rules: Value) -> Self {
        Self::create_named(node, "spring", rules).await
    }

    pub async fn create_named(node: &Node, id: &str, rules: Value) -> Self {
        Self::create_with(node, json!({"campaign": id, "queue": rules})).await
    }

    /// Creates the campaign `spring`, with `changes` over the whole of its spec.
    pub async fn create_with(node: &Node, changes: Value) -> Self {
        let spec = merged(campaign("spring", json!({})), changes);
        let queue = Self::existing(node, spec["campaign"].as_str().unwrap()).await;
        queue.call("campaign.create", spec).await.ok();
        queue
    }

    pub async fn existing(node: &Node, id: &str) -> Self {
        Self { id: id.to_owned(), backend: Backend::of(node).await }
    }

    /// The same campaign through another node.
    pub async fn through(&self, node: &Node) -> Self {
        Self { id: self.id.clone(), backend: self.backend.through(node).await }
    }

    pub fn patient(self) -> Self {
        Self { backend: self.backend.patient(), ..self }
    }

    pub async fn join(&self, user: &str) -> Reply {
        self.call_as(user, "queue.join", json!({"campaign": self.id})).await
    }

    pub async fn join_with(&self, user: &str, order: Value) -> Reply {
        self.call_as(user, "queue.join", json!({"campaign": self.id, "order": order})).await
    }

    /// Joins the users one after another, and gives their invites.
    pub async fn line_up(&self, users: &[impl AsRef<str>]) -> Vec<String> {
        let mut invites = Vec::new();
        for user in users {
            invites.push(self.join(user.as_ref()).await.invite());
        }
        invites
    }

    pub async fn status(&self, user: &str) -> Reply {
        self.call_as(user, "queue.status", json!({"campaign": self.id})).await
    }

    pub async fn leave(&self, user: &str) -> Reply {
        self.call_as(user, "queue.leave", json!({"campaign": self.id})).await
    }

    pub async fn boost(&self, helper: &str, invite: &str) -> Reply {
        self.call_as(helper, "queue.boost", json!({"invite": invite})).await
    }

    pub async fn release(&self, count: usize, key: &str) -> Reply {
        self.op_with("queue.release", json!({"count": count, "key": key})).await
    }

    pub async fn edit(&self, changes: Value) -> Reply {
        self.op_with("campaign.edit", json!({"changes": changes})).await
    }

    pub async fn edit_rules(&self, changes: Value) -> Reply {
        self.edit(json!({"queue": changes})).await
    }

    /// Reads a ticket as staff do, which does not count as its owner being seen.
    pub async fn find(&self, user: &str) -> Reply {
        self.op_with("queue.find", json!({"user": user})).await
    }

    /// An operation that takes only the campaign.
    pub async fn op(&self, op: &str) -> Reply {
        self.op_with(op, json!({})).await
    }

    pub async fn op_with(&self, op: &str, fields: Value) -> Reply {
        self.call(op, merged(fields, json!({"campaign": self.id}))).await
    }

    /// Waits until the board has the `expected` fields.
    pub async fn reaches(&self, expected: Value) {
        if poll(async || has(&self.board().await, &expected).then_some(())).await.is_none() {
            assert_has(&self.board().await, &expected);
        }
    }

    /// Asserts each user's status.
    pub async fn has_statuses(&self, expected: &[(&str, &str)]) {
        for (user, status) in expected {
            assert_eq!(self.status(user).await.ok()["status"], *status, "the status of {user}");
        }
    }

    pub async fn board(&self) -> Value {
        self.call("get", json!({"topic": format!("board:{}", self.id)})).await.ok()["state"].take()
    }

    /// Asserts that exactly these users are waiting, in this order.
    pub async fn has_order(&self, users: &[impl AsRef<str>]) {
        let ranks = pipelined(users, async |user| self.status(user.as_ref()).await.ok()["rank"].take()).await;
        for (index, (user, rank)) in users.iter().zip(ranks).enumerate() {
            assert_eq!(rank, index + 1, "the rank of {}", user.as_ref());
        }
        assert_eq!(self.board().await["waiting"], users.len());
    }

    pub async fn call_as(&self, user: &str, op: &str, fields: Value) -> Reply {
        self.backend.call_as(user, op, fields).await
    }

    async fn call(&self, op: &str, fields: Value) -> Reply {
        self.backend.call(op, fields).await
    }
}
