//! The periodic passes that stand behind every hint.

use std::{sync::atomic::Ordering, time::Duration};

use anyhow::Result;

use tokio::time::sleep;

use super::{Cursor, Engine, PartitionId, Script, commit::Ask, cursor, deadlines::Due, script};
use crate::beat;

static TRIM: Script = script!("engine/trim");

const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// Committed entries stay readable for one to two of these, for slow mirrors and slow callers.
const TRIM_INTERVAL: Duration = Duration::from_secs(15);

impl Engine {
    /// Finds lost hints, commits what a dead node left, and notices a Redis that lost data.
    pub(super) async fn poll_forever(&'static self) {
        let mut checks: Vec<_> = self.partitions.iter().map(|_| None).collect();

        loop {
            let cursors = Cursor::read_all(self.ledger).await;
            if cursors.is_err() {
                self.partitions
                    .iter()
                    .for_each(|partition| partition.is_sound.store(false, Ordering::Relaxed));
            }
            for ((partition, cursor), check) in (0..).zip(cursors.unwrap_or_default()).zip(&mut checks) {
                self.learn(partition, cursor);
                // One partition's long rebuild must not hold up the checks of the others.
                if self.link.is_up() && check.as_ref().is_none_or(tokio::task::JoinHandle::is_finished) {
                    *check = Some(tokio::spawn(self.check(partition)));
                }
            }
            beat::next(POLL_INTERVAL).await;
        }
    }

    /// One script serves a partition that is level with the ledger, which is the usual case.
    async fn check(&'static self, partition: PartitionId) {
        if self.partition(partition).is_sound.load(Ordering::Relaxed)
            && let Ok(Due { is_level: true, due_in_ms, .. }) = self.due(partition).await
        {
            due_in_ms.inspect(|&wait_ms| self.wake_in(partition, wait_ms));
        } else {
            Box::pin(self.ask(partition, Ask::CatchUp)).await.ok();
            self.wake_in(partition, 0);
        }
    }

    pub(super) async fn trim_forever(&self) {
        let mut trimmed_seqs = vec![0; self.partitions.len()];
        loop {
            let earlier: Vec<_> = (0..self.partition_count()).map(|id| (id, self.known_cursor(id))).collect();
            sleep(TRIM_INTERVAL).await;
            for ((partition, cursor), trimmed_seq) in earlier.into_iter().zip(&mut trimmed_seqs) {
                if cursor.seq > *trimmed_seq && self.trim(partition, cursor).await.is_ok() {
                    *trimmed_seq = cursor.seq;
                }
            }
        }
    }

    async fn trim(&self, partition: PartitionId, before: Cursor) -> Result<()> {
        let keys = self.keys.for_script(partition, before.epoch, &[]);
        self.link.eval::<i64>(&TRIM, keys, vec![before.seq.into()]).await?;
        cursor::forget_calls_before(self.ledger, partition, before.seq).await
    }
}
