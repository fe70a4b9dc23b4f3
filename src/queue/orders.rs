//! The orders that qualify tickets. The join script holds an order to one ticket of a campaign;
//! a claim in the ledger holds it to one campaign of a series, whose orders would outgrow Redis.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Queues;
use crate::{
    campaign::{Campaign, Record},
    ledger::params,
    protocol::{Fen, StoreId, Text},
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
