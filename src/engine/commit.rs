//! Moves a partition's journal into the ledger. Any node may do so for any partition: the
//! cursor's compare-and-swap lets only one of them commit each entry.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, atomic::Ordering},
    time::Instant,
};

use anyhow::{Result, bail};

use super::{Cursor, Engine, Entry, PartitionId, activity::kind_of, cursor, parking};
use crate::{
    ledger::{Session, is_rejection},
    metrics::METRICS,
    protocol,
};

/// Each step commits, rereads the cursor or rebuilds. Running out means that nothing sticks.
const MAX_STEPS: usize = 64;

pub(super) enum Ask {
    /// Does the ledger hold the entry that this call wrote?
    Confirm { seq: i64, call_id: i64 },
    /// Commit whatever is waiting, and rebuild if Redis has lost anything.
    CatchUp,
    /// Something is missing from this epoch.
    Rebuild { epoch: i64 },
}

#[derive(Clone, Copy)]
pub(super) enum Verdict {
    Held,
    /// The entry did not commit, so the script may run again.
    Lost,
    /// The entry is too old for the ledger to remember who wrote it.
    Unknown,
}

/// Which call wrote each committed seq.
type Calls = HashMap<i64, i64>;

impl Engine {
    /// One node works on a partition's commits one batch at a time.
    pub(super) async fn ask(&'static self, partition: PartitionId, ask: Ask) -> protocol::Result<Verdict> {
        let settle = move |partition, asks: Vec<Ask>| async move {
            let verdicts = self.settle(partition, &asks).await;
            self.partition(partition).is_sound.store(verdicts.is_ok(), Ordering::Relaxed);
            Ok(verdicts?)
        };
        self.commits.submit(partition, ask, settle).await
    }

    async fn settle(&'static self, partition: PartitionId, asks: &[Ask]) -> Result<Vec<Verdict>> {
        let mut calls = self.catch_up(partition, asks).await?;
        let committed_seq = self.known_cursor(partition).seq;
        let committed_elsewhere = asks.iter().filter_map(|ask| match *ask {
            Ask::Confirm { seq, .. } if !calls.contains_key(&seq) => Some(seq),
            _ => None,
        });
        if let Some(first_seq) = committed_elsewhere.min() {
            calls.extend(cursor::calls_since(self.ledger, partition, first_seq).await?);
        }
        // That the cursor has passed a seq is not enough: after a rollback, another call may have taken it.
        let judge = |ask: &Ask| match *ask {
            Ask::Confirm { seq, call_id } => match calls.get(&seq) {
                Some(&writer) if writer == call_id => Verdict::Held,
                None if seq <= committed_seq => Verdict::Unknown,
                _ => Verdict::Lost,
            },
            _ => Verdict::Held,
        };
        Ok(asks.iter().map(judge).collect())
    }

    /// Commits up to where the journal's head was on entry. Returns the calls that this node committed.
    async fn catch_up(&'static self, partition: PartitionId, asks: &[Ask]) -> Result<Calls> {
        let mut calls = Calls::new();
        let mut goal_seq = None;
        let mut one_at_a_time = false;
        for _ in 0..MAX_STEPS {
            let cursor = self.known_cursor(partition);
            if cursor.loading {
                self.await_rebuild(partition, cursor).await?;
                continue;
            }
            if asks.iter().any(|ask| matches!(*ask, Ask::Rebuild { epoch } if epoch == cursor.epoch)) {
                self.rebuild(partition, cursor, "an entity is missing from Redis").await?;
                continue;
            }
            if goal_seq.is_some_and(|goal_seq| cursor.seq >= goal_seq) {
                return Ok(calls);
            }
            let Some(mut waiting) = self.uncommitted(partition, cursor).await? else {
                // If `cursor` was merely out of date, the rebuild's compare-and-swap fails and rereads it.
                self.rebuild(partition, cursor, "Redis does not continue from the ledger").await?;
                continue;
            };
            METRICS
                .journal_lag_entries
                .get_or_create(&[("partition", partition)])
                .set(waiting.head_seq - cursor.seq);
            goal_seq.get_or_insert(waiting.head_seq);
            if one_at_a_time {
                waiting.entries.truncate(1);
            }
            match self.commit(partition, cursor, &waiting.entries).await {
                _ if waiting.entries.is_empty() => return Ok(calls),
                Ok(true) => calls.extend(waiting.entries.iter().map(|entry| (entry.seq, entry.call_id))),
                Err(fault) if is_rejection(&fault) => match &waiting.entries[..] {
                    [culprit] => self.drop_rejected(partition, cursor, culprit, &fault).await?,
                    _ => one_at_a_time = true,
                },
                // Another node was first, or the commit's outcome is unknown: the cursor tells which.
                outcome => {
                    if self.reread_cursor(partition).await? == cursor {
                        outcome?;
                    }
                }
            }
        }
        bail!("partition {partition} does not settle")
    }

    /// False if another node moved the cursor first.
    async fn commit(
        &'static self,
        partition: PartitionId,
        from: Cursor,
        entries: &[Arc<Entry>],
    ) -> Result<bool> {
        let Some(last) = entries.last() else { return Ok(true) };
        let to = Cursor { seq: last.seq, call_id: last.call_id, at_ms: last.at_ms, ..from };
        let (started, entries) = (Instant::now(), entries.to_vec());
        let commit = async move |mut transaction: Session| {
            if !from.swap(&mut transaction, partition, to).await? {
                return Ok(None);
            }
            self.store(&mut transaction, partition, &entries).await?;
            transaction.commit().await.map(|()| Some(entries))
        };
        let Some(entries) = self.ledger.transact(commit).await? else { return Ok(false) };
        METRICS.commit_seconds.observe(started.elapsed().as_secs_f64());
        self.announce(partition, to, &entries);
        Ok(true)
    }

    async fn store(
        &self,
        transaction: &mut Session,
        partition: PartitionId,
        entries: &[Arc<Entry>],
    ) -> Result<()> {
        let pairs: Vec<_> = entries.iter().map(|entry| (entry.seq, entry.call_id)).collect();
        cursor::record_calls(transaction, partition, &pairs).await?;
        let mut by_kind = BTreeMap::<&str, Vec<&Entry>>::new();
        for entry in entries.iter().filter(|entry| entry.has_facts()) {
            by_kind.entry(kind_of(&entry.entity)).or_default().push(entry);
        }
        for (kind, entries) in by_kind {
            self.activity_of(kind)?.apply(transaction, &entries).await?;
        }
        Ok(())
    }

    /// The entry can never commit, and Redis already reflects it, so only a rebuild gets past it.
    async fn drop_rejected(
        &'static self,
        partition: PartitionId,
        cursor: Cursor,
        entry: &Entry,
        fault: &anyhow::Error,
    ) -> Result<()> {
        let mut transaction = self.ledger.begin().await?;
        let Some(loading) = self.claim_rebuild(&mut transaction, partition, cursor).await? else {
            return Ok(());
        };
        parking::strike(&mut transaction, partition, &entry.entity, fault).await?;
        transaction.commit().await?;
        self.load(partition, loading, "the ledger rejected an entry").await
    }
}
