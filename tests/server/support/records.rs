//! What a merchant's backend can read back: lists, rewards and the event log.

use serde_json::{Value, json};

use super::backend::Backend;
use super::reply::{assert_has, has, merged};
use super::wait::poll;

impl Backend {
    /// Repeats a read until its result has the `expected` fields, and gives that result.
    pub async fn awaits(&self, op: &str, fields: Value, expected: Value) -> Value {
        let mut result = Value::Null;
        poll(async || {
            result = self.call(op, fields.clone()).await.ok();
            has(&result, &expected).then_some(())
        })
        .await;
        assert_has(&result, &expected);
        result
    }

    /// Every item of a list.
    pub async fn items(&self, op: &str, fields: Value) -> Vec<Value> {
        let (mut items, mut fields) = (Vec::new(), merged(fields, json!({"limit": 200})));
        loop {
            let mut page = self.call(op, fields.clone()).await.ok();
            items.append(page["items"].as_array_mut().unwrap());
            if page["next"].is_null() {
                return items;
            }
            fields["after"] = page["next"].take();
        }
    }

    /// Newest first.
    pub async fn rewards(&self, user: &str) -> Vec<Value> {
        self.items("reward.list", json!({"as": user})).await
    }

    /// Waits until the user's rewards are those in the array `expected`.
    pub async fn has_rewards(&self, user: &str, expected: Value) -> Value {
        self.awaits("reward.list", json!({"as": user}), json!({"items": expected})).await["items"].take()
    }

    /// The logged events of one type, oldest first, each with its `user` if it has one.
    pub async fn events(&self, kind: &str) -> Vec<Value> {
        let items = self.items("events.list", json!({})).await.into_iter();
        let wanted = items.filter(|item| item["event"]["type"] == kind);
        wanted.map(|item| merged(json!({"user": item["user"]}), item["event"].clone())).collect()
    }

    /// Waits until the logged events of one type are those in the array `expected`.
    pub async fn has_events(&self, kind: &str, expected: Value) {
        let count = expected.as_array().unwrap().len();
        poll(async || (self.events(kind).await.len() >= count).then_some(())).await;
        assert_has(&self.events(kind).await.into(), &expected);
    }
}
