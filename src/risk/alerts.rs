//! Alerts: what staff should look at. One that names a ticket flags it until it is reviewed.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Fact;
use crate::{
    campaign::Record,
    digest::derived_id,
    events::Event,
    ledger::{NEWEST_FIRST, Params, Session, from_word, params, word},
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    Burst,
    CrowdedDevice,
    Ring,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "AlertStatus")]
pub enum Status {
    Pending,
    Approved,
    Undone,
    Disqualified,
}

#[derive(Serialize, JsonSchema)]
pub struct Alert {
    pub alert: String,
    campaign: String,
    rule: Rule,
    /// The ticket that it flags.
    #[serde(skip_serializing_if = "Option::is_none")]
    number: Option<i64>,
    status: Status,
    pub created_at_ms: i64,
}

/// A rule, and the ticket that it flags, or else 0 and a device's mark.
pub type Finding<'a> = (Rule, u32, &'a str);

impl Alert {
    /// `filter` may name the columns of `campaigns` too; `params` end with those of `NEWEST_FIRST`.
    pub async fn newest(session: &mut Session, filter: &str, params: Params) -> Result<Vec<Self>> {
        let sql = format!(
            "SELECT id, (SELECT id FROM campaigns WHERE number = alerts.campaign) AS named, rule, ticket, status, created_at_ms \
             FROM alerts WHERE {filter} AND {NEWEST_FIRST}"
        );
        let read =
            |(alert, campaign, rule, ticket, status, created_at_ms): (_, _, String, i64, String, _)| {
                Ok(Self {
                    alert,
                    campaign,
                    rule: from_word(&rule)?,
                    number: (ticket > 0).then_some(ticket),
                    status: from_word(&status)?,
                    created_at_ms,
                })
            };
        session.all(&sql, params).await?.into_iter().map(read).collect()
    }
}

/// Raises an alert for each finding that has had none. Returns their events.
pub async fn raise(
    transaction: &mut Session,
    campaign: &Record,
    findings: Vec<Finding<'_>>,
    at_ms: i64,
) -> Result<Vec<Event>> {
    let mut new: BTreeMap<_, _> =
        findings.into_iter().map(|finding| (derived_id(&(campaign.number, finding)), finding)).collect();
    let known: Vec<(String,)> = transaction
        .all_among("SELECT id FROM alerts WHERE id IN (?..)", (), new.keys().map(String::as_str))
        .await?;
    known.iter().for_each(|(id,)| _ = new.remove(id));
    let rows = new
        .iter()
        .map(|(id, (rule, ticket, _))| (campaign.number, *ticket, &**id, word(rule), "pending", at_ms));
    transaction
        .insert_many("alerts", &["campaign", "ticket", "id", "rule", "status", "created_at_ms"], rows)
        .await?;
    let event = |(id, &(rule, ticket, _)): (_, &Finding)| {
        let number = (ticket > 0).then_some(ticket);
        Event::general(
            &json!({"type": "alert", "alert": id, "campaign": campaign.spec.campaign, "rule": rule, "number": number, "at_ms": at_ms}),
        )
    };
    new.iter().map(event).collect()
}

/// Those of `tickets` that wait for a review.
pub async fn flagged_among(session: &mut Session, campaign: i64, tickets: &[u32]) -> Result<HashSet<u32>> {
    let sql = "SELECT ticket FROM alerts WHERE campaign = ? AND status = 'pending' AND ticket IN (?..)";
    let found: Vec<(i64,)> = session.all_among(sql, campaign, tickets.iter().copied()).await?;
    Ok(found.into_iter().map(|(ticket,)| ticket as u32).collect())
}

/// Closes a ticket's pending alerts. False if it had none.
pub async fn close(transaction: &mut Session, campaign: i64, ticket: i64, status: Status) -> Result<bool> {
    let sql = "UPDATE alerts SET status = ? WHERE campaign = ? AND ticket = ? AND status = 'pending'";
    Ok(transaction.execute(sql, params![word(&status), campaign, ticket]).await? > 0)
}

/// Finds the devices that `accounts` or more have tried. Refused accounts are stored only up to that many.
pub async fn crowded_devices<'a>(
    transaction: &mut Session,
    entity: &str,
    facts: &[Fact<'a>],
    accounts: i64,
) -> Result<Vec<Finding<'a>>> {
    let refusals = Vec::from_iter(facts.iter().filter_map(|fact| match *fact {
        Fact::Crowded { mark, holder, ticket } => Some((mark, holder, ticket)),
        Fact::Marked { .. } => None,
    }));
    let marks = BTreeSet::from_iter(refusals.iter().map(|refusal| refusal.0));
    let sql = "SELECT mark, holder FROM risk_marks WHERE entity = ? AND refused IN (0, 1) AND mark IN (?..)";
    let known: Vec<(String, String)> = transaction.all_among(sql, entity, marks.into_iter()).await?;
    let mut holders = BTreeMap::<&str, BTreeSet<&str>>::new();
    known.iter().for_each(|(mark, holder)| _ = holders.entry(mark).or_default().insert(holder));

    let (mut rows, mut findings) = (Vec::new(), Vec::new());
    for (mark, holder, ticket) in refusals {
        let holders = holders.entry(mark).or_default();
        if (holders.len() as i64) < accounts && holders.insert(holder) {
            rows.push((entity, mark, holder, 1_i64));
        }
        if holders.len() as i64 >= accounts {
            findings.push((Rule::CrowdedDevice, ticket, if ticket == 0 { mark } else { "" }));
        }
    }
    transaction.insert_many("risk_marks", &["entity", "mark", "holder", "refused"], rows.into_iter()).await?;
    Ok(findings)
}
