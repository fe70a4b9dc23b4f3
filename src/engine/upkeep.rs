//! The periodic passes that stand behind every hint.

use std::{sync::atomic::Ordering, time::Duration};

use anyhow::Result;

use tokio::{task::JoinHandle, time::sleep};

use super::{Cursor, Engine, PartitionId, Script, commit::Ask, cursor, deadlines::Due, script};
use crate::{beat, metrics::METRICS};

static TRIM: Script = script!("engine/trim");

const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// Committed entries stay readable for one to two of these, for slow mirrors and slow callers.
const TRIM_INTERVAL: Duration = Duration::from_secs(15);

/// A partition that has had no commit and no deadline for this many polls is checked less often.
const POLLS_UNTIL_DORMANT: u64 = 6;
const POLLS_A_DORMANT_CHECK: u64 = 4;

#[derive(Default)]
struct Watch {
    /// It ends with whether the partition was calm.
    check: Option<JoinHandle<bool>>,
    cursor: Option<Cursor>,
    calm_polls: u64,
}

impl Watch {
    async fn needs_check(&mut self, cursor: Cursor, is_sound: bool) -> bool {
        let was_calm = match self.check.take_if(|check| check.is_finished()) {
            Some(check) => check.await.unwrap_or(false),
            None => true,
        };
        let has_moved = self.cursor.replace(cursor) != Some(cursor);
        self.calm_polls = if was_calm && is_sound && !has_moved { self.calm_polls + 1 } else { 0 };
        self.check.is_none()
            && (self.calm_polls < POLLS_UNTIL_DORMANT
                || self.calm_polls.is_multiple_of(POLLS_A_DORMANT_CHECK))
    }
}

impl Engine {
    /// Finds lost hints, commits what a dead node left, and notices a Redis that lost data.
    pub(super) async fn poll_forever(&'static self) {
        let mut watches = Vec::from_iter(self.partitions.iter().map(|_| Watch::default()));
        loop {
            let cursors = Cursor::read_all(self.ledger).await;
            if cursors.is_err() {
                self.partitions
                    .iter()
                    .for_each(|partition| partition.is_sound.store(false, Ordering::Relaxed));
            }
            for ((partition, cursor), watch) in (0..).zip(cursors.unwrap_or_default()).zip(&mut watches) {
                self.learn(partition, cursor);
                let is_up = self.link.is_up();
                // One partition's long rebuild must not hold up the checks of the others.
                if watch.needs_check(cursor, is_up && self.is_sound(partition)).await && is_up {
                    watch.check = Some(tokio::spawn(self.check(partition)));
                }
            }
            beat::next(POLL_INTERVAL).await;
        }
    }

    /// True if the partition is level with the ledger and has no deadline. One script serves the usual case.
    async fn check(&'static self, partition: PartitionId) -> bool {
        if self.is_sound(partition)
            && let Ok(Due { is_level: true, due_in_ms, .. }) = self.due(partition).await
        {
            METRICS.journal_lag_entries.get_or_create(&[("partition", partition)]).set(0);
            return due_in_ms.inspect(|&wait_ms| self.wake_in(partition, wait_ms)).is_none();
        }
        Box::pin(self.ask(partition, Ask::CatchUp)).await.ok();
        self.wake_in(partition, 0);
        false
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
