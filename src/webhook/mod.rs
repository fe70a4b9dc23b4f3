//! Sends events to the merchant's endpoints, at least once. Each endpoint follows the events table
//! with a cursor of its own and has a lane of its own, so a dead one slows nothing else.

mod log;
mod sending;

use std::{collections::HashSet, str::FromStr};

use anyhow::{Result, ensure};
use reqwest::Url;

use crate::{
    batch::Batcher,
    digest::derived_id,
    engine::Engine,
    environment,
    events::Events,
    jobs::Jobs,
    ledger::Ledger,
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
    "message_dropped",
    "bill_mismatch",
];

const DELIVERIES_AT_ONCE: usize = 32;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Webhooks")]
pub struct WebhookSettings {
    /// An endpoint, and after spaces the event types that it wants, if not all; repeat it for more.
    /// RALLYCAST_WEBHOOK_SECRET signs the messages
    #[arg(long, value_name = "URL [TYPE…]")]
    webhook: Vec<Endpoint>,
}

impl WebhookSettings {
    /// For `rallycast check`. It sends nothing, since any message would be taken for an event.
    pub fn probe(&self) -> Result<Option<String>> {
        Ok(self.sender()?.map(|_| "their secret is well formed; only an event tries an endpoint".into()))
    }

    /// None if there is no endpoint.
    fn sender(&self) -> Result<Option<Sender>> {
        let ids = HashSet::<_>::from_iter(self.webhook.iter().map(|endpoint| &endpoint.id));
        ensure!(ids.len() == self.webhook.len(), "--webhook names one URL twice");
        let sender = || Sender::new(environment::required("RALLYCAST_WEBHOOK_SECRET")?);
        (!ids.is_empty()).then(sender).transpose()
    }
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
    fn lane(&self) -> String {
        format!("webhook_{}", self.id)
    }

    fn wants(&self, kind: &str) -> bool {
        self.types.is_empty() || self.types.iter().any(|wanted| wanted == kind)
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
    pub async fn new(ledger: &'static Ledger, settings: WebhookSettings) -> Result<Self> {
        let (sender, endpoints) = (settings.sender()?, settings.webhook);
        let ledger_id = ledger.setting_if_any("ledger_id").await?.unwrap_or_default();
        Ok(Self { ledger, ledger_id, endpoints, sender, attempts: Batcher::default() })
    }

    pub async fn start(
        &'static self,
        engine: &'static Engine,
        events: &'static Events,
        jobs: &Jobs,
    ) -> Result<()> {
        for endpoint in &self.endpoints {
            jobs.serve(&endpoint.lane(), DELIVERIES_AT_ONCE, move |job, failures| async move {
                self.deliver(endpoint, events.relayed(&job).await?, failures).await
            });
            events.relay(endpoint.lane(), |kind| endpoint.wants(kind)).await?;
        }
        engine.spawn(self.trim_log_forever());
        Ok(())
    }
}
