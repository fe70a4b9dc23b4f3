//! Turns events into jobs. Each lane follows the events table with a cursor of its own, under the lane's name.

use std::time::Duration;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Map, Value};
use tokio::time::{sleep, timeout};

use super::{Events, store};
use crate::{clock, jobs, ledger::params};

const EVENTS_AT_ONCE: usize = 1000;
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// Lets a burst of events share one transaction.
const GATHERING: Duration = Duration::from_millis(20);

#[derive(Deserialize)]
struct Typed {
    r#type: String,
}

/// The event of a job.
pub struct Relayed {
    pub seq: i64,
    pub kind: String,
    /// Its other fields, with `user` if it is about one.
    pub data: Map<String, Value>,
}

impl Events {
    /// Adds a job to the lane for each event whose type it `wants`. A new lane starts at the newest event.
    pub async fn relay(
        &'static self,
        lane: String,
        wants: impl Fn(&str) -> bool + Send + Sync + 'static,
    ) -> Result<()> {
        let mut session = self.engine.ledger.write().await?;
        let newest = store::last_seq(&mut session).await?;
        session
            .insert_if_absent("INSERT INTO counters (name, value) VALUES (?, ?)", params![&lane, newest])
            .await?;
        let mut news = self.newest_seq.subscribe();
        self.engine.spawn(async move {
            loop {
                // After a failure, the poll tries again.
                while self.relay_next(&lane, &wants).await.unwrap_or(false) {}
                timeout(POLL_INTERVAL, news.changed()).await.ok();
                sleep(GATHERING).await;
            }
        });
        Ok(())
    }

    /// True if there may be more.
    async fn relay_next(&self, lane: &str, wants: &(impl Fn(&str) -> bool + Sync)) -> Result<bool> {
        let ledger = self.engine.ledger;
        let (cursor,) =
            ledger.glance().await?.one("SELECT value FROM counters WHERE name = ?", params![lane]).await?;
        let events = store::read_after(ledger, None, cursor, EVENTS_AT_ONCE).await?;
        let Some(last) = events.last() else { return Ok(false) };
        let is_wanted = |body| serde_json::from_str(body).is_ok_and(|event: Typed| wants(&event.r#type));
        // Of one width, so that a lane runs them oldest first.
        let ids = Vec::from_iter(
            events.iter().filter(|event| is_wanted(&event.body)).map(|event| format!("{:015}", event.seq)),
        );
        let mut transaction = ledger.begin().await?;
        let sql = "UPDATE counters SET value = ? WHERE name = ? AND value = ?";
        if transaction.execute(sql, params![last.seq, lane, cursor]).await? == 1 {
            let now_ms = clock::now_ms();
            jobs::add(&mut transaction, lane, &Vec::from_iter(ids.iter().map(|id| (id.as_str(), now_ms))))
                .await?;
            transaction.commit().await?;
        }
        Ok(events.len() == EVENTS_AT_ONCE)
    }

    pub async fn relayed(&self, job: &str) -> Result<Relayed> {
        let seq: i64 = job.parse()?;
        let event =
            store::read_after(self.engine.ledger, None, seq - 1, 1).await?.pop().context("no such event")?;
        let mut data: Map<String, Value> = serde_json::from_str(&event.body)?;
        let kind = serde_json::from_value(data.remove("type").unwrap_or_default())?;
        data.extend((!event.user.is_empty()).then(|| ("user".into(), event.user.into())));
        Ok(Relayed { seq, kind, data })
    }
}

impl Relayed {
    pub fn at_ms(&self) -> i64 {
        self.data.get("at_ms").and_then(Value::as_i64).unwrap_or(0)
    }
}
