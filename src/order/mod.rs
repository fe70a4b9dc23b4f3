//! The merchant's own orders: reported for the figures, and refunded with all that they earned.

pub mod user_data;

use std::collections::{BTreeMap, HashSet};

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    books::in_turn,
    clock,
    edge::{Access, Table},
    events,
    ledger::{Ledger, Session, params},
    protocol::{Error, Fen, InstantMs, Result, StoreId, Text, UserId},
    reward::{self, TakenBack},
};

const MAX_ORDERS_A_REPORT: usize = 500;

/// An activity in which an order can qualify a shopper.
#[async_trait]
pub trait Qualifying: Sync {
    /// Takes back the places that the order qualified. Returns how many have left, and the rewards of those who won.
    async fn withdraw(&'static self, order: &str) -> Result<(usize, Vec<String>)>;
}

pub struct Orders {
    pub ledger: &'static Ledger,
    pub qualifying: &'static dyn Qualifying,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Order {
    id: Text<1, 128>,
    user: UserId,
    amount_fen: Fen,
    store: Option<StoreId>,
    /// Now, unless given.
    at_ms: Option<InstantMs>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Report {
    orders: Vec<Order>,
}

#[derive(Serialize, JsonSchema)]
struct Reported {
    /// Those that had not been reported before. The first report of an order stands.
    added: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Refund {
    order: Text<1, 128>,
}

#[derive(Serialize, JsonSchema)]
struct Refunded {
    reversed: usize,
    withdrawn: usize,
    voided: usize,
    flagged: usize,
}

/// Those of `orders` that have been refunded.
pub async fn refunded_among(session: &mut Session, orders: &[&str]) -> anyhow::Result<HashSet<String>> {
    let sql = "SELECT id FROM orders WHERE refunded_at_ms > 0 AND id IN (?..)";
    Ok(session.all_among(sql, (), orders.iter().copied()).await?.into_iter().map(|(id,)| id).collect())
}

/// Returns how many places have left, and what became of each reward. Safe to repeat.
pub async fn take_back_earnings(
    ledger: &Ledger,
    qualifying: &'static dyn Qualifying,
    order: &str,
) -> Result<(usize, Vec<TakenBack>)> {
    let (withdrawn, rewards) = qualifying.withdraw(order).await?;
    let (mut transaction, mut outcomes) = (events::begin(ledger).await?, Vec::new());
    for reward in rewards {
        outcomes.push(reward::take_back(&mut transaction, &reward).await?);
    }
    transaction.commit().await?;
    Ok((withdrawn, outcomes))
}

impl Orders {
    pub fn register(&'static self, table: &mut Table) {
        table.operation("order.report", Access::Admin, move |_, request| {
            in_turn(self.ledger, |transaction| Box::pin(report(transaction, request)))
        });
        table.operation("order.refund", Access::Admin, move |_, refund| self.refund(refund));
        table.make_heavy("order.report");
    }

    /// Each step is safe to repeat. The first keeps the order from qualifying anything more.
    async fn refund(&self, Refund { order }: Refund) -> Result<Refunded> {
        let mut transaction = events::begin(self.ledger).await?;
        let sql = "UPDATE orders SET refunded_at_ms = CASE WHEN refunded_at_ms = 0 THEN ? ELSE refunded_at_ms END WHERE id = ?";
        if transaction.execute(sql, params![clock::now_ms(), &*order]).await? == 0 {
            let sql = "INSERT INTO orders (refunded_at_ms, id, user_id, amount_fen, store, at_ms) VALUES (?, ?, '', 0, '', 0)";
            transaction.execute(sql, params![clock::now_ms(), &*order]).await?;
        }
        let reversed = reward::reverse_order(&mut transaction, &order).await?;
        transaction.commit().await?;

        let (withdrawn, outcomes) = take_back_earnings(self.ledger, self.qualifying, &order).await?;
        let count = |wanted| outcomes.iter().filter(|outcome| **outcome == wanted).count();
        Ok(Refunded {
            reversed,
            withdrawn,
            voided: count(TakenBack::Voided),
            flagged: count(TakenBack::Flagged),
        })
    }
}

async fn report(transaction: &mut Session, Report { orders }: Report) -> Result<Reported> {
    if orders.len() > MAX_ORDERS_A_REPORT {
        return Err(Error::bad_request(format!("orders: at most {MAX_ORDERS_A_REPORT} at a time")));
    }
    let mut new: BTreeMap<_, _> = orders.iter().rev().map(|order| (&*order.id, order)).collect();
    let now_ms = clock::now_ms();
    let sql = "SELECT id, user_id FROM orders WHERE id IN (?..)";
    let known: Vec<(String, String)> = transaction.all_among(sql, (), new.keys().copied()).await?;
    let refunded_first =
        Vec::from_iter(known.iter().filter_map(|(id, user)| new.remove(&**id).filter(|_| user.is_empty())));

    let columns = ["id", "user_id", "amount_fen", "store", "at_ms"];
    let rows = |orders| row(orders, now_ms);
    transaction.insert_many("orders", &columns, new.values().copied().map(rows)).await?;
    transaction
        .update_many("orders", &columns[..1], &columns[1..], refunded_first.iter().copied().map(rows))
        .await?;
    Ok(Reported { added: new.len() + refunded_first.len() })
}

fn row(order: &Order, now_ms: i64) -> (&str, &str, i64, &str, i64) {
    let at_ms = order.at_ms.map_or(now_ms, |instant| instant.0);
    (&order.id, &order.user, order.amount_fen.0, order.store.as_deref().unwrap_or(""), at_ms)
}
