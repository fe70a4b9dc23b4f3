//! Claims one lane's jobs under a lease, runs them, and records what came of each.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use anyhow::{Result, anyhow};
use futures_util::{StreamExt, future::BoxFuture, stream::FuturesUnordered};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Instant, interval_at, timeout},
};

use super::{PARKED_AT_MS, Patience, Step};
use crate::{
    beat, clock,
    ledger::{Ledger, Session, params},
};

const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// A dead node's jobs are free again after this long. A living one renews its lease.
const LEASE: Duration = Duration::from_secs(6);
const RUN_TIMEOUT: Duration = Duration::from_secs(30);
const FIRST_RETRY_MS: f64 = 500.0;
const LAST_RETRY_MS: f64 = 600_000.0;
/// Waits are rounded up to this, so that jobs can share a statement.
const GRAIN_MS: i64 = 50;
const MAX_CAUSE_CHARS: usize = 500;

type Run = Box<dyn Fn(String, i64) -> BoxFuture<'static, Result<Step>> + Send + Sync>;
/// A job's id, its failures before this run, and the run's outcome.
type Finished = (String, i64, Result<Step>);

pub struct Worker {
    pub ledger: &'static Ledger,
    pub lane: String,
    pub at_once: usize,
    pub patience: Patience,
    pub run: Run,
}

fn in_ms(wait: Duration) -> i64 {
    clock::now_ms() + wait.as_millis() as i64
}

impl Worker {
    pub async fn work_forever(self: Arc<Self>) {
        let (room, added) = (Arc::new(Semaphore::new(self.at_once)), self.ledger.signal(&self.lane));
        loop {
            drop(room.acquire().await);
            let wait = self.start_due(&room).await.unwrap_or(POLL_INTERVAL);
            if !wait.is_zero() {
                tokio::select! {
                    _ = timeout(wait, added.notified()) => {}
                    () = beat::next(POLL_INTERVAL) => {}
                }
            }
        }
    }

    /// Returns how long to wait before looking again.
    async fn start_due(self: &Arc<Self>, room: &Arc<Semaphore>) -> Result<Duration> {
        let sql = "SELECT due_at_ms FROM jobs WHERE lane = ? ORDER BY due_at_ms LIMIT 1";
        let first: Option<(i64,)> = self.ledger.glance().await?.optional(sql, params![&self.lane]).await?;
        let wait_ms = first.map_or(i64::MAX, |(due_at_ms,)| due_at_ms - clock::now_ms());
        if wait_ms > 0 {
            return Ok(POLL_INTERVAL.min(Duration::from_millis(wait_ms as u64)));
        }
        let mut transaction = self.ledger.begin().await?;
        let (lane, now_ms) = (&*self.lane, clock::now_ms());
        let sql = "SELECT id FROM jobs WHERE lane = ? AND due_at_ms <= ? ORDER BY due_at_ms LIMIT ?";
        let due: Vec<(String,)> =
            transaction.all(sql, params![lane, now_ms, room.available_permits() as i64]).await?;
        // Locked by their key, as everywhere else: through the index of times, MySQL can deadlock.
        let sql = format!(
            "SELECT id, failures FROM jobs WHERE lane = ? AND due_at_ms + 0 <= ? AND id IN (?..) {}",
            transaction.skip_locked()
        );
        let claiming = transaction.all_among(&sql, (lane, now_ms), due.iter().map(|(id,)| id));
        let mut failures: HashMap<String, i64> = claiming.await?.into_iter().collect();
        let jobs = Vec::from_iter(due.iter().filter_map(|(id,)| failures.remove_entry(id)));
        if jobs.is_empty() {
            // Another node is claiming them.
            return Ok(POLL_INTERVAL / 10);
        }
        lease(&mut transaction, &self.lane, jobs.iter().map(|job| &*job.0)).await?;
        transaction.commit().await?;
        let permits = room.clone().acquire_many_owned(jobs.len() as u32).await?;
        tokio::spawn(self.clone().run_all(jobs, permits));
        Ok(Duration::ZERO)
    }

