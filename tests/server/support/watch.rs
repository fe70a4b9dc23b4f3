//! One subscription as its client saw it. Every look at it also checks the protocol's promises on order.

use serde_json::Value;

use super::client::Client;
use super::reply::{assert_has, has};
use super::wait::poll;

pub struct Watch {
    pub client: Client,
    topic: Value,
    sub_reply: Value,
}

impl Watch {
    /// `fields` are those of `sub`. The client must not have watched this topic before.
    pub async fn open(client: &Client, fields: Value) -> Self {
        let topic = fields["topic"].clone();
        let reply = client.call("sub", fields).await;
        assert!(reply.ok()["seq"].is_u64(), "{reply:?}");
        Self { client: client.clone(), topic, sub_reply: reply.frame }
    }

    /// The state in the reply to `sub`.
    pub fn first_state(&self) -> &Value {
        &self.sub_reply["ok"]["state"]
    }

    pub fn pushes(&self) -> Vec<Value> {
        let mut frames =
            self.client.frames_where(|frame| frame["topic"] == self.topic || *frame == self.sub_reply);
        assert_eq!(frames.remove(0), self.sub_reply, "a push came before the reply to its sub");
        let mut seqs: Vec<_> = frames.iter().map(seq).collect();
        if self.topic == "me" {
            assert!(seqs.is_sorted_by(|a, b| a < b), "seq is not unique and rising on me: {seqs:?}");
        } else {
            seqs.insert(0, seq(&self.sub_reply["ok"]));
            assert!(seqs.is_sorted(), "seq went back on {}: {seqs:?}", self.topic);
        }
        frames
    }

    pub fn seq(&self) -> u64 {
        seq(self.pushes().last().unwrap_or(&self.sub_reply["ok"]))
    }

    /// What the screen shows now.
    pub fn state(&self) -> Value {
        self.pushed("state").pop().unwrap_or_else(|| self.first_state().clone())
    }

    /// Waits until the latest state has the `expected` fields.
    pub async fn shows(&self, expected: Value) {
        poll(async || (has(&self.state(), &expected) || self.client.is_closed()).then_some(())).await;
        assert_has(&self.state(), &expected);
    }

    /// Waits until the events so far are those in the array `expected`, no more and no fewer.
    pub async fn hears(&self, expected: Value) {
        let count = expected.as_array().unwrap().len();
        poll(async || (self.pushed("event").len() >= count).then_some(())).await;
        assert_has(&self.pushed("event").into(), &expected);
    }

    /// Every `state`, or every `event`, pushed so far.
    pub fn pushed(&self, kind: &str) -> Vec<Value> {
        self.pushes().iter().filter_map(|push| push.get(kind).cloned()).collect()
    }
}

pub fn seq(frame: &Value) -> u64 {
    frame["seq"].as_u64().unwrap_or_else(|| panic!("no seq in {frame}"))
}
