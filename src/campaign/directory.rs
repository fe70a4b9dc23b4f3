//! Finds campaigns in the ledger. What never changes about one is remembered.

use std::sync::{Arc, OnceLock};

use schemars::JsonSchema;
use serde::Serialize;

use super::{Campaigns, Kind, Spec, Status, Terms, entity_of};
use crate::{
    edge::Identity,
    engine::{Entity, PartitionId},
    ledger::{Params, Session, from_word, params, word},
    protocol::{Code, Error, Id, Result},
};

pub struct Campaign {
    pub id: Id,
    /// Stands for the id in invites, Redis keys and the ledger.
    pub number: i64,
    pub kind: Kind,
    pub series: Option<String>,
    pub entity: Entity,
    /// Set once this node has seen the end, which is final.
    pub(super) has_ended: OnceLock<()>,
}

/// A series' campaigns share its partition, so that one script can hold them all to its cap.
#[derive(Clone)]
pub struct Membership {
    pub series: String,
    pub partition: PartitionId,
    pub max_wins: Option<i64>,
}

/// A campaign as the ledger has it now.
#[derive(Serialize, JsonSchema)]
pub struct Record {
    #[serde(flatten)]
    pub spec: Spec,
    #[serde(serialize_with = "Status::serialize_shown")]
    pub status: Status,
    /// Rises with each edit.
    pub version: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub series: Option<String>,
    #[serde(skip)]
    pub number: i64,
    #[serde(skip)]
    pub(super) max_wins: Option<i64>,
    #[serde(skip)]
    pub(super) fingerprint: String,
}

type RecordRow = (i64, String, String, i64, String, i64, String);
type CampaignRow = (String, i64, i64, String, String);

impl Record {
    /// `filter` may go on with an order and a limit.
    pub async fn all(session: &mut Session, filter: &str, params: Params) -> anyhow::Result<Vec<Self>> {
        let sql = format!(
            "SELECT number, spec, status, version, series, max_wins, fingerprint FROM campaigns \
             WHERE spec IS NOT NULL AND {filter}"
        );
        let read = |(number, spec, status, version, series, max_wins, fingerprint): RecordRow| {
            let (spec, status) = (serde_json::from_str(&spec)?, from_word(&status)?);
            let (series, max_wins) =
                ((!series.is_empty()).then_some(series), (max_wins > 0).then_some(max_wins));
            Ok(Self { spec, status, version, series, number, max_wins, fingerprint })
        };
        session.all(&sql, params).await?.into_iter().map(read).collect()
    }

    pub async fn read(session: &mut Session, number: i64) -> anyhow::Result<Self> {
        Ok(Self::all(session, "number = ?", params![number]).await?.pop().ok_or(sqlx::Error::RowNotFound)?)
    }

    pub fn terms(&self) -> Terms {
        self.spec.terms(self.max_wins)
    }
}

pub(super) async fn next_number(session: &mut Session) -> anyhow::Result<i64> {
    session.one("SELECT COALESCE(MAX(number), 0) + 1 FROM campaigns", params![]).await.map(|(number,)| number)
}

fn not_found(id: &Id) -> Error {
    Code::NotFound.because(format!("there is no campaign `{id}`"))
}

impl Campaigns {
    pub async fn find(&'static self, id: &Id) -> Result<Arc<Campaign>> {
        if let Some(known) = self.by_id.get(id) {
            return Ok(known.clone());
        }
        let look_up = move |id: Id, askers: Vec<()>| async move {
            let campaign = self.load("id = ?", params![&*id]).await?.pop().ok_or_else(|| not_found(&id))?;
            Ok(vec![campaign; askers.len()])
        };
        self.lookups.submit(id.clone(), (), look_up).await
    }

    /// For an operation of one kind of campaign.
    pub async fn find_of(&'static self, kind: Kind, id: &Id) -> Result<Arc<Campaign>> {
        let campaign = self.find(id).await?;
        if campaign.kind != kind {
            return Err(Code::NotFound.because(format!("`{id}` is not a {} campaign", word(&kind))));
        }
        Ok(campaign)
    }

