//! One shopper's socket on one topic, which keeps all that it was shown.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{Crowd, Reply, Target};
use crate::check::has_fields;
use crate::clock::now_us;
use crate::progress::Progress;
use crate::wire::Incoming;

const TIMEOUT: Duration = Duration::from_secs(120);
const WAIT_MS: u16 = 100;

pub struct Watcher {
    topic: String,
    socket: Crowd,
    /// States and events, each with its arrival time in µs. The first is the reply's state.
    shown: Vec<(Value, u64)>,
}

impl Watcher {
    pub fn subscribe(target: &Target, shopper: usize, topic: &str) -> Result<Self> {
        let mut socket = Crowd::connect(target, &target.shopper_tokens([shopper]), &Progress::hidden())?;
        socket.stamp_arrivals()?;
        socket.send(json!({"op": "sub", "topic": topic}), 1)?;
        let mut watcher = Self { topic: topic.to_owned(), socket, shown: Vec::new() };
        watcher.await_match(|_| true).with_context(|| format!("subscribing to {topic}"))?;
        Ok(watcher)
    }

    pub fn first_state(&self) -> &Value {
        &self.shown[0].0
    }

    /// Waits for the first state or event with these fields, and returns when it arrived, in µs.
    pub fn await_fields(&mut self, fields: &Value) -> Result<u64> {
        self.await_match(|shown| has_fields(shown, fields)).with_context(|| {
            let last = self.shown.last().map_or(&Value::Null, |(shown, _)| shown);
            format!("awaiting {fields} on {}, which last showed {last}", self.topic)
        })
    }

    fn await_match(&mut self, matches: impl Fn(&Value) -> bool) -> Result<u64> {
        let began = Instant::now();
        loop {
            if let Some((_, arrived_at_us)) = self.shown.iter().find(|(shown, _)| matches(shown)) {
                return Ok(*arrived_at_us);
            }
            ensure!(began.elapsed() < TIMEOUT, "it did not come within {TIMEOUT:?}");
            self.socket.poll(WAIT_MS, |_, incoming, _| {
                let Incoming::Text { json, arrived_at_us } = incoming else { return Ok(()) };
                let mut body = match Reply::parse(json)? {
                    Some(reply) => reply.ok,
                    None => serde_json::from_slice(json)?,
                };
                let part = if body["event"].is_null() { "state" } else { "event" };
                self.shown.push((body[part].take(), arrived_at_us.unwrap_or_else(now_us)));
                Ok(())
            })?;
        }
    }
}
