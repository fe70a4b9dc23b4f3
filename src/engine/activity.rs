use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;

use super::{Entry, Loader, PartitionId};
use crate::{ledger::Session, protocol};

/// One queue, group or packet: the unit that a script works on.
pub struct Entity {
    pub partition: PartitionId,
    /// The activity's kind, a colon, and whatever identifies the entity within it.
    pub name: Arc<str>,
    /// The Redis keys that its scripts get, without the partition's prefix.
    pub keys: Vec<String>,
}

pub(super) fn kind_of(entity: &str) -> &str {
    entity.split_once(':').map_or(entity, |(kind, _)| kind)
}

/// All that the engine knows of a feature.
#[async_trait]
pub trait Activity: Sync {
    fn kind(&self) -> &'static str;

    /// Writes the entries' facts to the ledger. It decides nothing.
    async fn apply(&self, transaction: &mut Session, entries: &[&Entry]) -> Result<()>;

    /// Loads every live entity of the loader's partition from the ledger into Redis.
    async fn rebuild(&self, loader: &mut Loader) -> Result<()>;

    /// Runs the script for an entity whose deadline has come.
    async fn meet_deadline(&self, entity: &str) -> protocol::Result<()>;

    /// Whether the ledger says that the entity belongs in Redis.
    async fn is_live(&self, entity: &str) -> Result<bool>;
}
