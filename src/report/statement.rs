//! The statement for a period, from the books.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Reports, period::Period};
use crate::{
    ledger::{Session, params},
    protocol::Result,
};

#[derive(Serialize, JsonSchema)]
struct RewardCost {
    store: String,
    count: i64,
    cost_fen: i64,
}

/// Liabilities are what the merchant holds for others: in packets, open groups and wallets, or on its way out.
#[derive(Serialize, JsonSchema)]
pub struct Statement {
    pub opening_liabilities_fen: i64,
    pub receipts_fen: i64,
    /// Completed ones, as are the withdrawals.
    pub refunds_fen: i64,
    pub withdrawals_fen: i64,
    /// Less those that were to be refunded.
    pub sales_fen: i64,
    pub closing_liabilities_fen: i64,
    reward_cost: Vec<RewardCost>,
}

/// Receipts, refunds, withdrawals and sales.
async fn flows(snapshot: &mut Session, span: Range<i64>) -> anyhow::Result<[i64; 4]> {
    let mut sums = [0; 4];
    for (sum, account) in sums.iter_mut().zip(["received", "refunded", "paid_out", "sales"]) {
        let sql = "SELECT CAST(COALESCE(SUM(amount), 0) AS BIGINT) FROM entries CROSS JOIN postings \
                   WHERE number = posting AND account = ? AND at_ms >= ? AND at_ms < ?";
        (*sum,) = snapshot.one(sql, params![account, span.start, span.end]).await?;
    }
    sums[0] = -sums[0];
    Ok(sums)
}

fn net([receipts, refunds, withdrawals, sales]: [i64; 4]) -> i64 {
    receipts - refunds - withdrawals - sales
}

impl Reports {
    pub(super) async fn statement(&self, period: Period) -> Result<Statement> {
        let (span, mut snapshot) = (period.in_ms(&self.zone)?, self.ledger.snapshot().await?);
        let opening_liabilities_fen = net(flows(&mut snapshot, 0..span.start).await?);
        let within @ [receipts_fen, refunds_fen, withdrawals_fen, sales_fen] =
            flows(&mut snapshot, span.clone()).await?;
        let sql = "SELECT store, CAST(SUM(CASE WHEN figure = 'redeemed' THEN value ELSE 0 END) AS BIGINT), \
                   CAST(SUM(CASE WHEN figure = 'redeemed' THEN 0 ELSE value END) AS BIGINT) FROM tallies \
                   WHERE at_ms >= ? AND at_ms < ? AND figure IN ('redeemed', 'reward_cost_fen') GROUP BY store ORDER BY store";
        let costs = snapshot.all(sql, params![span.start, span.end]).await?.into_iter();
        Ok(Statement {
            opening_liabilities_fen,
            receipts_fen,
            refunds_fen,
            withdrawals_fen,
            sales_fen,
            closing_liabilities_fen: opening_liabilities_fen + net(within),
            reward_cost: costs
                .map(|(store, count, cost_fen)| RewardCost { store, count, cost_fen })
                .collect(),
        })
    }
}
