//! Work that must happen after a transaction, at least once: all that reaches the outside world.
//! A job is a row written in the transaction that causes it. Each lane has its own worker,
//! so one that is stuck slows no other.

mod parked;
mod worker;

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use futures_util::FutureExt;
use parking_lot::Mutex;

use crate::{
    engine::Engine,
    ledger::{Session, params},
};
use worker::Worker;

const PARKED_AT_MS: i64 = i64::MAX;

/// What a job's run came to. An error is retried later, and parked if it keeps coming.
pub enum Step {
    Done,
    /// Nothing went wrong, but the job is not over.
    Again(Duration),
    /// Trying again cannot help until a person has looked.
    Park(String),
}

#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = "Jobs")]
pub struct Patience {
    /// Failures in a row after which a refund, payout or webhook waits for an admin
    #[arg(long, value_name = "N", default_value_t = 12, value_parser = clap::value_parser!(i64).range(1..))]
    job_max_failures: i64,
}

pub struct Jobs {
    engine: &'static Engine,
    patience: Patience,
    workers: Mutex<Vec<Arc<Worker>>>,
}

impl Jobs {
    pub fn new(engine: &'static Engine, patience: Patience) -> Self {
        Self { engine, patience, workers: Mutex::default() }
    }

    /// Has this node run a lane's jobs, `at_once` at a time. `run` gets a job's id and its failures
    /// so far. It must be safe to repeat, since a node can die between doing a job and saying so.
    pub fn serve<Run>(
        &self,
        lane: &str,
        at_once: usize,
        run: impl Fn(String, i64) -> Run + Send + Sync + 'static,
    ) where
        Run: Future<Output = Result<Step>> + Send + 'static,
    {
        let run = Box::new(move |id, failures| run(id, failures).boxed());
        let worker = Arc::new(Worker {
            ledger: self.engine.ledger,
            lane: lane.into(),
            at_once,
            patience: self.patience,
            run,
        });
        self.workers.lock().push(worker.clone());
        self.engine.spawn(worker.work_forever());
    }
}

/// Adds jobs, each an id and when it is due.
pub async fn add(transaction: &mut Session, lane: &str, jobs: &[(&str, i64)]) -> Result<()> {
    if !jobs.is_empty() {
        transaction.announce(lane);
    }
    let rows = jobs.iter().map(|&(id, due_at_ms)| (lane, id, due_at_ms));
    transaction.insert_many("jobs", &["lane", "id", "due_at_ms"], rows).await
}

/// Makes jobs due now, whether they are waiting or parked. Returns how many there were.
pub async fn hasten(transaction: &mut Session, lane: &str, ids: &[&str]) -> Result<u64> {
    if !ids.is_empty() {
        transaction.announce(lane);
    }
    let sql = "UPDATE jobs SET due_at_ms = 0, failures = 0 WHERE lane = ? AND id IN (?..)";
    transaction.execute_among(sql, lane, ids.iter().copied()).await
}

/// Stops a job until an admin retries it, whatever a run that is under way comes to.
pub async fn park(transaction: &mut Session, lane: &str, id: &str, cause: &str) -> Result<()> {
    worker::reschedule(transaction, lane, id, PARKED_AT_MS, 1, cause).await
}

pub async fn is_parked(session: &mut Session, lane: &str, id: &str) -> Result<bool> {
    let sql = "SELECT id FROM jobs WHERE lane = ? AND id = ? AND due_at_ms = ?";
    Ok(session.optional::<(String,)>(sql, params![lane, id, PARKED_AT_MS]).await?.is_some())
}

/// For jobs whose cause is gone.
pub async fn remove(transaction: &mut Session, lane: &str, ids: &[&str]) -> Result<u64> {
    transaction
        .execute_among("DELETE FROM jobs WHERE lane = ? AND id IN (?..)", lane, ids.iter().copied())
        .await
}
