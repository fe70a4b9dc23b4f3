//! Sends events to the merchant's endpoints, at least once. Each endpoint follows the events table
//! with a cursor of its own and has a lane of its own, so a dead one slows nothing else.

mod log;
mod sending;

use std::{str::FromStr, time::Duration};

use anyhow::{Result, ensure};
use reqwest::Url;
use serde::Deserialize;
use tokio::time::{sleep, timeout};

use crate::{
    batch::Batcher,
    digest::derived_id,
    engine::Engine,
    events::{self, Events},
    jobs::{self, Jobs},
    ledger::{Ledger, params},
    settings::secrets,
    signed::{self, Sender},
};

const TYPES: &[&str] = &[
    "won",
    "reward",
    "group_formed",
    "group_failed",
    "packet_grabbed",
    "refunded",
    "withdrawal",
    "nearly_your_turn",
    "group_ended",
    "packet_ended",
    "refund_due",
    "reward_changed",
    "campaign_changed",
    "board_revoked",
    "alert",
    "ticket_reviewed",
    "account_changed",
    "risk_list_changed",
    "user_erased",
];
const EVENTS_AT_ONCE: usize = 1000;
const DELIVERIES_AT_ONCE: usize = 32;
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// Lets a burst of events share one transaction.
const GATHERING: Duration = Duration::from_millis(20);

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Webhooks")]
pub struct WebhookSettings {
    /// An endpoint, and after spaces the event types that it wants, if not all; repeat it for more.
    /// RALLYCAST_WEBHOOK_SECRET signs the messages
    #[arg(long, value_name = "URL [TYPE…]")]
    webhook: Vec<Endpoint>,
}

#[derive(Clone)]
struct Endpoint {
    url: Url,
    /// Stands for the URL in the ledger, since a URL may hold a credential.
    id: String,
    types: Vec<String>,
}

impl FromStr for Endpoint {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut words = text.split_whitespace();
        let url = signed::parse_url(words.next().unwrap_or_default())?;
        let types = Vec::from_iter(words.map(String::from));
        for kind in &types {
            ensure!(
                TYPES.contains(&kind.as_str()),
                "there is no event type `{kind}`; there are {}",
                TYPES.join(", ")
            );
        }
        Ok(Self { id: derived_id(&url.as_str()), url, types })
    }
}

impl Endpoint {
    /// Also the name of its cursor.
    fn lane(&self) -> String {
        format!("webhook_{}", self.id)
    }

    fn wants(&self, body: &str) -> bool {
        #[derive(Deserialize)]
        struct Typed {
            r#type: String,
        }
        self.types.is_empty()
            || serde_json::from_str(body).is_ok_and(|event: Typed| self.types.contains(&event.r#type))
    }
}

pub struct Webhooks {
    ledger: &'static Ledger,
    /// Keeps the message ids of two installations apart.
    ledger_id: String,
    endpoints: Vec<Endpoint>,
    sender: Option<Sender>,
    attempts: Batcher<(), log::Attempt, ()>,
}

impl Webhooks {
    pub async fn new(
        ledger: &'static Ledger,
        WebhookSettings { webhook: endpoints }: WebhookSettings,
    ) -> Result<Self> {
        let sender = endpoints
            .first()
            .map(|_| Sender::new(secrets::required("RALLYCAST_WEBHOOK_SECRET")?))
            .transpose()?;
        for (index, endpoint) in endpoints.iter().enumerate() {
            ensure!(
                endpoints[..index].iter().all(|earlier| earlier.id != endpoint.id),
                "--webhook names one URL twice"
            );
            let mut session = ledger.write().await?;
            let newest = events::last_seq(&mut session).await?;
            session
                .insert_if_absent(
                    "INSERT INTO counters (name, value) VALUES (?, ?)",
                    params![endpoint.lane(), newest],
                )
                .await?;
        }
        let ledger_id = ledger.setting_if_any("ledger_id").await?.unwrap_or_default();
        Ok(Self { ledger, ledger_id, endpoints, sender, attempts: Batcher::default() })
    }

    pub fn start(&'static self, engine: &'static Engine, events: &'static Events, jobs: &Jobs) {
        for endpoint in &self.endpoints {
            jobs.serve(&endpoint.lane(), DELIVERIES_AT_ONCE, move |seq, failures| {
                self.deliver(endpoint, seq, failures)
            });
            engine.spawn(self.follow(endpoint, events));
        }
        engine.spawn(self.trim_log_forever());
    }

    async fn follow(&self, endpoint: &Endpoint, events: &Events) {
        let mut news = events.newest_seq();
        loop {
            // After a failure, the poll tries again.
            while self.queue_deliveries(endpoint).await.unwrap_or(false) {}
            timeout(POLL_INTERVAL, news.changed()).await.ok();
            sleep(GATHERING).await;
        }
    }

    /// Turns the next events into jobs. True if there may be more.
    async fn queue_deliveries(&self, endpoint: &Endpoint) -> Result<bool> {
        let lane = endpoint.lane();
        let (cursor,) = self
            .ledger
            .read()
            .await?
            .one("SELECT value FROM counters WHERE name = ?", params![&lane])
            .await?;
        let events = events::read_after(self.ledger, None, cursor, EVENTS_AT_ONCE).await?;
        let Some(last) = events.last() else { return Ok(false) };
        // Of one width, so that a lane sends them oldest first.
        let ids = Vec::from_iter(
            events
                .iter()
                .filter(|event| endpoint.wants(&event.body))
                .map(|event| format!("{:015}", event.seq)),
        );

        let mut transaction = self.ledger.begin().await?;
        let sql = "UPDATE counters SET value = ? WHERE name = ? AND value = ?";
        if transaction.execute(sql, params![last.seq, &lane, cursor]).await? == 1 {
            let now_ms = crate::clock::now_ms();
            jobs::add(&mut transaction, &lane, &Vec::from_iter(ids.iter().map(|id| (id.as_str(), now_ms))))
                .await?;
            transaction.commit().await?;
        }
        Ok(events.len() == EVENTS_AT_ONCE)
    }
}
