//! Replies, parsed in full. Pushes are far more frequent and take a cheaper path.

use anyhow::{Context, Result, bail};
use serde_json::Value;

pub struct Reply {
    pub id: usize,
    pub ok: Value,
}

/// An error reply.
#[derive(Debug)]
pub struct Refusal(Value);

impl Reply {
    /// `None` for a push; a [`Refusal`] for an error reply.
    pub fn parse(json: &[u8]) -> Result<Option<Self>> {
        let mut frame: Value = serde_json::from_slice(json).context("the server sent broken JSON")?;
        if let Some(error) = frame.get_mut("error") {
            bail!(Refusal(error.take()));
        }
        let Some(ok) = frame.get_mut("ok").map(Value::take) else { return Ok(None) };
        let id = frame["id"].as_u64().context("a reply has no id")? as usize;
        Ok(Some(Self { id, ok }))
    }
}

impl Refusal {
    pub fn is_unavailable(&self) -> bool {
        self.0["code"] == "unavailable"
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "the server answered with the error {}", self.0)
    }
}

impl std::error::Error for Refusal {}

pub fn rank_in(ticket: &Value) -> Result<usize> {
    Ok(ticket["rank"].as_u64().with_context(|| format!("no rank in {ticket}"))? as usize)
}
