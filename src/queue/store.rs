//! Writes the queue's facts to the ledger, with a few statements for each campaign.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::json;

use super::{
    consolation,
    facts::{Fact, Progress},
    standing::Status,
};
use crate::{
    campaign::{self, Life, Record},
    engine::Entry,
    events::{self, Event, Personal},
    ledger::{Session, params, word},
    reward::{Cause, Grant, Issuer, give_points},
};

const TICKET: [&str; 2] = ["campaign", "number"];

/// One campaign's rows. A ticket's later change replaces its earlier one.
#[derive(Default)]
struct Writes<'a> {
    campaign: Vec<campaign::Fact>,
    tickets: Vec<(u32, &'a str, i64, &'a str, i64, i64)>,
    orders: Vec<(&'a str, u32, i64, &'a str)>,
    boosts: Vec<(&'a str, &'a str, &'a str, u32, i64)>,
    keys: Vec<(&'a str, &'a str, i64)>,
    moved: BTreeMap<u32, i64>,
    boosted: BTreeMap<u32, (i64, u16)>,
    settled: BTreeMap<u32, (Status, i64, i64)>,
    winners: Vec<(u32, &'a str, i64)>,
    neared: Vec<(u32, &'a str, u32, i64)>,
    last: (i64, i64, Life, Progress),
}

pub async fn apply(transaction: &mut Session, entries: &[&Entry]) -> Result<()> {
    let mut campaigns = BTreeMap::<i64, Writes>::new();
    for entry in entries {
        let writes = campaigns.entry(campaign::number_in(&entry.entity)?).or_default();
        entry.facts()?.into_iter().for_each(|fact| writes.add(fact, entry));
    }
    let mut events = Vec::new();
    for (campaign, writes) in campaigns {
        writes.store_tickets(transaction, campaign).await?;
        writes.store_header(transaction, campaign, &mut events).await?;
        writes.store_effects(transaction, campaign, &mut events).await?;
    }
    events::record(transaction, &events).await
}

impl<'a> Writes<'a> {
    fn add(&mut self, fact: Fact<'a>, &Entry { seq, at_ms, .. }: &Entry) {
        match fact {
            Fact::Campaign(fact) => self.campaign.push(fact),
            Fact::Joined { number, user, attempt, name, order_key } => {
                self.tickets.push((number, user, attempt, name, at_ms, order_key));
            }
            Fact::Ordered { number, order, amount_fen, store } => {
                self.orders.push((order, number, amount_fen, store))
            }
            Fact::Boosted(boost) => {
                self.boosts.push((boost.owner, boost.helper, boost.helper_name, boost.number, at_ms));
                self.moved.remove(&boost.number);
                self.boosted.insert(boost.number, (boost.order_key, boost.boosts));
            }
            Fact::Moved { number, order_key } => match self.boosted.get_mut(&number) {
                Some(boosted) => boosted.0 = order_key,
                None => drop(self.moved.insert(number, order_key)),
            },
            Fact::Settled { number, user, status, win_number } => {
                self.settled.insert(number, (status, at_ms, win_number));
                self.winners.extend((status == Status::Won).then_some((number, user, at_ms)));
            }
            Fact::Neared { number, user, rank } => self.neared.push((number, user, rank, at_ms)),
            Fact::Keyed { key, fingerprint, count } => self.keys.push((key, fingerprint, count)),
            Fact::Progressed(life, progress) => self.last = (seq, at_ms, life, progress),
        }
    }

    async fn store_tickets(&self, session: &mut Session, campaign: i64) -> Result<()> {
        let columns = ["campaign", "number", "user_id", "attempt", "name", "joined_at_ms", "order_key"];
        let rows = self.tickets.iter().map(|&(number, user, attempt, name, at_ms, key)| {
            (campaign, number, user, attempt, name, at_ms, key)
        });
        session.insert_many("tickets", &columns, rows).await?;
        let columns = ["campaign", "order_id", "ticket", "amount_fen", "store"];
        let rows = self
            .orders
            .iter()
            .map(|&(order, number, amount_fen, store)| (campaign, order, number, amount_fen, store));
        session.insert_many("ticket_orders", &columns, rows).await?;
        let columns = ["campaign", "owner_id", "helper_id", "helper_name", "ticket", "at_ms"];
        let rows = self
            .boosts
            .iter()
            .map(|&(owner, helper, name, number, at_ms)| (campaign, owner, helper, name, number, at_ms));
        session.insert_many("boosts", &columns, rows).await?;
        let rows = self.keys.iter().map(|&(key, fingerprint, count)| (campaign, key, fingerprint, count));
        session
            .insert_many("request_keys", &["campaign", "request_key", "fingerprint", "result"], rows)
            .await?;

        session
            .update_many(
                "tickets",
                &TICKET,
                &["was_near"],
                self.neared.iter().map(|near| (campaign, near.0, 1_i64)),
            )
            .await?;
        let rows = self.moved.iter().map(|(&number, &key)| (campaign, number, key));
        session.update_many("tickets", &TICKET, &["order_key"], rows).await?;
        let rows =
            self.boosted.iter().map(|(&number, &(key, boosts))| (campaign, number, key, u32::from(boosts)));
        session.update_many("tickets", &TICKET, &["order_key", "boosts"], rows).await?;
        let rows = self
            .settled
            .iter()
            .map(|(&number, &(status, at_ms, win))| (campaign, number, word(&status), at_ms, win));
        session.update_many("tickets", &TICKET, &["status", "settled_at_ms", "win_number"], rows).await
    }

    async fn store_header(
        &self,
        session: &mut Session,
        campaign: i64,
        events: &mut Vec<Event>,
    ) -> Result<()> {
        let (seq, at_ms, life, progress) = self.last;
        let (life, progress) = (serde_json::to_string(&life)?, serde_json::to_string(&progress)?);
        let sql = match self.campaign.first() {
            Some(campaign::Fact::Configured { version: 1, .. }) => {
                "INSERT INTO queues (seq, life, progress, campaign) VALUES (?, ?, ?, ?)"
            }
            _ => "UPDATE queues SET seq = ?, life = ?, progress = ? WHERE campaign = ?",
        };
        session.execute(sql, params![seq, life, progress, campaign]).await?;
        if !self.campaign.is_empty() {
            events.push(campaign::Fact::store(session, campaign, &self.campaign, at_ms).await?);
        }
        Ok(())
    }

    /// What the campaign's spec adds to the facts: rewards, points and events.
    async fn store_effects(&self, session: &mut Session, number: i64, events: &mut Vec<Event>) -> Result<()> {
        let has_ended =
            self.campaign.iter().any(|fact| matches!(fact, campaign::Fact::Status(campaign::Status::Ended)));
        if self.winners.is_empty() && self.boosts.is_empty() && self.neared.is_empty() && !has_ended {
            return Ok(());
        }
        let record = Record::read(session, number).await?;
        let (campaign, mut issuer) = (&*record.spec.campaign, Issuer::default());
        for (number, user, rank, at_ms) in &self.neared {
            let event = json!({"type": "nearly_your_turn", "user": user, "campaign": campaign, "number": number, "rank": rank, "at_ms": at_ms});
            events.push(Event::general(&event)?);
        }
        let grant = record.spec.reward.as_ref().map(|offer| Grant::of(&record, offer)).transpose()?;
        for &(ticket, user, at_ms) in &self.winners {
            events.push(Personal::Won { campaign, number: ticket, at_ms }.to(user)?);
            if let Some(grant) = &grant {
                events.push(issuer.add(
                    grant,
                    Cause::Win { campaign: number, ticket: ticket.into() },
                    user,
                    at_ms,
                )?);
            }
        }
        issuer.write(session).await?;
        if let Some(points) = record.spec.helper_points {
            let gifts = Vec::from_iter(
                self.boosts.iter().map(|&(_, helper, .., at_ms)| (helper, points.0, campaign, at_ms)),
            );
            give_points(session, &gifts).await?;
        }
        if has_ended && record.spec.consolation.is_some() {
            consolation::schedule(session, number).await?;
        }
        let Some(series) = &record.series else { return Ok(()) };
        let rows = self.winners.iter().map(|&(_, user, _)| (&**series, user, number));
        session.insert_many("series_wins", &["series", "user_id", "campaign"], rows).await
    }
}
