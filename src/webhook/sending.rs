//! One delivery.

use anyhow::{Context, Result, anyhow};
use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::{Endpoint, Webhooks, log::Attempt};
use crate::{events, jobs::Step, protocol::frame::to_json};

impl Webhooks {
    pub(super) async fn deliver(
        &'static self,
        endpoint: &'static Endpoint,
        seq: String,
        failures: i64,
    ) -> Result<Step> {
        let seq: i64 = seq.parse()?;
        let event =
            events::read_after(self.ledger, None, seq - 1, 1).await?.pop().context("no such event")?;
        let mut data: Map<String, Value> = serde_json::from_str(&event.body)?;
        let kind = data.remove("type").unwrap_or_default();
        let timestamp = Timestamp::from_millisecond(data.get("at_ms").and_then(Value::as_i64).unwrap_or(0))?;
        data.insert("seq".into(), seq.into());
        data.extend((!event.user.is_empty()).then(|| ("user".into(), event.user.into())));

        let message = to_json(&json!({"type": kind, "timestamp": timestamp, "data": data}));
        let sender = self.sender.as_ref().context("no webhook secret")?;
        let answer =
            sender.post(endpoint.url.clone(), &format!("evt_{}_{seq}", self.ledger_id), message).await;
        let status = answer.as_ref().map_or(0, |response| response.status().as_u16());
        let outcome = answer.and_then(|response| match response.status() {
            status if status.is_success() => Ok(Step::Done),
            status => Err(anyhow!("the endpoint answered {status}")),
        });
        let (kind, cause) = (
            kind.as_str().unwrap_or_default().into(),
            outcome.as_ref().err().map(|fault| format!("{fault:#}")),
        );
        self.log(Attempt {
            endpoint: endpoint.id.clone(),
            seq,
            kind,
            attempt: failures + 1,
            status: status.into(),
            cause,
            at_ms: crate::clock::now_ms(),
        })
        .await;
        outcome
    }
}
