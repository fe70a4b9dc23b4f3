//! The `monitor` topic: a campaign's live counts, rates and alerts, for staff.
//! A node with a watcher asks all nodes each second how many sockets they have on the campaign.

use std::{sync::Arc, time::Duration};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use tokio::time::sleep;

use crate::{
    campaign::{Campaign, Campaigns},
    clock,
    edge::{Access, Caller, Table, TopicRequest},
    engine::Engine,
    feed::Feed,
    ledger::{from_word, params},
    protocol::{Id, Limit, Result, frame::to_json},
    push::{Audience, Computed, Shared},
    risk::alerts::Alert,
    tally::{Figure, MINUTE_MS},
};

const INTERVAL: Duration = Duration::from_secs(1);
const MINUTES: i64 = 30;
const ALERTS: usize = 20;

#[derive(Default, Serialize, JsonSchema)]
struct Minute {
    at_ms: i64,
    joins: i64,
    boosts: i64,
    wins: i64,
}

#[derive(Serialize, JsonSchema)]
struct MonitorState {
    /// The state of the `board` topic.
    board: Value,
    /// Subscriptions to the campaign's other topics, on all nodes.
    online: i64,
    minutes: Vec<Minute>,
    alerts: Vec<Alert>,
    pending_alerts: i64,
}

pub struct Monitors {
    engine: &'static Engine,
    feed: &'static Feed,
    campaigns: &'static Campaigns,
    topics: Computed<Id>,
}

impl Monitors {
    pub fn start(
        engine: &'static Engine,
        feed: &'static Feed,
        campaigns: &'static Campaigns,
    ) -> &'static Self {
        let monitors = crate::forever(Self { engine, feed, campaigns, topics: Computed::new() });
        engine.spawn(monitors.refresh_forever());
        engine.spawn(monitors.answer_roll_calls());
        monitors
    }

    pub fn register(&'static self, table: &mut Table) {
        table.describe_topic::<MonitorState, ()>("monitor");
        table.topic("monitor", Access::Staff, move |caller: Caller, request: TopicRequest| async move {
            let campaign = self.campaigns.reach(&caller, &request.subject()?).await?;
            Ok(self.refresh(campaign.id.clone()).await?.seen_by_anyone())
        });
    }

    async fn refresh_forever(&'static self) {
        loop {
            sleep(INTERVAL).await;
            self.topics.watched().into_iter().for_each(|id| drop(tokio::spawn(self.refresh(id))));
        }
    }

    async fn answer_roll_calls(&'static self) {
        let mut calls = self.engine.roll_calls();
        loop {
            if let Ok(number) = calls.recv().await
                && let Ok(campaign) = self.campaigns.numbered(number).await
            {
                self.count_online(&campaign).await.ok();
            }
        }
    }

    async fn count_online(&self, campaign: &Campaign) -> anyhow::Result<i64> {
        self.engine.count_online(&campaign.entity, self.feed.watchers(&campaign.entity).await).await
    }

    async fn refresh(&'static self, id: Id) -> Result<Arc<Audience<Shared>>> {
        self.topics.refresh(id.clone(), format!("monitor:{id}"), move |id| self.read(id)).await
    }

    /// With the board's seq.
    async fn read(&'static self, id: Id) -> Result<(i64, Vec<u8>)> {
        let campaign = self.campaigns.find(&id).await?;
        self.engine.call_roll(campaign.number);
        let mut board: Value =
            serde_json::from_slice(&self.campaigns.board(campaign.clone()).await?.snapshot())
                .unwrap_or_default();
        let online = self.count_online(&campaign).await?;

        let first_ms = clock::now_ms() / MINUTE_MS * MINUTE_MS - (MINUTES - 1) * MINUTE_MS;
        let mut minutes = Vec::from_iter(
            (0..MINUTES).map(|index| Minute { at_ms: first_ms + index * MINUTE_MS, ..Minute::default() }),
        );
        let mut session = self.engine.ledger.read().await?;
        let sql = "SELECT at_ms, figure, value FROM recent_tallies WHERE campaign = ? AND at_ms >= ?";
        for (at_ms, figure, value) in
            session.all::<(i64, String, i64)>(sql, params![campaign.number, first_ms]).await?
        {
            match (minutes.get_mut(((at_ms - first_ms) / MINUTE_MS) as usize), from_word(&figure)?) {
                (Some(minute), Figure::Joins) => minute.joins = value,
                (Some(minute), Figure::Boosts) => minute.boosts = value,
                (Some(minute), Figure::Wins) => minute.wins = value,
                _ => {}
            }
        }
        let pending = "campaign = ? AND status = 'pending'";
        let mut alerts = Alert::newest(
            &mut session,
            pending,
            params![campaign.number].newest_first(None, Limit::default())?,
        )
        .await?;
        alerts.truncate(ALERTS);
        let (pending_alerts,) = session
            .one(&format!("SELECT COUNT(*) FROM alerts WHERE {pending}"), params![campaign.number])
            .await?;
        Ok((
            board["seq"].as_i64().unwrap_or(0),
            to_json(&MonitorState { board: board["state"].take(), online, minutes, alerts, pending_alerts }),
        ))
    }
}
