//! Staff review a flagged ticket.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Queues, scripts};
use crate::{
    campaign::{Kind, Record, numbers_in_stores},
    clock,
    edge::{Access, Caller, Table},
    events::{self, Event},
    ledger::{params, word},
    protocol::{Code, Cursor, Id, Limit, Nothing, Page, Result, Within},
    reward::{self, Cause, Grant, Issuer},
    risk::alerts::{self, Alert, Status},
};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Decision {
    Approve,
    UndoBoosts,
    Disqualify,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Review {
    campaign: Id,
    /// 0 dismisses the alerts that flag no ticket.
    number: Within<0, 999_999_999>,
    decision: Decision,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Reviewed {
    Ticket(super::staff::Holder),
    Dismissed(Nothing),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListAlerts {
    campaign: Option<Id>,
    status: Option<Status>,
    after: Option<Cursor>,
    #[serde(default)]
    limit: Limit,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListBoosts {
    campaign: Id,
    number: Within<1, 999_999_999>,
    after: Option<u32>,
    #[serde(default)]
    limit: Limit,
}

#[derive(Serialize, JsonSchema)]
struct GivenBoost {
    user: String,
    name: String,
    at_ms: i64,
}

impl Queues {
    pub(super) fn register_review(&'static self, table: &mut Table) {
        table.operation("queue.review", Access::Staff, move |caller, review| self.review(caller, review));
        table.operation("alert.list", Access::Staff, move |caller, list| self.list_alerts(caller, list));
        table.operation("queue.ticket_boosts", Access::Staff, move |caller, list| {
            self.list_boosts(caller, list)
        });
    }

    /// The script goes first. Until the alerts close, a win's reward stays withheld.
    async fn review(
        &'static self,
        caller: Caller,
        Review { campaign: id, number, decision }: Review,
    ) -> Result<Reviewed> {
        let (campaign, number) = (self.campaigns.reach_of(Kind::Queue, &caller, &id).await?, number.0);
        if number > 0 && decision == Decision::Disqualify {
            self.campaigns.call::<Result<bool>>(&scripts::DISQUALIFY, &campaign, &number).await?;
        } else if number > 0 && decision == Decision::UndoBoosts {
            let sql = "SELECT b.gained FROM tickets t JOIN boosts b ON b.campaign = t.campaign AND b.owner_id = t.user_id \
                       AND b.ticket = t.number WHERE t.campaign = ? AND t.number = ? AND t.boosts > 0 ORDER BY b.at_ms DESC";
            let mut session = self.engine.ledger.read().await?;
            let gains: Vec<(i64,)> = session.all(sql, params![campaign.number, number]).await?;
            let sql = "SELECT boosts FROM tickets WHERE campaign = ? AND number = ?";
            let standing = session
                .optional(sql, params![campaign.number, number])
                .await?
                .map_or(0, |(boosts,): (i64,)| boosts);
            drop(session);
            let gained: i64 = gains.iter().take(standing as usize).map(|(places,)| places).sum();
            self.campaigns.call::<bool>(&scripts::UNDO_BOOSTS, &campaign, &(number, gained)).await?;
        }
        self.close_alerts(campaign.number, number, decision).await?;
        match number {
            0 => Ok(Reviewed::Dismissed(Nothing {})),
            _ => self.holder(campaign, number as u32).await.map(Reviewed::Ticket),
        }
    }

    async fn close_alerts(&self, campaign: i64, ticket: i64, decision: Decision) -> Result<()> {
        let status = match decision {
            Decision::Approve => Status::Approved,
            Decision::UndoBoosts => Status::Undone,
            Decision::Disqualify => Status::Disqualified,
        };
        let (mut transaction, at_ms) = (events::begin(self.engine.ledger).await?, clock::now_ms());
        let sql = "SELECT user_id, status FROM tickets WHERE campaign = ? AND number = ?";
        let holder: Option<(String, String)> = transaction.optional(sql, params![campaign, ticket]).await?;
        let winner = holder.filter(|(_, status)| status == "won").map(|(user, _)| user);
        let cause = Cause::Win { campaign, ticket };
        let is_rewarded = reward::exists(&mut transaction, cause).await?;
        if !alerts::close(&mut transaction, campaign, ticket, status).await? {
            if is_rewarded && decision != Decision::Approve {
                return Err(
                    Code::Conflict.because("the ticket has won and has its reward, which an admin can void")
                );
            }
            return Ok(());
        }

        let (record, mut issuer) = (Record::read(&mut transaction, campaign).await?, Issuer::default());
        let reviewed = json!({"type": "ticket_reviewed", "campaign": record.spec.campaign, "number": ticket, "decision": decision, "at_ms": at_ms});
        let mut events = vec![Event::general(&reviewed)?];
        let sql = "SELECT o.id FROM ticket_orders t JOIN orders o ON o.id = t.order_id \
                   WHERE t.campaign = ? AND t.ticket = ? AND o.refunded_at_ms > 0";
        let is_earned = winner.is_some()
            && transaction.optional::<(String,)>(sql, params![campaign, ticket]).await?.is_none();
        if let (Some(user), Some(offer), Decision::Approve, true) =
            (winner, &record.spec.reward, decision, is_earned && !is_rewarded)
        {
            events.push(issuer.add(&Grant::of(&record, offer)?, cause, &user, at_ms)?);
        }
        issuer.write(&mut transaction).await?;
        events::record(&mut transaction, &events).await?;
        Ok(transaction.commit().await?)
    }

    async fn list_alerts(&'static self, caller: Caller, list: ListAlerts) -> Result<Page<Alert, Cursor>> {
        let mut params = params![];
        let mut filter = params.equal_if_any("status", list.status.as_ref().map(word));
        if let Some(campaign) = &list.campaign {
            filter += " AND campaign = ?";
            params.push(self.campaigns.reach(&caller, campaign).await?.number);
        } else if caller.is_scoped() {
            filter += &format!(" AND campaign IN ({})", numbers_in_stores(&caller.stores, &mut params));
        }
        let params = params.newest_first(list.after.as_ref(), list.limit)?;
        let alerts = Alert::newest(&mut self.engine.ledger.read().await?, &filter, params).await?.into_iter();
        Ok(Page::of(
            alerts.map(|alert| (Cursor::at(alert.created_at_ms, &alert.alert), alert)).collect(),
            list.limit,
        ))
    }

    async fn list_boosts(&'static self, caller: Caller, list: ListBoosts) -> Result<Page<GivenBoost, i64>> {
        let campaign = self.campaigns.reach_of(Kind::Queue, &caller, &list.campaign).await?.number;
        let sql = "SELECT b.helper_id, b.helper_name, b.at_ms FROM tickets t JOIN boosts b ON b.campaign = t.campaign \
                   AND b.owner_id = t.user_id AND b.ticket = t.number WHERE t.campaign = ? AND t.number = ? \
                   ORDER BY b.at_ms, b.helper_id LIMIT ? OFFSET ?";
        let skipped = i64::from(list.after.unwrap_or(0));
        let rows = self
            .engine
            .ledger
            .read()
            .await?
            .all(sql, params![campaign, list.number.0, list.limit.to_fetch() as i64, skipped])
            .await?;
        let boosts = rows.into_iter().map(|(user, name, at_ms)| GivenBoost { user, name, at_ms });
        Ok(Page::of((skipped + 1..).zip(boosts).collect(), list.limit))
    }
}
