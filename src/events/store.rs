use anyhow::Result;
use serde::Serialize;

use crate::ledger::{Ledger, Session, params};

pub(super) const SIGNAL: &str = "events";

pub struct Event {
    user: String,
    body: String,
}

impl Event {
    pub(super) fn new(user: &str, body: &impl Serialize) -> Result<Self> {
        Ok(Self { user: user.into(), body: serde_json::to_string(body)? })
    }

    /// Belongs to no shopper; every node hears it.
    pub fn general(body: &impl Serialize) -> Result<Self> {
        Self::new("", body)
    }
}

pub struct Stored {
    pub seq: i64,
    pub user: String,
    pub body: String,
}

/// Call it last in a transaction. The counter's row stays locked until the commit, so numbers
/// are given in commit order and a reader that follows them never skips one.
pub async fn record(transaction: &mut Session, events: &[Event]) -> Result<()> {
    if events.is_empty() {
        return Ok(());
    }
    let count = events.len() as i64;
    transaction
        .execute("UPDATE counters SET value = value + ? WHERE name = 'events'", params![count])
        .await?;
    let first_seq = last_seq(transaction).await? - count + 1;
    let rows = events
        .iter()
        .enumerate()
        .map(|(index, event)| (first_seq + index as i64, &*event.user, &*event.body));
    transaction.insert_many("events", &["seq", "user_id", "body"], rows).await?;
    transaction.announce(SIGNAL);
    Ok(())
}

/// Takes the counter's lock ahead of `record`, for a transaction that must run alone from its start.
pub async fn lock(transaction: &mut Session) -> Result<()> {
    transaction.execute("UPDATE counters SET value = value WHERE name = 'events'", params![]).await.map(drop)
}

/// Starts a transaction that holds the lock.
pub async fn begin(ledger: &Ledger) -> Result<Session> {
    let mut transaction = ledger.begin().await?;
    lock(&mut transaction).await.map(|()| transaction)
}

pub async fn last_seq(session: &mut Session) -> Result<i64> {
    let (seq,) = session.one("SELECT value FROM counters WHERE name = 'events'", params![]).await?;
    Ok(seq)
}

pub async fn create_counter(ledger: &Ledger) -> Result<()> {
    let sql = "INSERT INTO counters (name, value) VALUES ('events', 0)";
    ledger.write().await?.insert_if_absent(sql, params![]).await.map(drop)
}

/// Everyone's events, or one user's, in order.
pub async fn read_after(ledger: &Ledger, user: Option<&str>, seq: i64, limit: usize) -> Result<Vec<Stored>> {
    let (filter, mut params) = match user {
        Some(user) => ("user_id = ? AND", params![user]),
        None => ("", params![]),
    };
    params.push(seq);
    let sql =
        format!("SELECT seq, user_id, body FROM events WHERE {filter} seq > ? ORDER BY seq LIMIT {limit}");
    let rows = ledger.read().await?.all(&sql, params).await?;
    Ok(rows.into_iter().map(|(seq, user, body)| Stored { seq, user, body }).collect())
}
