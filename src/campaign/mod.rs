//! What every kind of campaign has: an id, a spec, stores, and a life from scheduled to ended.

mod control;
mod directory;
mod facts;
pub mod from_backup;
mod group_rules;
mod listing;
mod offer;
mod queue_rules;
mod risk_rules;
mod spec;

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use dashmap::DashMap;
use serde::{Serialize, de::DeserializeOwned};

pub use control::Named;
pub use directory::{Campaign, Membership, Record};
pub use facts::{Changed, Fact, Life, Status};
pub use group_rules::{Checkout, Counts, GroupRules};
pub use listing::numbers_in_stores;
pub use offer::{Offer, OfferKind};
pub use queue_rules::{Mode, QueueRules};
pub use risk_rules::RiskRules;
pub use spec::{Kind, Spec, Terms, patched};

use crate::{
    batch::Batcher,
    edge::{Access, Caller, Table, TopicRequest},
    engine::{Engine, Entity, Script},
    protocol::{Id, Result},
    push::Topic,
};

/// The activity that runs one kind of campaign.
#[async_trait]
pub trait Host: Sync {
    fn runs(&self) -> Kind;

    /// The Redis keys of one of its campaigns.
    fn keys(&self, number: i64, series: Option<&str>) -> Vec<String>;

    /// Ends in `control` of `lua/campaign/lifecycle.lua`.
    fn control_script(&self) -> &'static Script;

    async fn board(&'static self, campaign: Arc<Campaign>) -> Result<Box<dyn Topic>>;
}

pub struct Campaigns {
    engine: &'static Engine,
    hosts: OnceLock<Vec<&'static dyn Host>>,
    by_id: DashMap<Id, Arc<Campaign>>,
    by_number: DashMap<i64, Arc<Campaign>>,
    lookups: Batcher<Id, (), Arc<Campaign>>,
    /// Spares this node's creations from racing each other for a number.
    reserving: tokio::sync::Mutex<()>,
}

impl Campaigns {
    pub fn new(engine: &'static Engine) -> Self {
        Self {
            engine,
            hosts: OnceLock::new(),
            by_id: DashMap::new(),
            by_number: DashMap::new(),
            lookups: Batcher::default(),
            reserving: tokio::sync::Mutex::default(),
        }
    }

    pub fn set_hosts(&self, hosts: Vec<&'static dyn Host>) {
        self.hosts.get_or_init(|| hosts);
    }

    pub fn register(&'static self, table: &mut Table) {
        self.register_control(table);
        self.register_listing(table);
        table.topic("board", Access::Anyone, move |caller: Caller, request: TopicRequest| async move {
            self.board(self.reach(&caller, &request.subject()?).await?).await
        });
    }

    pub async fn board(&self, campaign: Arc<Campaign>) -> Result<Box<dyn Topic>> {
        self.host(campaign.kind).board(campaign).await
    }

    /// Runs a script on the campaign. None if it has ended.
    pub async fn call<T: DeserializeOwned>(
        &self,
        script: &'static Script,
        campaign: &Campaign,
        request: &impl Serialize,
    ) -> Result<Option<T>> {
        if campaign.has_ended.get().is_some() {
            return Ok(None);
        }
        let result = self.engine.call(script, &campaign.entity, request).await?;
        if result.is_none() {
            campaign.has_ended.get_or_init(|| ());
        }
        Ok(result)
    }

    pub async fn meet_deadline(&self, script: &'static Script, entity: &str) -> Result<()> {
        self.call::<bool>(script, &*self.numbered(number_in(entity)?).await?, &()).await.map(drop)
    }

    fn host(&self, kind: Kind) -> &'static dyn Host {
        let mut hosts = self.hosts.get().into_iter().flatten();
        *hosts.find(|host| host.runs() == kind).expect("every kind has a host")
    }
}

/// The campaign's number in the name of its entity.
pub fn number_in(entity: &str) -> anyhow::Result<i64> {
    Ok(entity.rsplit(':').next().unwrap_or_default().parse()?)
}

fn entity_of(host: &dyn Host, partition: u16, number: i64, series: Option<&str>) -> Entity {
    let name = format!("{}:{number}", crate::ledger::word(&host.runs()));
    Entity { partition, name: name.into(), keys: host.keys(number, series) }
}