    /// If an outcome cannot be recorded, the lease runs out and the job runs again.
    async fn run_all(self: Arc<Self>, jobs: Vec<(String, i64)>, mut permits: OwnedSemaphorePermit) {
        let mut unfinished: HashSet<_> = jobs.iter().map(|job| job.0.clone()).collect();
        let start = |(id, failures): (String, i64)| {
            let running = tokio::spawn(timeout(RUN_TIMEOUT, (self.run)(id.clone(), failures)));
            async move {
                let outcome = running.await.ok().and_then(Result::ok);
                (id, failures, outcome.unwrap_or_else(|| Err(anyhow!("it did not finish"))))
            }
        };
        let mut runs =
            jobs.into_iter().map(start).collect::<FuturesUnordered<_>>().ready_chunks(self.at_once);
        let mut renewals = interval_at(Instant::now() + LEASE / 3, LEASE / 3);
        while !unfinished.is_empty() {
            tokio::select! {
                Some(finished) = runs.next() => {
                    finished.iter().for_each(|(id, ..)| _ = unfinished.remove(id));
                    self.record(&finished).await.ok();
                    drop(permits.split(finished.len()));
                }
                _ = renewals.tick() => drop(self.renew(&unfinished).await),
            }
        }
    }

    async fn renew(&self, ids: &HashSet<String>) -> Result<u64> {
        lease(&mut self.ledger.write().await?, &self.lane, ids.iter().map(String::as_str)).await
    }

    async fn record(&self, finished: &[Finished]) -> Result<()> {
        let (mut transaction, mut done) = (self.ledger.begin().await?, Vec::new());
        let mut again = BTreeMap::<i64, Vec<&str>>::new();
        for (id, failures, outcome) in finished {
            let (due_at_ms, failures, cause) = match outcome {
                Ok(Step::Done) => {
                    done.push(id.as_str());
                    continue;
                }
                Ok(Step::Again(wait)) => {
                    again
                        .entry((wait.as_millis() as i64 + GRAIN_MS - 1) / GRAIN_MS * GRAIN_MS)
                        .or_default()
                        .push(id.as_str());
                    continue;
                }
                Ok(Step::Park(cause)) => (PARKED_AT_MS, failures + 1, cause.clone()),
                Err(fault) => (self.retry_at_ms(failures + 1), failures + 1, format!("{fault:#}")),
            };
            reschedule(&mut transaction, &self.lane, id, due_at_ms, failures, &cause).await?;
            transaction.announce(&self.lane);
        }
        for (wait_ms, ids) in again {
            let sql = "UPDATE jobs SET due_at_ms = ?, failures = 0, cause = '' WHERE lane = ? AND due_at_ms <> ? AND id IN (?..)";
            transaction
                .execute_among(sql, (clock::now_ms() + wait_ms, &*self.lane, PARKED_AT_MS), ids.into_iter())
                .await?;
            transaction.announce(&self.lane);
        }
        super::remove(&mut transaction, &self.lane, &done).await?;
        transaction.commit().await
    }

    fn retry_at_ms(&self, failures: i64) -> i64 {
        if failures >= self.patience.job_max_failures {
            return PARKED_AT_MS;
        }
        let wait_ms = LAST_RETRY_MS.min(FIRST_RETRY_MS * ((failures - 1) as f64).exp2());
        clock::now_ms() + (wait_ms * rand::random_range(0.75..1.25)) as i64
    }
}

/// Leaves a parked job alone: it may have been parked while it ran.
pub async fn reschedule(
    transaction: &mut Session,
    lane: &str,
    id: &str,
    due_at_ms: i64,
    failures: i64,
    cause: &str,
) -> Result<()> {
    let cause: String =
        cause.chars().filter(|character| !character.is_control()).take(MAX_CAUSE_CHARS).collect();
    if due_at_ms == PARKED_AT_MS {
        tracing::error!(lane, id, cause, "parked a job: mend the cause, then call job.retry");
    } else if failures == 1 {
        tracing::warn!(lane, id, cause, "a job failed, and will be tried again");
    }
    let sql =
        "UPDATE jobs SET due_at_ms = ?, failures = ?, cause = ? WHERE lane = ? AND id = ? AND due_at_ms <> ?";
    transaction.execute(sql, params![due_at_ms, failures, cause, lane, id, PARKED_AT_MS]).await.map(drop)
}

async fn lease(session: &mut Session, lane: &str, ids: impl ExactSizeIterator<Item = &str>) -> Result<u64> {
    let sql = format!(
        "UPDATE jobs SET due_at_ms = ? WHERE lane = ? AND due_at_ms <> {PARKED_AT_MS} AND id IN (?..)"
    );
    session.execute_among(&sql, (in_ms(LEASE), lane), ids).await
}
