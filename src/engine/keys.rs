//! Names every Redis key and channel.

use super::PartitionId;

pub struct Keys {
    /// Holds the ledger's id, so that two installations can never read each other's keys.
    prefix: String,
}

impl Keys {
    pub fn new(ledger_id: &str) -> Self {
        Self { prefix: format!("rallycast:{ledger_id}:") }
    }

    /// The braces are a hash tag: on a cluster, a partition's keys share one slot.
    pub fn partition_prefix(&self, partition: PartitionId) -> String {
        format!("{}{{{partition}}}:", self.prefix)
    }

    /// The `KEYS` of a script: the partition's own, then the entity's.
    pub fn for_script(&self, partition: PartitionId, epoch: i64, entity_keys: &[String]) -> Vec<String> {
        let prefix = format!("{}{epoch}:", self.partition_prefix(partition));
        let names = ["head", "journal", "deadlines", "alarm"]
            .into_iter()
            .chain(entity_keys.iter().map(String::as_str));
        names.map(|name| [&prefix, name].concat()).collect()
    }

    pub fn channel(&self, partition: PartitionId) -> String {
        self.partition_prefix(partition) + "commits"
    }

    pub fn events_channel(&self) -> String {
        format!("{}events", self.prefix)
    }

    /// Matches the keyspace events of every partition's alarm key.
    pub fn alarm_pattern(&self) -> String {
        format!("__keyspace@*__:{}*:alarm", self.prefix)
    }

    /// The partition that a key or a channel belongs to.
    pub fn partition_of(&self, name: &str) -> Option<PartitionId> {
        name.strip_prefix(&self.prefix)?.strip_prefix('{')?.split_once('}')?.0.parse().ok()
    }
}
