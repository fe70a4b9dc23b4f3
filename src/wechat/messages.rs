//! Subscribe messages. Each uses up one consent, and goes at most once: WeChat cannot tell a repeat from a new one.

use anyhow::Context;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    WeChat,
    api::{NoToken, errcode},
    template::Template,
};
use crate::{
    clock,
    edge::{Access, Caller, Table},
    events::{self, Event, Relayed},
    jobs::{Jobs, Step},
    ledger::{from_word, params},
    protocol::{Error, Nothing, Result, Text, in_yuan},
};

const LANE: &str = "wechat_message";
const SENDS_AT_ONCE: usize = 32;
const MAX_TEMPLATES_A_TAP: usize = 5;
/// After this long, "nearly your turn" would mislead.
const TURN_IS_NEWS_MS: i64 = 600_000;
/// Busy, over a quota, sending to the same user, or a token that was refused twice.
const TRY_LATER: [i64; 7] = [-1, 45009, 45011, 43108, 40001, 40014, 42001];
const NO_CONSENT: i64 = 43101;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Consent {
    /// Those that the user has just accepted.
    templates: Vec<Text<1, 128>>,
}

impl WeChat {
    pub(super) fn register_consent(&'static self, table: &mut Table) {
        table.operation("wechat.consent", Access::Shopper, move |caller, consent| {
            self.consent(caller, consent)
        });
    }

    pub async fn start(&'static self, jobs: &Jobs) -> anyhow::Result<()> {
        if self.settings.wechat_template.is_empty() {
            return Ok(());
        }
        jobs.serve(LANE, SENDS_AT_ONCE, move |job, _| async move {
            self.tell(self.services.events.relayed(&job).await?).await.map(|()| Step::Done)
        });
        self.services.events.relay(LANE.into(), |event| self.template_for(event).is_some()).await
    }

    fn template_for(&self, event: &str) -> Option<&Template> {
        self.settings.wechat_template.iter().find(|template| template.event == event)
    }

    async fn consent(&self, caller: Caller, Consent { mut templates }: Consent) -> Result<Nothing> {
        self.mini_program()?;
        self.account_of(&caller).await?;
        let is_known =
            |id: &Text<1, 128>| self.settings.wechat_template.iter().any(|template| template.id == *id);
        if !(1..=MAX_TEMPLATES_A_TAP).contains(&templates.len()) || !templates.iter().all(is_known) {
            return Err(Error::bad_request(format!(
                "templates: must be 1 to {MAX_TEMPLATES_A_TAP} of the session's templates"
            )));
        }
        templates.sort();
        templates.dedup();
        self.add_consents(&caller.user, &templates).await?;
        Ok(Nothing {})
    }

    async fn add_consents(&self, user: &str, templates: &[Text<1, 128>]) -> anyhow::Result<()> {
        let mut session = self.services.ledger.write().await?;
        let rows = templates.iter().map(|template| (user, &**template, 1_i64));
        session.add_many("consents", &["user_id", "template", "messages"], rows).await
    }

    async fn tell(&self, event: Relayed) -> anyhow::Result<()> {
        let (app, ledger) = (self.mini_program()?, self.services.ledger);
        let user = event.data.get("user").and_then(Value::as_str).context("the event has no user")?;
        let is_stale = event.kind == "nearly_your_turn" && clock::now_ms() - event.at_ms() > TURN_IS_NEWS_MS;
        let Some(template) = self.template_for(&event.kind).filter(|_| !is_stale) else { return Ok(()) };
        let sql = "SELECT a.open_id FROM consents c JOIN wechat_accounts a ON a.user_id = c.user_id \
                   WHERE c.user_id = ? AND c.template = ? AND c.messages > 0 AND a.app = ?";
        let found = ledger.read().await?.optional(sql, params![user, &*template.id, &*app.id]).await?;
        let Some::<(String,)>((open_id,)) = found else { return Ok(()) };
        let message = self.compose(template, &event, &open_id).await?;

        let _turn = self.recipients.take(user).await;
        let set_consents = async |left: &str| {
            let sql = format!(
                "UPDATE consents SET messages = {left} WHERE user_id = ? AND template = ? AND messages > 0"
            );
            ledger.write().await?.execute(&sql, params![user, &*template.id]).await
        };
        if set_consents("messages - 1").await? == 0 {
            return Ok(());
        }
        let Err(fault) = app.post("/cgi-bin/message/subscribe/send", &message).await else { return Ok(()) };
        let code = errcode(&fault);
        let was_not_sent =
            fault.is::<NoToken>() || fault.downcast_ref().is_some_and(reqwest::Error::is_connect);
        if was_not_sent || code.is_some_and(|code| TRY_LATER.contains(&code)) {
            self.add_consents(user, std::slice::from_ref(&template.id)).await?;
            return Err(fault);
        }
        match code {
            Some(NO_CONSENT) => drop(set_consents("0").await?),
            Some(code) => {
                tracing::error!(template = &*template.id, cause = %fault, "WeChat refused a message, which is dropped");
                let dropped = json!({
                    "type": "message_dropped", "user": user, "template": template.id, "code": code, "at_ms": clock::now_ms(),
                });
                let mut transaction = ledger.begin().await?;
                events::record(&mut transaction, &[Event::general(&dropped)?]).await?;
                transaction.commit().await?;
            }
            None => tracing::warn!(cause = format!("{fault:#}"), "a message may not have reached WeChat"),
        }
        Ok(())
    }

    async fn compose(&self, template: &Template, event: &Relayed, open_id: &str) -> anyhow::Result<Value> {
        let text = |name| event.data.get(name).and_then(Value::as_str);
        let title = match text("campaign") {
            Some(campaign) => {
                self.services.campaigns.record(&from_word(campaign)?).await?.spec.title.to_string()
            }
            None => String::new(),
        };
        let number =
            |name: &str| event.data.get(name).and_then(Value::as_i64).context("the event lacks a field");
        let data = template.fill(|name| match name {
            "title" => Ok(title.clone()),
            "time" => Ok(self
                .zone
                .to_datetime(Timestamp::from_millisecond(event.at_ms())?)
                .strftime("%Y-%m-%d %H:%M")
                .to_string()),
            "amount" => number("amount_fen").map(|fen| format!("¥{}", in_yuan(fen))),
            name => number(name).map(|number| number.to_string()),
        })?;
        let mut message = json!({
            "touser": open_id, "template_id": template.id, "data": data,
            "miniprogram_state": self.settings.wechat_version, "lang": "zh_CN",
        });
        if let Some(campaign) = text("campaign") {
            message["page"] = match text("group") {
                Some(group) => {
                    format!("{}?campaign={campaign}&group={group}", self.settings.wechat_group_page)
                }
                None => format!("{}?campaign={campaign}", self.settings.wechat_queue_page),
            }
            .into();
        }
        Ok(message)
    }
}
