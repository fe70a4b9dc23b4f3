//! Runs each entity's deadline script on time. A pass is woken by a local timer, by the keyspace
//! event of the partition's alarm key, and by the poll. Every node runs passes: a deadline that
//! another node has met leaves nothing to do.

use std::time::Duration;

use anyhow::Result;
use futures_util::future::join_all;
use serde::Deserialize;
use tokio::time::{Instant, timeout, timeout_at};

use super::{Engine, PartitionId, Script, script, script::pack};

static DUE: Script = script!("lib/partition", "engine/due");

/// Their entries share commits.
const ENTITIES_PER_PASS: i64 = 128;
const FAREWELL_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
pub(super) struct Due {
    entities: Vec<String>,
    pub due_in_ms: Option<u64>,
    /// The journal ends at the cursor that this node knows.
    pub is_level: bool,
}

impl Engine {
    pub(super) fn wake_in(&self, partition: PartitionId, wait_ms: u64) {
        let Some(partition) = self.partitions.get(usize::from(partition)) else { return };
        let at = Instant::now() + Duration::from_millis(wait_ms);
        partition.wake_at.send_if_modified(|wake_at| {
            let is_sooner = wake_at.is_none_or(|planned| at < planned);
            if is_sooner {
                *wake_at = Some(at);
            }
            is_sooner
        });
    }

    pub(super) async fn meet_deadlines(&'static self, id: PartitionId) {
        let partition = self.partition(id);
        let mut plans = partition.wake_at.subscribe();
        loop {
            let wake_at = *plans.borrow_and_update();
            match wake_at {
                None => drop(plans.changed().await),
                Some(at) if at > Instant::now() => drop(timeout_at(at, plans.changed()).await),
                Some(_) => {
                    partition.wake_at.send_replace(None);
                    // After a failure, the next poll tries again.
                    if self.is_sound(id)
                        && let Ok(Some(wait_ms)) = self.pass(id).await
                    {
                        self.wake_in(id, wait_ms);
                    }
                }
            }
        }
    }

    /// Returns the wait until the next pass.
    async fn pass(&'static self, partition: PartitionId) -> Result<Option<u64>> {
        let Due { entities, due_in_ms, .. } = self.due(partition).await?;
        let meet = async |entity: &String| Ok(self.activity_of(entity)?.meet_deadline(entity).await?);
        join_all(entities.iter().map(meet)).await.into_iter().collect::<Result<()>>()?;
        Ok(due_in_ms)
    }

    pub(super) async fn due(&self, partition: PartitionId) -> Result<Due> {
        let cursor = self.known_cursor(partition);
        let keys = self.keys.for_script(partition, cursor.epoch, &[]);
        let is_stopping = i64::from(self.stopping.is_cancelled());
        let arguments =
            vec![self.node_id.as_str().into(), is_stopping.into(), ENTITIES_PER_PASS.into(), pack(&cursor)?];
        self.link.eval(&DUE, keys, arguments).await
    }

    /// Tells the other nodes not to wait for this one.
    pub async fn stop(&self) {
        self.stopping.cancel();
        timeout(FAREWELL_TIMEOUT, join_all((0..self.partition_count()).map(|id| self.due(id)))).await.ok();
    }
}
