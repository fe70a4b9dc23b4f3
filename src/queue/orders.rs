//! The orders that qualify tickets. The join script binds an order to one ticket of a campaign;
//! a claim in the ledger binds it to one campaign of a series, whose orders would outgrow Redis.

use std::collections::HashSet;

use anyhow::Result;
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Queues, scripts};
use crate::{
    campaign::{Campaign, Record},
    ledger::params,
    order::{self, Qualifying},
    protocol::{self, Fen, StoreId, Text},
    reward::Cause,
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Order {
    id: Text<1, 128>,
    amount_fen: Fen,
    store: Option<StoreId>,
}

#[derive(Serialize)]
pub struct Vetted<'a> {
    id: &'a str,
    amount_fen: i64,
    store: &'a str,
    fault: Option<&'static str>,
}

impl Queues {
    pub(super) async fn vet_orders<'a>(
        &self,
        campaign: &Campaign,
        orders: Vec<Option<&'a Order>>,
    ) -> Result<Vec<Option<Vetted<'a>>>> {
        let mut stores = None;
        if orders.iter().flatten().any(|order| order.store.is_some()) {
            stores = Record::read(&mut self.engine.ledger.read().await?, campaign.number).await?.spec.stores;
        }
        let refunded = self.refunded(Vec::from_iter(orders.iter().flatten().map(|order| &*order.id))).await?;
        let mut vetted = Vec::with_capacity(orders.len());
        for order in orders {
            let Some(Order { id, amount_fen, store }) = order else {
                vetted.push(None);
                continue;
            };
            let fault =
                if stores.as_ref().zip(store.as_ref()).is_some_and(|(stores, store)| !stores.contains(store))
                {
                    Some("the order is from a store outside this campaign")
                } else if refunded.contains(&**id) {
                    Some("this order has been refunded")
                } else if !self.claim(campaign, id).await? {
                    Some("this order has already qualified a ticket in this series")
                } else {
                    None
                };
            vetted.push(Some(Vetted {
                id,
                amount_fen: amount_fen.0,
                store: store.as_deref().unwrap_or(""),
                fault,
            }));
        }
        Ok(vetted)
    }

    async fn refunded(&self, orders: Vec<&str>) -> Result<HashSet<String>> {
        if orders.is_empty() {
            return Ok(HashSet::new());
        }
        order::refunded_among(&mut self.engine.ledger.read().await?, &orders).await
    }

    /// A refund that came while the join was under way found no ticket to take back.
    pub(super) async fn withdraw_just_refunded(
        &'static self,
        orders: &[Option<Vetted<'_>>],
    ) -> protocol::Result<()> {
        let used = Vec::from_iter(
            orders.iter().flatten().filter(|order| order.fault.is_none()).map(|order| order.id),
        );
        for order in self.refunded(used).await? {
            order::take_back_earnings(self.engine.ledger, self, &order).await?;
        }
        Ok(())
    }

    async fn claim(&self, campaign: &Campaign, order: &str) -> Result<bool> {
        let Some(series) = campaign.series.as_deref() else { return Ok(true) };
        let mut session = self.engine.ledger.write().await?;
        let sql = "INSERT INTO series_orders (series, order_id, campaign) VALUES (?, ?, ?)";
        if session.insert_if_absent(sql, params![series, order, campaign.number]).await? {
            return Ok(true);
        }
        let sql = "SELECT campaign FROM series_orders WHERE series = ? AND order_id = ?";
        Ok(session.optional(sql, params![series, order]).await? == Some((campaign.number,)))
    }

    /// Frees the orders of refused joins for the series' other campaigns.
    pub(super) async fn unclaim_unused(
        &self,
        campaign: &Campaign,
        orders: &[Option<Vetted<'_>>],
    ) -> Result<()> {
        let Some(series) = campaign.series.as_deref() else { return Ok(()) };
        let sql = "DELETE FROM series_orders WHERE series = ? AND order_id = ? AND campaign = ? AND NOT EXISTS \
                   (SELECT 1 FROM ticket_orders WHERE campaign = series_orders.campaign AND order_id = series_orders.order_id)";
        for order in orders.iter().flatten() {
            self.engine
                .ledger
                .write()
                .await?
                .execute(sql, params![series, order.id, campaign.number])
                .await?;
        }
        Ok(())
    }
}

#[async_trait]
impl Qualifying for Queues {
    async fn withdraw(&'static self, order: &str) -> protocol::Result<(usize, Vec<String>)> {
        let sql = "SELECT t.campaign, t.number, t.status FROM ticket_orders o \
                   JOIN tickets t ON t.campaign = o.campaign AND t.number = o.ticket WHERE o.order_id = ?";
        let before: Vec<(i64, i64, String)> =
            self.engine.ledger.read().await?.all(sql, params![order]).await?;
        for (campaign, ticket, _) in before {
            self.campaigns
                .call::<bool>(&scripts::WITHDRAW, &*self.campaigns.numbered(campaign).await?, &ticket)
                .await?;
        }
        let tickets: Vec<(i64, i64, String)> =
            self.engine.ledger.read().await?.all(sql, params![order]).await?;
        let causes = tickets.iter().flat_map(|&(campaign, ticket, _)| {
            [Cause::Win { campaign, ticket }, Cause::Miss { campaign, ticket }]
        });
        Ok((
            tickets.iter().filter(|ticket| ticket.2 == "left").count(),
            causes.map(|cause| cause.reward()).collect(),
        ))
    }
}
