//! What scripts decide about a campaign of any kind, and how the ledger keeps it.

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use super::{Record, Spec};
use crate::{
    digest::fingerprint,
    events::Event,
    ledger::{Contradiction, Session, params, word},
    protocol::{Id, StoreId},
};

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Scheduled,
    Open,
    Paused,
    /// Its time is up, and its last winners are still being chosen. Clients see `ended`.
    #[schemars(skip)]
    Closing,
    Ended,
}

impl Status {
    pub fn serialize_shown<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if *self == Self::Closing { Self::Ended } else { *self }.serialize(serializer)
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Life {
    pub status: Status,
    /// When the status began.
    since_ms: i64,
    version: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    /// Created or edited; `spec` is JSON.
    Configured {
        version: i64,
        spec: String,
    },
    Status(Status),
}

/// The event of a campaign's creation, edit or change of status.
#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Changed {
    CampaignChanged {
        campaign: Id,
        #[serde(serialize_with = "Status::serialize_shown")]
        status: Status,
        version: i64,
        /// The stores that it belongs or has just belonged to; null for all.
        stores: Option<Vec<StoreId>>,
        at_ms: i64,
    },
}

impl Fact {
    /// Stores one campaign's facts, which are not empty, and returns the event that tells of them.
    pub async fn store(transaction: &mut Session, number: i64, facts: &[Self], at_ms: i64) -> Result<Event> {
        let before = Record::all(transaction, "number = ?", params![number]).await?.pop();
        for fact in facts {
            match fact {
                Self::Configured { version, spec } => configure(transaction, number, *version, spec).await?,
                Self::Status(status) => {
                    let sql = "UPDATE campaigns SET status = ? WHERE number = ?";
                    transaction.execute(sql, params![word(status), number]).await?;
                }
            }
        }
        let Record { spec, status, version, .. } = Record::read(transaction, number).await?;
        if status == Status::Ended {
            transaction
                .execute("UPDATE campaign_stores SET has_ended = 1 WHERE campaign = ?", params![number])
                .await?;
        }
        let earlier_stores = before.map_or(Some(Vec::new()), |before| before.spec.stores);
        let stores = spec.stores.zip(earlier_stores).map(|(now, earlier)| distinct([now, earlier].concat()));
        Event::general(&Changed::CampaignChanged { campaign: spec.campaign, status, version, stores, at_ms })
    }
}

fn distinct(mut stores: Vec<StoreId>) -> Vec<StoreId> {
    stores.sort();
    stores.dedup();
    stores
}

async fn configure(transaction: &mut Session, number: i64, version: i64, json: &str) -> Result<()> {
    let spec: Spec = serde_json::from_str(json)?;
    let sql = "UPDATE campaigns SET spec = ?, fingerprint = CASE WHEN version = 0 THEN ? ELSE fingerprint END, \
               version = ? WHERE number = ? AND version = ?";
    let found =
        transaction.execute(sql, params![json, fingerprint(&spec), version, number, version - 1]).await?;
    ensure!(found == 1, Contradiction(format!("campaign {number} is not at version {}", version - 1)));

    transaction.execute("DELETE FROM campaign_stores WHERE campaign = ?", params![number]).await?;
    let stores = spec.stores.map(distinct);
    let stores: Vec<&str> =
        stores.as_ref().map_or(vec![""], |stores| stores.iter().map(|store| &**store).collect());
    let rows = stores.into_iter().map(|store| (number, store));
    transaction.insert_many("campaign_stores", &["campaign", "store"], rows).await
}
