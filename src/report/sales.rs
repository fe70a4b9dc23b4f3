//! What a period's participants bought in it, against what they bought in a baseline as long.

use std::collections::{BTreeMap, HashSet};

use jiff::Span;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Reports,
    figures::{Report, ratio},
    period::{By, Period, Query},
};
use crate::{
    edge::Caller,
    ledger::params,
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

        let (mut totals, mut rows) = (Sales::default(), BTreeMap::<String, Sales>::new());
        let mut session = self.ledger.read().await?;
        for (is_baseline, orders) in [(false, &span), (true, &baseline)] {
            // An order counts once in the totals and in a row, however many campaigns its shopper joined.
            let mut last = (String::new(), HashSet::new());
            let add = |(order, at_ms, store, amount_fen, campaign): (String, i64, String, i64, i64)| {
                let key = match query.by {
                    By::Campaign => campaign.to_string(),
                    By::Store => store,
                    by => self.time_key(by, at_ms - orders.start + span.start),
                };
                if last.0 != order {
                    last = (order, HashSet::new());
                    totals.add(is_baseline, amount_fen);
                }
                if last.1.insert(key.clone()) {
                    rows.entry(key).or_default().add(is_baseline, amount_fen);
                }
                Ok(())
            };
            // CROSS JOIN keeps SQLite from starting at the tickets, of which there may be millions.
            let part = |table| {
                format!(
                    "SELECT o.id, o.at_ms, o.store, o.amount_fen, p.campaign FROM orders o CROSS JOIN {table} p \
                 WHERE p.user_id = o.user_id AND o.at_ms >= ? AND o.at_ms < ? AND o.refunded_at_ms = 0 AND ? IN ('', o.store) \
                 AND p.joined_at_ms >= ? AND p.joined_at_ms < ? AND ? IN (0, p.campaign)"
                )
            };
            let mut params = params![];
            for _ in 0..2 {
                [orders.start, orders.end].into_iter().for_each(|at_ms| params.push(at_ms));
                params.push(query.store.as_deref().unwrap_or(""));
                [span.start, span.end, campaign.unwrap_or(0)]
                    .into_iter()
                    .for_each(|value| params.push(value));
            }
            session
                .each(&format!("{} UNION ALL {} ORDER BY 2, 1", part("tickets"), part("seats")), params, add)
                .await?;
        }
        drop(session);
        self.report(query.by, totals, rows, Sales::with_uplift).await
    }
}
