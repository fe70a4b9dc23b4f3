//! The `store` topic: the campaigns running in a store now.

use std::{sync::Arc, time::Duration};

use schemars::JsonSchema;
use serde::Serialize;
use tokio::time::sleep;

use crate::{
    campaign::{Changed, Kind, Record, Status},
    edge::{Access, Caller, Table, TopicRequest},
    events::{self, Events},
    ledger::Ledger,
    protocol::{Id, Result, StoreId, Text, frame::to_json},
    push::{Audience, Computed, Shared},
};

const RETRY_DELAY: Duration = Duration::from_millis(500);

#[derive(Serialize, JsonSchema)]
struct RunningCampaign {
    campaign: Id,
    title: Text<1, 128>,
    kind: Kind,
    status: Status,
}

#[derive(Serialize, JsonSchema)]
struct StoreState {
    campaigns: Vec<RunningCampaign>,
}

pub struct Running {
    ledger: &'static Ledger,
    topics: Computed<StoreId>,
}

impl Running {
    pub fn start(ledger: &'static Ledger, events: &Events) -> &'static Self {
        let running = crate::forever(Self { ledger, topics: Computed::new() });
        events.on(move |Changed::CampaignChanged { stores, .. }| {
            let stores = stores.unwrap_or_else(|| running.topics.watched());
            stores.into_iter().for_each(|store| drop(tokio::spawn(running.refresh_if_watched(store))));
        });
        running
    }

    pub fn register(&'static self, table: &mut Table) {
        table.describe_topic::<StoreState, ()>("store");
        table.topic("store", Access::Anyone, move |caller: Caller, request: TopicRequest| async move {
            let store = request.subject()?;
            caller.check_reaches(Some(std::slice::from_ref(&store)))?;
            Ok(self.refresh(store).await?.seen_by_anyone())
        });
    }

    async fn refresh_if_watched(&'static self, store: StoreId) {
        while self.topics.is_watched(&store) && self.refresh(store.clone()).await.is_err() {
            sleep(RETRY_DELAY).await;
        }
    }

    async fn refresh(&'static self, store: StoreId) -> Result<Arc<Audience<Shared>>> {
        self.topics.refresh(store.clone(), format!("store:{store}"), move |store| self.read(store)).await
    }

    async fn read(&self, store: StoreId) -> Result<(i64, Vec<u8>)> {
        let mut snapshot = self.ledger.snapshot().await?;
        let records = Record::running_in(&mut snapshot, &store).await?;
        let describe = |Record { spec, status, .. }| RunningCampaign {
            kind: spec.kind(),
            campaign: spec.campaign,
            title: spec.title,
            status,
        };
        let campaigns = records.into_iter().map(describe).collect();
        Ok((events::last_seq(&mut snapshot).await?, to_json(&StoreState { campaigns })))
    }
}
