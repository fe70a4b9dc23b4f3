//! All that is held about one user: handing it over, and erasing what is personal in it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Reports;
use crate::{
    books::Account,
    clock,
    edge::{Access, Table},
    events::{self, Event, Events},
    feed::Feed,
    ledger::{Session, params},
    protocol::{Nothing, Result, UserId},
};

/// A section of the export, and its query. Each `?` is the user.
const HELD: &[(&str, &str)] = &[
    (
        "tickets",
        "SELECT c.id AS campaign, t.number, t.name, t.status, t.boosts, t.joined_at_ms FROM tickets t \
                 JOIN campaigns c ON c.number = t.campaign WHERE t.user_id = ?",
    ),
    (
        "boosts_given",
        "SELECT c.id AS campaign, b.ticket, b.helper_name AS name, b.at_ms FROM boosts b \
                      JOIN campaigns c ON c.number = b.campaign WHERE b.helper_id = ?",
    ),
    (
        "seats",
        "SELECT group_id, name, units, amount_fen, store, meta, status, order_id, joined_at_ms FROM seats WHERE user_id = ?",
    ),
    (
        "packets",
        "SELECT id, total_fen, share_count, spec, chat, status, created_at_ms FROM packets WHERE user_id = ?",
    ),
    ("grabs", "SELECT packet, name, avatar, amount_fen, at_ms FROM grabs WHERE user_id = ?"),
    (
        "payments",
        "SELECT id, amount_fen, purpose, status, transaction_id, created_at_ms FROM payments WHERE user_id = ?",
    ),
    (
        "transfers",
        "SELECT id, kind, amount_fen, status, transaction_id, created_at_ms FROM transfers WHERE user_id = ?",
    ),
    (
        "rewards",
        "SELECT id, source, terms, status, created_at_ms, expires_at_ms FROM rewards WHERE user_id = ?",
    ),
    ("orders", "SELECT id, amount_fen, store, at_ms, refunded_at_ms FROM orders WHERE user_id = ?"),
    (
        "visits",
        "SELECT c.id AS campaign, v.act FROM visits v JOIN campaigns c ON c.number = v.campaign WHERE v.user_id = ?",
    ),
    ("leader", "SELECT name, created_at_ms FROM leaders WHERE user_id = ?"),
    (
        "wechat",
        "SELECT a.app, a.open_id, a.union_id, p.name, p.avatar FROM wechat_accounts a \
         JOIN profiles p ON p.user_id = a.user_id WHERE a.user_id = ?",
    ),
    ("consents", "SELECT template, messages FROM consents WHERE user_id = ?"),
    ("events", "SELECT seq, body FROM events WHERE user_id = ? ORDER BY seq"),
];

/// A WeChat account keeps its open id, which is the user's only way back to their wallet.
const ERASURES: &[&str] = &[
    "UPDATE tickets SET name = ''",
    "UPDATE seats SET name = '', meta = ''",
    "UPDATE leaders SET name = ''",
    "UPDATE profiles SET name = '', avatar = '', phone_mark = ''",
    "UPDATE wechat_accounts SET session_key = ''",
    "DELETE FROM avatars",
    "DELETE FROM consents",
];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Named {
    user: UserId,
}

#[derive(Serialize, JsonSchema)]
struct UserData {
    user: UserId,
    balance_fen: i64,
    points: i64,
    #[serde(flatten)]
    sections: BTreeMap<&'static str, Vec<Map<String, Value>>>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Erased {
    UserErased { user: UserId, at_ms: i64 },
}

impl Reports {
    pub(super) fn register_user_data(&'static self, table: &mut Table, events: &Events, feed: &'static Feed) {
        table.operation("user.export", Access::Admin, move |_, Named { user }| self.export_user(user));
        table.operation("user.erase", Access::Admin, move |_, Named { user }| async move {
            Ok(self.erase(user).await.map(|()| Nothing {})?)
        });
        ["user.export", "user.erase"].into_iter().for_each(|name| table.make_heavy(name));
        // Mirrors hold names too.
        events.on(move |Erased::UserErased { .. }| feed.reload_all());
    }

    async fn export_user(&self, user: UserId) -> Result<UserData> {
        let (mut snapshot, mut sections) = (self.ledger.snapshot().await?, BTreeMap::new());
        for (section, sql) in HELD {
            sections.insert(*section, snapshot.all(sql, params![&*user]).await?);
        }
        let (balance_fen, points) = (
            Account::Wallet(&user).balance(&mut snapshot).await?,
            Account::Points(&user).balance(&mut snapshot).await?,
        );
        Ok(UserData { user, balance_fen, points, sections })
    }

    /// Rows that no index leads to are found by a read first, so that a scan never holds up the writers.
    async fn erase(&self, user: UserId) -> anyhow::Result<()> {
        let mut session = self.ledger.read().await?;
        let boosts: Vec<(i64, String)> =
            session.all("SELECT campaign, owner_id FROM boosts WHERE helper_id = ?", params![&*user]).await?;
        let grabs: Vec<(String, i64)> =
            session.all("SELECT packet, share FROM grabs WHERE user_id = ?", params![&*user]).await?;
        let sql = "SELECT seq, body FROM events WHERE user_id IN (?, '') AND body LIKE '%\"meta\":%'";
        let with_meta: Vec<(i64, String)> = session.all(sql, params![&*user]).await?;
        drop(session);

        let mut transaction = self.ledger.begin().await?;
        events::lock(&mut transaction).await?;
        for statement in ERASURES {
            transaction.execute(&format!("{statement} WHERE user_id = ?"), params![&*user]).await?;
        }
        let rows = boosts.iter().map(|(campaign, owner)| (*campaign, &**owner, &*user, ""));
        transaction
            .update_many("boosts", &["campaign", "owner_id", "helper_id"], &["helper_name"], rows)
            .await?;
        let rows = grabs.iter().map(|(packet, share)| (&**packet, *share, "", ""));
        transaction.update_many("grabs", &["packet", "share"], &["name", "avatar"], rows).await?;
        erase_from_json(&mut transaction, &user, with_meta).await?;
        events::record(
            &mut transaction,
            &[Event::general(&Erased::UserErased { user, at_ms: clock::now_ms() })?],
        )
        .await?;
        transaction.commit().await
    }
}

async fn erase_from_json(
    transaction: &mut Session,
    user: &str,
    events: Vec<(i64, String)>,
) -> anyhow::Result<()> {
    for (seq, body) in events {
        let mut event: Map<String, Value> = serde_json::from_str(&body)?;
        // A general event names its user; a personal one does not need to.
        if event.get("user").is_none_or(|named| named == user) && event.remove("meta").is_some() {
            transaction
                .execute(
                    "UPDATE events SET body = ? WHERE seq = ?",
                    params![Value::from(event).to_string(), seq],
                )
                .await?;
        }
    }
    for (id, spec) in transaction
        .all::<(String, String)>("SELECT id, spec FROM packets WHERE user_id = ?", params![user])
        .await?
    {
        let mut spec: Value = serde_json::from_str(&spec)?;
        json_patch::merge(
            &mut spec,
            &serde_json::json!({"greeting": "", "sender": {"name": "", "avatar": ""}}),
        );
        transaction
            .execute("UPDATE packets SET spec = ? WHERE id = ?", params![spec.to_string(), id])
            .await?;
    }
    Ok(())
}
