//! A user's events, and the general ones that hold their `meta`.

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{last_seq, lock};
use crate::{
    ledger::{Ledger, Session, params},
    user_data::Export,
};

const HAS_META: &str = r#"body LIKE '%"meta":%'"#;
/// The setting that has the seq up to which `event_mentions` is whole.
const READ_THROUGH: &str = "mentions_read_through";

#[derive(Deserialize)]
struct Mention {
    user: String,
}

pub async fn export(export: &mut Export<'_>) -> Result<()> {
    export.add("events", "SELECT seq, body FROM events WHERE user_id = ? ORDER BY seq").await
}

/// Notes whose `meta` is in the general events since the last call. So each is read once, and neither
/// by a commit nor under the lock.
pub async fn note_mentions(ledger: &Ledger) -> Result<()> {
    let first: i64 = ledger.setting(READ_THROUGH, "0").await?.parse()?;
    let mut session = ledger.read().await?;
    let last = last_seq(&mut session).await?;
    let sql =
        format!("SELECT seq, body FROM events WHERE user_id = '' AND seq > ? AND seq <= ? AND {HAS_META}");
    let mut mentions = Vec::new();
    let note = |(seq, body): (i64, String)| {
        mentions.push((serde_json::from_str::<Mention>(&body)?.user, seq));
        Ok(())
    };
    session.each(&sql, params![first, last], note).await?;
    drop(session);

    let mut transaction = ledger.begin().await?;
    lock(&mut transaction).await?;
    // Another erasure may have got further meanwhile.
    let sql = "SELECT value FROM settings WHERE name = ?";
    let noted: i64 = transaction.one::<(String,)>(sql, params![READ_THROUGH]).await?.0.parse()?;
    mentions.retain(|(_, seq)| *seq > noted);
    let rows = mentions.iter().map(|(user, seq)| (&**user, *seq));
    transaction.insert_many("event_mentions", &["user_id", "seq"], rows).await?;
    let sql = "UPDATE settings SET value = ? WHERE name = ?";
    transaction.execute(sql, params![last.max(noted).to_string(), READ_THROUGH]).await?;
    transaction.commit().await
}

/// Comes after `note_mentions`.
pub async fn erase(transaction: &mut Session, user: &str) -> Result<()> {
    let sql = format!(
        "SELECT seq, body FROM events WHERE user_id = ? AND {HAS_META} UNION ALL \
         SELECT e.seq, body FROM event_mentions m JOIN events e ON e.seq = m.seq WHERE m.user_id = ?"
    );
    let mut bodies = Vec::new();
    for (seq, body) in transaction.all::<(i64, String)>(&sql, params![user, user]).await? {
        let mut event: Map<String, Value> = serde_json::from_str(&body)?;
        bodies.extend(event.remove("meta").map(|_| (seq, Value::from(event).to_string())));
    }
    transaction
        .update_many("events", &["seq"], &["body"], bodies.iter().map(|(seq, body)| (*seq, &**body)))
        .await
}
