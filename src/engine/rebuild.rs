//! Loads a partition from the ledger into Redis, under a new epoch.

use std::{
    collections::HashSet,
    sync::atomic::Ordering,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use serde::Serialize;
use tokio::time::sleep;

use super::{Cursor, Engine, Entity, PartitionId, Script, cursor, parking, script, script::pack};
use crate::{
    clock,
    ledger::{Pages, Row, Session},
};

static OPEN: Script = script!("lib/partition", "lib/transition", "engine/open");
static LOAD_PROGRESS: Script = script!("engine/load_progress");
static DROP_OLD_EPOCHS: Script = script!("engine/drop_old_epochs");

/// A loader that adds no chunk for this long is taken for dead.
const STALL_TIMEOUT: Duration = Duration::from_secs(3);
const WAIT_INTERVAL: Duration = Duration::from_millis(20);

/// Sends the numbered chunks of one rebuild. Nothing commits in the partition meanwhile,
/// so its rows can be read a page at a time, without a snapshot.
pub struct Loader {
    engine: &'static Engine,
    pub partition: PartitionId,
    epoch: i64,
    chunks: i64,
    parked: HashSet<String>,
}

impl Loader {
    pub fn is_parked(&self, entity: &Entity) -> bool {
        self.parked.contains(&*entity.name)
    }

    pub async fn load(
        &mut self,
        script: &'static Script,
        entity: &Entity,
        chunk: &impl Serialize,
    ) -> Result<()> {
        self.chunks += 1;
        let keys = self.engine.keys.for_script(self.partition, self.epoch, &entity.keys);
        let arguments = vec![self.chunks.into(), (&*entity.name).into(), pack(chunk)?];
        let applied: bool = self.engine.link.eval(script, keys, arguments).await?;
        ensure!(applied, "Redis lost part of partition {} while it was loading", self.partition);
        Ok(())
    }

    /// Loads each page as a chunk, while reading the next.
    pub async fn load_pages<T: Row, Chunk: Serialize>(
        &mut self,
        script: &'static Script,
        entity: &Entity,
        mut pages: Pages<T>,
        to_chunk: impl Fn(Vec<T>) -> Chunk,
    ) -> Result<()> {
        let mut rows = pages.next().await?;
        while !rows.is_empty() {
            let chunk = to_chunk(rows);
            ((), rows) = tokio::try_join!(self.load(script, entity, &chunk), pages.next())?;
        }
        Ok(())
    }
}

impl Engine {
    /// Does nothing but reread the cursor if another node has moved it.
    pub(super) async fn rebuild(
        &'static self,
        partition: PartitionId,
        cursor: Cursor,
        why: &str,
    ) -> Result<()> {
        let mut transaction = self.ledger.begin().await?;
        let Some(loading) = self.claim_rebuild(&mut transaction, partition, cursor).await? else {
            return Ok(());
        };
        transaction.commit().await?;
        self.load(partition, loading, why).await
    }

    /// Whoever wins this swap is the only loader, and no entry of the old epoch can commit after it.
    pub(super) async fn claim_rebuild(
        &self,
        transaction: &mut Session,
        partition: PartitionId,
        cursor: Cursor,
    ) -> Result<Option<Cursor>> {
        let loading = Cursor {
            // Taken from the clock, so that a ledger restored from a backup does not reuse one.
            epoch: clock::now_ms().max(cursor.epoch + 1),
            seq: cursor.seq + 1,
            call_id: cursor::fresh_call_id(),
            at_ms: cursor.at_ms,
            loading: true,
        };
        if !cursor.swap(transaction, partition, loading).await? {
            self.learn(partition, Cursor::read(transaction, partition).await?);
            return Ok(None);
        }
        cursor::record_calls(transaction, partition, &[(loading.seq, loading.call_id)]).await?;
        Ok(Some(loading))
    }

    pub(super) async fn load(
        &'static self,
        partition: PartitionId,
        loading: Cursor,
        why: &str,
    ) -> Result<()> {
        let started = Instant::now();
        self.partition(partition).is_sound.store(false, Ordering::Relaxed);
        self.announce(partition, loading, &[]);
        let parked = parking::list(self.ledger).await?.into_iter().map(|parked| parked.entity).collect();
        let mut loader = Loader { engine: self, partition, epoch: loading.epoch, chunks: 0, parked };
        for activity in self.activities() {
            activity.rebuild(&mut loader).await?;
        }
        loader.load(&OPEN, &Entity { partition, name: "".into(), keys: Vec::new() }, &loading).await?;

        let open = Cursor { loading: false, ..loading };
        if !loading.swap(&mut self.ledger.write().await?, partition, open).await? {
            return self.reread_cursor(partition).await.map(drop);
        }
        self.announce(partition, open, &[]);
        tokio::spawn(self.drop_old_epochs(partition, open.epoch));
        crate::metrics::METRICS.rebuilds.inc();
        if loader.chunks > 1 {
            tracing::info!(partition, why, took_ms = started.elapsed().as_millis() as u64, "rebuilt Redis");
        }
        Ok(())
    }

    /// Waits while another node loads, and takes over if it stalls.
    pub(super) async fn await_rebuild(&'static self, partition: PartitionId, loading: Cursor) -> Result<()> {
        self.partition(partition).is_sound.store(false, Ordering::Relaxed);
        let (mut chunks, mut progressed) = (0, Instant::now());
        while self.reread_cursor(partition).await? == loading {
            let keys = self.keys.for_script(partition, loading.epoch, &[]);
            let loaded: i64 = self.link.eval(&LOAD_PROGRESS, keys, vec![]).await?;
            if loaded != chunks {
                (chunks, progressed) = (loaded, Instant::now());
            } else if progressed.elapsed() > STALL_TIMEOUT {
                return self.rebuild(partition, loading, "an earlier rebuild stalled").await;
            }
            sleep(WAIT_INTERVAL).await;
        }
        Ok(())
    }

    /// Failing is harmless: the next rebuild finds the same keys.
    async fn drop_old_epochs(&self, partition: PartitionId, epoch: i64) -> Result<()> {
        let mut scan = String::from("0");
        loop {
            let arguments = vec![self.keys.partition_prefix(partition).into(), epoch.into(), scan.into()];
            scan = self
                .link
                .eval(&DROP_OLD_EPOCHS, self.keys.for_script(partition, epoch, &[]), arguments)
                .await?;
            if scan == "0" {
                return Ok(());
            }
        }
    }
}
