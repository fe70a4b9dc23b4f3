//! Every event, by cursor, for a data warehouse.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::{Events, store};
use crate::protocol::{Page, Paging, Result};

#[derive(Serialize, JsonSchema)]
pub struct Listed {
    seq: i64,
    /// Whose `me` topic has it.
    #[serde(skip_serializing_if = "String::is_empty")]
    user: String,
    event: Value,
}

impl Events {
    pub(super) async fn list(&self, Paging { after, limit }: Paging<i64>) -> Result<Page<Listed, i64>> {
        let events =
            store::read_after(self.engine.ledger, None, after.unwrap_or(0), limit.to_fetch()).await?;
        let listed = |store::Stored { seq, user, body }| {
            Ok((seq, Listed { seq, user, event: serde_json::from_str(&body)? }))
        };
        Ok(Page::of(events.into_iter().map(listed).collect::<anyhow::Result<_>>()?, limit))
    }
}
