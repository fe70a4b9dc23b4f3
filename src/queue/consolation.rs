//! After a campaign's end, gives its consolation to each user whose latest ticket missed, a chunk at a time.

use std::time::Duration;

use anyhow::Result;

use super::{Queues, scripts::CHUNK};
use crate::{
    campaign::Record,
    clock, events,
    jobs::{self, Jobs, Step},
    ledger::{Session, params},
    reward::{Cause, Grant, Issuer},
};

const LANE: &str = "consolation";

/// The counter of the last ticket that the job has passed.
fn counter(campaign: &str) -> String {
    format!("{LANE}_{campaign}")
}

pub async fn schedule(transaction: &mut Session, campaign: i64) -> Result<()> {
    let id = campaign.to_string();
    transaction.execute("INSERT INTO counters (name, value) VALUES (?, 0)", params![counter(&id)]).await?;
    jobs::add(transaction, LANE, &[(&id, clock::now_ms())]).await
}

impl Queues {
    pub fn start(&'static self, jobs: &Jobs) {
        jobs.serve(LANE, 1, move |campaign, _| self.issue_consolations(campaign));
    }

    async fn issue_consolations(&self, id: String) -> Result<Step> {
        let (mut transaction, number) = (events::begin(self.engine.ledger).await?, id.parse()?);
        let passed =
            transaction.optional("SELECT value FROM counters WHERE name = ?", params![counter(&id)]).await?;
        let campaign = Record::read(&mut transaction, number).await?;
        let (Some::<(i64,)>((passed,)), Some(offer)) = (passed, &campaign.spec.consolation) else {
            return Ok(Step::Done);
        };

        let sql = "SELECT number, user_id, CASE WHEN status IN ('waiting', 'missed') AND NOT EXISTS (SELECT 1 FROM tickets later \
                   WHERE later.user_id = t.user_id AND later.campaign = t.campaign AND later.attempt > t.attempt) \
                   AND NOT EXISTS (SELECT 1 FROM ticket_orders used JOIN orders o ON o.id = used.order_id \
                   WHERE used.campaign = t.campaign AND used.ticket = t.number AND o.refunded_at_ms > 0) \
                   THEN 'missed' ELSE '' END FROM tickets t WHERE campaign = ? AND number > ? ORDER BY number LIMIT ?";
        let tickets: Vec<(i64, String, String)> =
            transaction.all(sql, params![number, passed, CHUNK as i64]).await?;
        let Some(&(last, ..)) = tickets.last() else {
            transaction.execute("DELETE FROM counters WHERE name = ?", params![counter(&id)]).await?;
            return transaction.commit().await.map(|()| Step::Done);
        };
        let (grant, mut issuer, mut events) = (Grant::of(&campaign, offer)?, Issuer::default(), Vec::new());
        for (ticket, user, _) in tickets.iter().filter(|ticket| !ticket.2.is_empty()) {
            events.push(issuer.add(
                &grant,
                Cause::Miss { campaign: number, ticket: *ticket },
                user,
                clock::now_ms(),
            )?);
        }
        issuer.write(&mut transaction).await?;
        transaction
            .execute("UPDATE counters SET value = ? WHERE name = ?", params![last, counter(&id)])
            .await?;
        events::record(&mut transaction, &events).await?;
        transaction.commit().await.map(|()| Step::Again(Duration::ZERO))
    }
}
