//! The block list and the allow list.

use std::net::IpAddr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Kind, Risk, phone_digits};
use crate::{
    clock,
    digest::Signer,
    edge::{Access, Table, counted_address},
    events::{self, Event, Events},
    ledger::{Ledger, NEWEST_FIRST, from_word, params, word},
    protocol::{Cursor, Error, Nothing, Page, Paging, Result, Text},
};

/// Enough of a phone or a device to recognise it by.
const LABEL_CHARS: usize = 4;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "RiskList")]
pub enum List {
    Block,
    Allow,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Set {
    kind: Kind,
    value: Text<1, 256>,
    list: List,
    note: Option<Text<0, 256>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Unset {
    entry: Text<1, 32>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "RiskEntry")]
struct Entry {
    entry: String,
    kind: Kind,
    label: String,
    list: List,
    note: String,
    created_at_ms: i64,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Changed {
    RiskListChanged { entry: String, list: Option<List>, at_ms: i64 },
}

impl Risk {
    pub async fn start(ledger: &'static Ledger, events: &Events) -> anyhow::Result<&'static Self> {
        let risk = crate::forever(Self {
            ledger,
            hasher: Signer::open(ledger, "risk_key").await?,
            entries: Default::default(),
        });
        // Changes that come during the read wait for it, so that it cannot undo them.
        let (changes, mut changed) = tokio::sync::mpsc::unbounded_channel();
        events.on(move |change: Changed| drop(changes.send(change)));
        for (entry, list) in ledger
            .read()
            .await?
            .all::<(String, String)>("SELECT id, list FROM risk_entries", params![])
            .await?
        {
            risk.entries.insert(entry, from_word(&list)?);
        }
        tokio::spawn(async move {
            while let Some(Changed::RiskListChanged { entry, list, .. }) = changed.recv().await {
                risk.learn(entry, list);
            }
        });
        Ok(risk)
    }

    fn learn(&self, entry: String, list: Option<List>) {
        match list {
            Some(list) => drop(self.entries.insert(entry, list)),
            None => drop(self.entries.remove(&entry)),
        }
    }

    pub fn register(&'static self, table: &mut Table) {
        table.operation("risk.set", Access::Admin, move |_, set| self.set(set));
        table.operation("risk.unset", Access::Admin, move |_, Unset { entry }| async move {
            Ok(self.replace(&entry, None).await.map(|()| Nothing {})?)
        });
        table.operation("risk.list", Access::Admin, move |_, paging| self.list(paging));
    }

    async fn set(&self, Set { kind, value, list, note }: Set) -> Result<Entry> {
        let masked = |text: &str| {
            let hidden = text.chars().count().saturating_sub(LABEL_CHARS).max(text.chars().count() / 2);
            String::from_iter("****".chars().chain(text.chars().skip(hidden)))
        };
        let (value, label) = match kind {
            Kind::User => (value.to_string(), value.chars().take(128).collect()),
            Kind::Device => (value.to_string(), masked(&value)),
            Kind::Phone => (value.to_string(), masked(&phone_digits(&value))),
            Kind::Address => {
                let address: IpAddr =
                    value.trim().parse().map_err(|_| Error::bad_request("value: not an IP address"))?;
                (counted_address(address).to_string(), counted_address(address).to_string())
            }
        };
        let note = note.as_deref().unwrap_or("").into();
        let entry =
            Entry { entry: self.hash(kind, &value), kind, label, list, note, created_at_ms: clock::now_ms() };
        if entry.entry.is_empty() {
            return Err(Error::bad_request(format!("value: not a {}", word(&kind))));
        }
        self.replace(&entry.entry, Some(&entry)).await?;
        Ok(entry)
    }

    async fn replace(&self, id: &str, entry: Option<&Entry>) -> anyhow::Result<()> {
        let mut transaction = events::begin(self.ledger).await?;
        transaction.execute("DELETE FROM risk_entries WHERE id = ?", params![id]).await?;
        if let Some(Entry { kind, label, list, note, created_at_ms, .. }) = entry {
            let sql = "INSERT INTO risk_entries (id, kind, label, list, note, created_at_ms) VALUES (?, ?, ?, ?, ?, ?)";
            transaction
                .execute(sql, params![id, word(kind), label, word(list), note, *created_at_ms])
                .await?;
        }
        let list = entry.map(|entry| entry.list);
        let changed = Changed::RiskListChanged { entry: id.into(), list, at_ms: clock::now_ms() };
        events::record(&mut transaction, &[Event::general(&changed)?]).await?;
        transaction.commit().await.map(|()| self.learn(id.into(), list))
    }

    async fn list(&self, Paging { after, limit }: Paging<Cursor>) -> Result<Page<Entry, Cursor>> {
        let sql = format!(
            "SELECT id, kind, label, list, note, created_at_ms FROM risk_entries WHERE {NEWEST_FIRST}"
        );
        let read = |(entry, kind, label, list, note, created_at_ms): (String, String, _, String, _, _)| {
            Ok((
                Cursor::at(created_at_ms, &entry),
                Entry { entry, kind: from_word(&kind)?, label, list: from_word(&list)?, note, created_at_ms },
            ))
        };
        let rows =
            self.ledger.read().await?.all(&sql, params![].newest_first(after.as_ref(), limit)?).await?;
        Ok(Page::of(rows.into_iter().map(read).collect::<anyhow::Result<_>>()?, limit))
    }
}
