//! Creating, editing, pausing, resuming and ending.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Campaign, Campaigns, Membership, Record, Spec, Terms, patched};
use crate::{
    clock,
    digest::fingerprint,
    edge::{Access, Caller, Table},
    ledger::params,
    protocol::{Code, Error, Id, Result},
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Named {
    pub campaign: Id,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Edit {
    campaign: Id,
    /// A JSON merge patch on the spec.
    changes: Map<String, Value>,
    /// Refuses the edit if the campaign has been edited since.
    version: Option<i64>,
}

#[derive(Serialize)]
#[serde(tag = "action", rename_all = "snake_case")]
enum Command {
    Create { version: i64, spec: String, terms: Terms, starts_series: bool },
    Edit { version: i64, spec: String, terms: Terms },
    Pause,
    Resume,
    End,
}

fn to_text(spec: &Spec) -> Result<String> {
    Ok(serde_json::to_string(spec).map_err(anyhow::Error::from)?)
}

impl Campaigns {
    pub(super) fn register_control(&'static self, table: &mut Table) {
        table.operation("campaign.create", Access::Admin, move |_, spec| self.create(spec, None));
        table.operation("campaign.edit", Access::Admin, move |_, edit| self.edit(edit));
        table.operation("campaign.pause", Access::Staff, move |by, named| {
            self.steer(by, named, Command::Pause)
        });
        table.operation("campaign.resume", Access::Staff, move |by, named| {
            self.steer(by, named, Command::Resume)
        });
        table.operation("campaign.end", Access::Staff, move |by, named| self.steer(by, named, Command::End));
    }

    pub async fn create(&self, spec: Spec, membership: Option<&Membership>) -> Result<Record> {
        spec.check()?;
        let series = membership.map(|member| member.series.as_str());
        let taken = || Code::Conflict.because(format!("a different campaign `{}` exists", spec.campaign));
        if self.record_if_any(&spec.campaign).await?.is_none() {
            if spec.ends_at_ms.is_some_and(|end| end.0 <= clock::now_ms()) {
                return Err(Error::bad_request(
                    "ends_at_ms: that is in the past; it is in Unix milliseconds",
                ));
            }
            spec.check_expiries(None)?;
            let campaign = self.reserve(&spec, membership).await?;
            if campaign.kind != spec.kind() || campaign.series.as_deref() != series {
                return Err(taken());
            }
            let starts_series = match series {
                Some(series) => !self.has_members(series).await?,
                None => false,
            };
            let terms = spec.terms(membership.and_then(|member| member.max_wins));
            self.command(
                &campaign,
                Command::Create { version: 1, spec: to_text(&spec)?, terms, starts_series },
            )
            .await?;
        }
        let record = self.record(&spec.campaign).await?;
        if record.fingerprint == fingerprint(&spec) && record.series.as_deref() == series {
            Ok(record)
        } else {
            Err(taken())
        }
    }

    async fn has_members(&self, series: &str) -> anyhow::Result<bool> {
        let mut session = self.engine.ledger.read().await?;
        Ok(!Record::all(&mut session, "series = ? LIMIT 1", params![series]).await?.is_empty())
    }

    async fn edit(&'static self, Edit { campaign: id, changes, version }: Edit) -> Result<Record> {
        let campaign = self.find(&id).await?;
        loop {
            let record = self.record(&id).await?;
            let spec = patched(&record.spec, &changes, "campaign")?;
            spec.check()?;
            spec.check_expiries(Some(&record.spec))?;
            if fingerprint(&spec) == fingerprint(&record.spec) {
                return Ok(record);
            }
            if spec.kind() != campaign.kind {
                return Err(Code::Conflict.because("a campaign cannot change its kind"));
            }
            if version.is_some_and(|version| version != record.version) {
                return Err(
                    Code::Conflict.because(format!("version: the campaign is now at {}", record.version))
                );
            }
            let terms = spec.terms(record.max_wins);
            if self
                .command(
                    &campaign,
                    Command::Edit { version: record.version + 1, spec: to_text(&spec)?, terms },
                )
                .await?
            {
                return self.record(&id).await;
            }
        }
    }

    async fn steer(
        &'static self,
        caller: Caller,
        Named { campaign: id }: Named,
        command: Command,
    ) -> Result<Record> {
        caller.check_owns(self.record(&id).await?.spec.stores.as_deref())?;
        self.command(&*self.find(&id).await?, command).await?;
        self.record(&id).await
    }

    /// False if another edit came first.
    async fn command(&self, campaign: &Campaign, command: Command) -> Result<bool> {
        match self.call(self.host(campaign.kind).control_script(), campaign, &command).await? {
            Some(answer) => answer,
            None if matches!(command, Command::Create { .. } | Command::End) => Ok(true),
            None => Err(Code::Conflict.because("the campaign has ended")),
        }
    }
}
