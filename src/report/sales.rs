//! What a period's participants bought in it, against what they bought in a baseline as long.

use std::{collections::BTreeMap, ops::Range};

use jiff::Span;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Reports,
    figures::{Report, ratio},
    period::{By, Period, Query},
};
use crate::{
    campaign::{Campaign, Kind},
    edge::Caller,
    ledger::{Params, Session},
    protocol::{Error, Result},
};

#[derive(Default, Serialize, JsonSchema)]
pub struct Sales {
    sales_fen: i64,
    baseline_fen: i64,
    /// The rise as a share of the baseline; null without one.
    uplift: Option<f64>,
}

impl Sales {
    fn add(&mut self, is_baseline: bool, amount_fen: i64) {
        *if is_baseline { &mut self.baseline_fen } else { &mut self.sales_fen } += amount_fen;
    }

    fn with_uplift(self) -> Self {
        Self { uplift: ratio(self.sales_fen - self.baseline_fen, self.baseline_fen), ..self }
    }
}

impl Reports {
    pub(super) async fn sales(&self, caller: Caller, query: Query) -> Result<Report<Sales>> {
        let (campaign, period) = (self.scope(&caller, &query).await?, query.period());
        let (span, days) = (period.in_ms(&self.zone)?, Span::new().days(period.days()));
        let baseline_from =
            query.baseline_from.map_or(period.from.checked_sub(days), Ok).map_err(Error::bad_request)?;
        let baseline_to =
            baseline_from.checked_add(days).and_then(|day| day.yesterday()).map_err(Error::bad_request)?;
        let baseline = Period { from: baseline_from, to: baseline_to }.in_ms(&self.zone)?;

        let campaign = match campaign {
            Some(number) => Some(self.campaigns.numbered(number).await?),
            None => None,
        };
        let campaign = campaign.as_deref();
        let (mut totals, mut rows) = (Sales::default(), BTreeMap::<String, Sales>::new());
        let mut session = self.ledger.read().await?;
        for (is_baseline, orders) in [(false, &span), (true, &baseline)] {
            let selection = Selection { orders, joins: &span, store: query.store.as_deref(), campaign };
            let key = match query.by {
                By::Campaign => {
                    for (campaign, amount_fen) in selection.sum_by_campaign(&mut session).await? {
                        let sales = if campaign == 0 {
                            &mut totals
                        } else {
                            rows.entry(campaign.to_string()).or_default()
                        };
                        sales.add(is_baseline, amount_fen);
                    }
                    continue;
                }
                By::Store => "o.store",
                By::Day | By::Hour => "o.at_ms - o.at_ms % 900000",
            };
            for (key, amount_fen) in selection.sum_by(&mut session, key).await? {
                totals.add(is_baseline, amount_fen);
                let key = match query.by {
                    By::Store => key,
                    by => self.time_key(by, key.parse().unwrap_or(orders.start) - orders.start + span.start),
                };
                rows.entry(key).or_default().add(is_baseline, amount_fen);
            }
        }
        drop(session);
        self.report(query.by, totals, rows, Sales::with_uplift).await
    }
}

/// The orders of one span, by shoppers who joined in another.
struct Selection<'a> {
    orders: &'a Range<i64>,
    joins: &'a Range<i64>,
    store: Option<&'a str>,
    campaign: Option<&'a Campaign>,
}

impl Selection<'_> {
    /// The condition that `o` is one of the orders.
    fn is_order(&self, params: &mut Params) -> String {
        params.push(self.orders.start);
        params.push(self.orders.end);
        format!(
            "o.at_ms >= ? AND o.at_ms < ? AND o.refunded_at_ms = 0 AND {}",
            params.equal_if_any("o.store", self.store)
        )
    }

    /// The tables that hold the joins. A campaign's are all in one.
    fn tables(&self) -> &'static [&'static str] {
        match self.campaign.map(|campaign| campaign.kind) {
            None => &["tickets", "seats"],
            Some(Kind::Queue) => &["tickets"],
            Some(Kind::Group) => &["seats"],
        }
    }

    /// The condition that `p` is a join by the shopper of the order `o`.
    fn is_join(&self, params: &mut Params) -> String {
        params.push(self.joins.start);
        params.push(self.joins.end);
        let campaign = self.campaign.map(|campaign| format!(" AND p.campaign = {}", campaign.number));
        format!(
            "p.user_id = o.user_id AND p.joined_at_ms >= ? AND p.joined_at_ms < ?{}",
            campaign.unwrap_or_default()
        )
    }

    /// An order counts once, however many campaigns its shopper joined.
    async fn sum_by(&self, session: &mut Session, key: &str) -> anyhow::Result<Vec<(String, i64)>> {
        let mut params = Params::default();
        let is_order = self.is_order(&mut params);
        let has_joined =
            |table| format!("EXISTS (SELECT 1 FROM {table} p WHERE {})", self.is_join(&mut params));
        let has_joined = Vec::from_iter(self.tables().iter().map(has_joined)).join(" OR ");
        let sql = format!(
            "SELECT CONCAT(k, ''), CAST(SUM(amount_fen) AS BIGINT) FROM (SELECT {key} AS k, o.amount_fen FROM orders o \
             WHERE {is_order} AND ({has_joined})) sold GROUP BY k"
        );
        session.all(&sql, params).await
    }

    /// An order counts once in each campaign that its shopper joined, and once in the total, which comes as
    /// campaign 0. Each shopper's orders are summed first, or a regular would cost their orders times their joins.
    async fn sum_by_campaign(&self, session: &mut Session) -> anyhow::Result<Vec<(i64, i64)>> {
        let mut params = Params::default();
        let is_order = self.is_order(&mut params);
        // CROSS JOIN keeps SQLite from starting at the tickets, of which there may be millions.
        let part = |table| {
            let is_join = self.is_join(&mut params);
            format!(
                "SELECT DISTINCT o.user_id, p.campaign, o.amount_fen FROM spent o CROSS JOIN {table} p WHERE {is_join}"
            )
        };
        let sql = format!(
            "WITH spent AS (SELECT o.user_id, SUM(o.amount_fen) AS amount_fen FROM orders o WHERE {is_order} GROUP BY o.user_id), \
             sold AS ({}) SELECT campaign, CAST(SUM(amount_fen) AS BIGINT) FROM sold GROUP BY campaign UNION ALL \
             SELECT CAST(0 AS BIGINT), CAST(COALESCE(SUM(amount_fen), 0) AS BIGINT) \
             FROM (SELECT MAX(amount_fen) AS amount_fen FROM sold GROUP BY user_id) shoppers",
            Vec::from_iter(self.tables().iter().map(part)).join(" UNION ALL ")
        );
        session.all(&sql, params).await
    }
}
