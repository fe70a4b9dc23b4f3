//! Writes the queue's facts to the ledger, with a few statements for each campaign.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{
    facts::{Boosted, Fact, Progress},
    standing::Status,
};
use crate::{
    campaign::{self, Life},
    engine::Entry,
    events::{self, Event},
    ledger::{Session, params, word},
    risk,
};

const TICKET: [&str; 2] = ["campaign", "number"];

/// One campaign's rows. A ticket's later change replaces its earlier one.
#[derive(Default)]
pub struct Writes<'a> {
    pub entity: &'a str,
    pub risk: Vec<risk::Fact<'a>>,
    undone: Vec<(u32, i64)>,
    pub campaign: Vec<campaign::Fact>,
    pub tickets: Vec<(u32, &'a str, i64, &'a str, i64, i64)>,
    pub orders: Vec<(&'a str, u32, i64, &'a str)>,
    pub boosts: Vec<(Boosted<'a>, i64)>,
    keys: Vec<(&'a str, &'a str, i64)>,
    moved: BTreeMap<u32, i64>,
    boosted: BTreeMap<u32, (i64, u16)>,
    settled: BTreeMap<u32, (Status, i64, i64)>,
    pub winners: Vec<(u32, &'a str, i64)>,
    pub neared: Vec<(u32, &'a str, u32, i64)>,
    pub last: (i64, i64, Life, Progress),
}

pub async fn apply(transaction: &mut Session, entries: &[&Entry]) -> Result<()> {
    let mut campaigns = BTreeMap::<i64, Writes>::new();
    for entry in entries {
        let writes = campaigns.entry(campaign::number_in(&entry.entity)?).or_default();
        writes.entity = &entry.entity;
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
                self.boosts.push((boost, at_ms));
                self.moved.remove(&boost.number);
                self.boosted.insert(boost.number, (boost.order_key, boost.boosts));
            }
            Fact::Unboosted { number, order_key, boosts } => {
                self.undone.push((number, boosts));
                self.moved.remove(&number);
                self.boosted.insert(number, (order_key, 0));
            }
            Fact::Risk(fact) => self.risk.push(fact),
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
        let columns = ["campaign", "owner_id", "helper_id", "helper_name", "ticket", "gained", "at_ms"];
        let rows = self.boosts.iter().map(|&(one, at_ms)| {
            (campaign, one.owner, one.helper, one.helper_name, one.number, one.from_rank - one.to_rank, at_ms)
        });
        session.insert_many("boosts", &columns, rows).await?;
        let rows = self.keys.iter().map(|&(key, fingerprint, count)| (campaign, key, fingerprint, count));
        session
            .insert_many("request_keys", &["campaign", "request_key", "fingerprint", "result"], rows)
            .await?;

        for &(number, boosts) in &self.undone {
            let sql =
                "UPDATE tickets SET undone_boosts = undone_boosts + ? WHERE campaign = ? AND number = ?";
            session.execute(sql, params![boosts, campaign, i64::from(number)]).await?;
        }
        let rows = self.neared.iter().map(|near| (campaign, near.0, 1_i64));
        session.update_many("tickets", &TICKET, &["was_near"], rows).await?;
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
}
