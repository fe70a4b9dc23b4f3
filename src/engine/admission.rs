//! Nodes must share both the ledger and Redis, or neither. With one ledger and two Redis servers,
//! each would rebuild its own for ever; with a copy of the ledger, two would commit the same entries.
//!
//! A newcomer leaves a row in its ledger and knocks in its Redis, and running nodes answer wherever
//! they notice it. Only such an answer refuses a start, so nothing that a dead node left can.

use std::{collections::HashSet, time::Duration};

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use tokio::{
    sync::broadcast::error::RecvError,
    time::{Instant, sleep, timeout_at},
};

use super::Engine;
use crate::{beat, ledger::params};

/// The setting that holds the identity of the Redis on which a node was last admitted.
const LAST_REDIS: &str = "last_redis";
const NEWCOMER: &str = "newcomer:";

const LOOK_INTERVAL: Duration = Duration::from_millis(500);
const KNOCK_INTERVAL: Duration = Duration::from_millis(100);
/// A node that is silent for this long is taken for dead.
const ANSWER_TIMEOUT: Duration = Duration::from_millis(1500);
/// During a failover, nodes are on different primaries for less than this.
const DISAGREEMENT_TIMEOUT: Duration = Duration::from_secs(6);

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum AtDoor {
    Knock { newcomer: String },
    Answer { newcomer: String, from: String, shares_ledger: bool, is_admitted: bool },
}

impl Engine {
    /// Comes before `start`, and before anything is written to Redis.
    pub async fn seek_admission(&'static self) -> Result<()> {
        self.spawn(self.link.supervise(|channel, hint| self.hear(channel, hint)));
        self.spawn(self.answer_knocks());
        let row = row_of(&self.node_id);
        self.ledger.setting(&row, "").await?;
        let outcome = self.agree(&row).await;
        self.ledger.remove_setting(&row).await?;
        outcome?;
        self.admitted.get_or_init(|| ());
        self.spawn(self.answer_rows());
        Ok(())
    }

    async fn agree(&self, row: &str) -> Result<()> {
        let deadline = Instant::now() + DISAGREEMENT_TIMEOUT;
        loop {
            let is_welcome = self.knock().await?;
            let redis = match self.link.identity().await {
                Err(_) if Instant::now() < deadline => continue,
                redis => redis?,
            };
            let last_redis = self.ledger.setting(LAST_REDIS, &redis).await?;
            if last_redis == redis {
                return Ok(());
            }
            if !is_welcome && let Some(theirs) = self.await_answer_in(row).await? {
                ensure!(
                    Instant::now() < deadline,
                    "a running node uses this database with another Redis or prefix: {theirs}. Give every node \
                     the same --redis-url and --redis-prefix. To move to another Redis, first stop them all"
                );
            } else if self.ledger.swap_setting(LAST_REDIS, &last_redis, &redis).await? {
                return Ok(());
            }
        }
    }

    /// True if an admitted node shares this Redis and this ledger.
    async fn knock(&self) -> Result<bool> {
        let (mut heard, mut answered) = (self.at_door.subscribe(), HashSet::new());
        let deadline = Instant::now() + ANSWER_TIMEOUT;
        while Instant::now() < deadline {
            let listeners = self.say(&AtDoor::Knock { newcomer: self.node_id.clone() }).await;
            let knock_again_at = Instant::now() + KNOCK_INTERVAL;
            // This node answers too, which proves that it can hear.
            while listeners.is_none_or(|listeners| answered.len() < listeners.max(1)) {
                let Ok(word) = timeout_at(knock_again_at, heard.recv()).await else { break };
                match word {
                    Ok(AtDoor::Answer { newcomer, .. }) if newcomer != self.node_id => {}
                    Ok(AtDoor::Answer { shares_ledger: false, .. }) => bail!(
                        "a running node uses this Redis and prefix with another database. Give every node the \
                         same --database-url, or give each installation its own --redis-prefix"
                    ),
                    Ok(AtDoor::Answer { is_admitted: true, .. }) => return Ok(true),
                    Ok(AtDoor::Answer { from, .. }) => drop(answered.insert(from)),
                    _ => {}
                }
            }
            if listeners.is_some_and(|listeners| answered.len() >= listeners.max(1)) {
                break;
            }
        }
        Ok(false)
    }

    /// Which Redis a running node of this ledger uses, if there is one.
    async fn await_answer_in(&self, row: &str) -> Result<Option<String>> {
        let deadline = Instant::now() + ANSWER_TIMEOUT;
        while Instant::now() < deadline {
            if let Some(answer) = self.ledger.setting_if_any(row).await?.filter(|answer| !answer.is_empty()) {
                self.ledger.swap_setting(row, &answer, "").await?;
                return Ok(Some(answer));
            }
            sleep(KNOCK_INTERVAL).await;
        }
        Ok(None)
    }

    async fn answer_knocks(&self) {
        let mut heard = self.at_door.subscribe();
        loop {
            let newcomer = match heard.recv().await {
                Ok(AtDoor::Knock { newcomer }) => newcomer,
                Err(RecvError::Closed) => return,
                _ => continue,
            };
            if let Ok(row) = self.ledger.setting_if_any(&row_of(&newcomer)).await {
                let (from, is_admitted) = (self.node_id.clone(), self.admitted.get().is_some());
                self.say(&AtDoor::Answer { newcomer, from, shares_ledger: row.is_some(), is_admitted }).await;
            }
        }
    }

    async fn answer_rows(&self) {
        loop {
            beat::next(LOOK_INTERVAL).await;
            // A node whose Redis is gone does not stand in the way of its replacement.
            if self.link.is_up() {
                self.fill_in_rows().await.ok();
            }
        }
    }

    async fn fill_in_rows(&self) -> Result<()> {
        let sql = "SELECT name FROM settings WHERE name LIKE ? AND value = ''";
        let rows: Vec<(String,)> =
            self.ledger.glance().await?.all(sql, params![format!("{NEWCOMER}%")]).await?;
        for (row,) in rows {
            let redis =
                format!("{}, with the prefix {}", self.link.describe().await?, self.keys.shared_prefix());
            self.ledger.swap_setting(&row, "", &redis).await?;
        }
        Ok(())
    }

    async fn say(&self, word: &AtDoor) -> Option<usize> {
        let word = serde_json::to_string(word).expect("it is plain data");
        self.link.publish(self.keys.door().into(), word).await
    }
}

fn row_of(newcomer: &str) -> String {
    format!("{NEWCOMER}{newcomer}")
}
