//! Counts an entity's sockets over all nodes, only while somebody wants to know.

use anyhow::Result;
use tokio::sync::broadcast;

use super::{Engine, Entity, Script, script};

static ONLINE: Script = script!("lib/partition", "engine/online");

pub(super) const PREFIX: &str = "roll:";

impl Engine {
    /// Asks every node to call `count_online` for the entity that `number` stands for.
    pub fn call_roll(&'static self, number: i64) {
        tokio::spawn(self.link.publish(self.keys.events_channel(), format!("{PREFIX}{number}")));
    }

    pub fn roll_calls(&self) -> broadcast::Receiver<i64> {
        self.roll_calls.subscribe()
    }

    /// Reports this node's sockets, and returns those of all nodes.
    pub async fn count_online(&self, entity: &Entity, sockets: usize) -> Result<i64> {
        let keys = vec![format!("{}:online", entity.name)];
        self.note(
            &ONLINE,
            &Entity { partition: entity.partition, name: entity.name.clone(), keys },
            &(&self.node_id, sockets),
        )
        .await
    }
}
