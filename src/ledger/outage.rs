//! Lets requests fail at once while the database is known to be away.

use std::{sync::atomic::Ordering, time::Duration};

use anyhow::{Result, ensure};
use sqlx::{AnyPool, Connection};
use tokio::time::{sleep, timeout};

use super::{ACQUIRE_TIMEOUT, Ledger, Pool};
use crate::{beat, protocol::Outage};

const PROBE_INTERVAL: Duration = Duration::from_millis(500);
/// Short, because the pool waits ever longer between its own attempts to connect.
const RETRY_TIMEOUT: Duration = Duration::from_secs(1);
const RETRY_DELAY: Duration = Duration::from_millis(50);

async fn probe(pool: &AnyPool, patience: Duration) -> Result<()> {
    Ok(timeout(patience, async { pool.acquire().await?.ping().await }).await??)
}

impl Ledger {
    pub fn check_is_up(&self) -> Result<()> {
        ensure!(!self.is_away.load(Ordering::Relaxed), Outage("the database"));
        Ok(())
    }

    pub async fn watch_forever(&self) {
        let Pool::Server(pool) = &self.readers else { return };
        loop {
            beat::next(PROBE_INTERVAL).await;
            let Err(fault) = probe(pool, ACQUIRE_TIMEOUT).await else { continue };
            // The other idle connections are as dead, and each would fail a request.
            while let Some(idle) = pool.try_acquire() {
                drop(idle.detach());
            }
            if probe(pool, RETRY_TIMEOUT).await.is_ok() {
                continue;
            }
            tracing::warn!(cause = format!("{fault:#}"), "cannot read the ledger");
            self.is_away.store(true, Ordering::Relaxed);
            while probe(pool, RETRY_TIMEOUT).await.is_err() {
                sleep(RETRY_DELAY).await;
            }
            self.is_away.store(false, Ordering::Relaxed);
            tracing::info!("the database is back");
        }
    }
}