    pub async fn numbered_if_any(&self, number: i64) -> anyhow::Result<Option<Arc<Campaign>>> {
        if let Some(known) = self.by_number.get(&number) {
            return Ok(Some(known.clone()));
        }
        Ok(self.load("number = ?", params![number]).await?.pop())
    }

    pub async fn numbered(&self, number: i64) -> anyhow::Result<Arc<Campaign>> {
        Ok(self.numbered_if_any(number).await?.ok_or(sqlx::Error::RowNotFound)?)
    }

    pub async fn reach_of(&'static self, kind: Kind, caller: &Identity, id: &Id) -> Result<Arc<Campaign>> {
        self.reach(caller, id).await?;
        self.find_of(kind, id).await
    }

    /// Finds a campaign that the caller may see.
    pub async fn reach(&'static self, caller: &Identity, id: &Id) -> Result<Arc<Campaign>> {
        if caller.is_scoped() {
            caller.check_reaches(self.record(id).await?.spec.stores.as_deref())?;
        }
        self.find(id).await
    }

    pub async fn record(&self, id: &Id) -> Result<Record> {
        self.record_if_any(id).await?.ok_or_else(|| not_found(id))
    }

    pub(super) async fn record_if_any(&self, id: &Id) -> anyhow::Result<Option<Record>> {
        Ok(Record::all(&mut self.engine.ledger.read().await?, "id = ?", params![&**id]).await?.pop())
    }

    /// The campaigns that belong in a partition of Redis.
    pub async fn live(&self, kind: Kind, partition: PartitionId) -> anyhow::Result<Vec<Arc<Campaign>>> {
        let filter = "status IN ('scheduled', 'open', 'paused', 'closing') AND part = ? AND kind = ?";
        self.load(filter, params![i64::from(partition), word(&kind)]).await
    }

    pub async fn is_live(&self, number: i64) -> anyhow::Result<bool> {
        Ok(Record::read(&mut self.engine.ledger.read().await?, number).await?.status != Status::Ended)
    }

    async fn load(&self, filter: &str, params: Params) -> anyhow::Result<Vec<Arc<Campaign>>> {
        let found = self.rows(&format!("spec IS NOT NULL AND {filter}"), params).await?;
        let remember = |campaign: Campaign| {
            let campaign = self.by_number.entry(campaign.number).or_insert_with(|| campaign.into()).clone();
            self.by_id.insert(campaign.id.clone(), campaign.clone());
            campaign
        };
        Ok(found.into_iter().map(remember).collect())
    }

    async fn rows(&self, filter: &str, params: Params) -> anyhow::Result<Vec<Campaign>> {
        let sql = format!("SELECT id, number, part, kind, series FROM campaigns WHERE {filter}");
        let read = |(id, number, partition, kind, series): CampaignRow| {
            let (kind, series) = (from_word(&kind)?, (!series.is_empty()).then_some(series));
            let entity = entity_of(self.host(kind), partition as PartitionId, number, series.as_deref());
            Ok(Campaign { id: from_word(&id)?, number, kind, series, entity, has_ended: OnceLock::new() })
        };
        self.engine.ledger.read().await?.all(&sql, params).await?.into_iter().map(read).collect()
    }

    /// Gives an id its number and partition, once for all nodes.
    pub(super) async fn reserve(
        &self,
        spec: &Spec,
        membership: Option<&Membership>,
    ) -> anyhow::Result<Campaign> {
        let _turn = self.reserving.lock().await;
        loop {
            if let Some(reserved) = self.rows("id = ?", params![&*spec.campaign]).await?.pop() {
                return Ok(reserved);
            }
            let mut session = self.engine.ledger.write().await?;
            let number = next_number(&mut session).await?;
            let (partition, series, max_wins) = match membership {
                Some(member) => (member.partition.into(), &*member.series, member.max_wins.unwrap_or(0)),
                None => (number % i64::from(self.engine.partition_count()), "", 0),
            };
            let sql = "INSERT INTO campaigns (id, number, part, kind, series, max_wins, status, version, fingerprint) \
                       VALUES (?, ?, ?, ?, ?, ?, 'reserved', 0, '')";
            let params = params![&*spec.campaign, number, partition, word(&spec.kind()), series, max_wins];
            session.insert_if_absent(sql, params).await?;
        }
    }
}
