//! Compares a day's trade bill with the ledger, both ways.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    clock::DAY_MS,
    ledger::{Ledger, Pages, params},
    payment::{
        Payment, PaymentStatus, Transfer,
        cashier::{Line, Trade, WeChatPay, beijing},
    },
};

const MAX_LISTED: usize = 100;
/// Trades around midnight are the only ones that belong to another day, and they are fewer than this.
const MAX_QUESTIONS: usize = 2000;
/// No payment stays open for longer.
const PAYMENT_LIFETIME_MS: i64 = 8 * DAY_MS;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "MismatchKind")]
enum Kind {
    NotInLedger,
    NotInBill,
    Amount,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize, Deserialize, JsonSchema)]
struct Mismatch {
    kind: Kind,
    of: Trade,
    number: String,
    bill_fen: Option<i64>,
    ledger_fen: Option<i64>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Findings {
    /// The bill's lines that are about our payments.
    lines: usize,
    pub mismatch_count: usize,
    /// The first hundred.
    mismatches: Vec<Mismatch>,
}

impl Findings {
    fn weigh(&mut self, of: Trade, number: &str, bill_fen: Option<i64>, ledger_fen: Option<i64>) {
        let kind = match (bill_fen, ledger_fen) {
            _ if bill_fen == ledger_fen => return,
            (None, _) => Kind::NotInBill,
            (_, None) => Kind::NotInLedger,
            _ => Kind::Amount,
        };
        self.mismatch_count += 1;
        if self.mismatches.len() < MAX_LISTED {
            self.mismatches.push(Mismatch { kind, of, number: number.into(), bill_fen, ledger_fen });
        }
    }
}

/// A trade's kind, and its id in the ledger.
type Billed = HashSet<(Trade, String)>;

pub async fn compare(ledger: &'static Ledger, wechat: &WeChatPay, day: Date) -> Result<Findings> {
    let (mut findings, mut billed) = (Findings::default(), Billed::new());
    if let Some(mut bill) = wechat.trade_bill(day).await? {
        while let Some(lines) = bill.next_lines().await? {
            look_up(ledger, lines, &mut findings, &mut billed).await?;
        }
    }
    let mut questions = 0;
    for trade in [Trade::Payment, Trade::Refund] {
        let mut pages = booked(ledger, trade, day)?;
        while let rows @ [_, ..] = &pages.next().await?[..] {
            for (_, id, attempt, amount_fen) in
                rows.iter().filter(|row| !billed.contains(&(trade, row.1.clone())))
            {
                questions += 1;
                let number = Transfer::number_of(id, *attempt);
                if questions > MAX_QUESTIONS
                    || wechat.day_of(trade, &number).await?.is_none_or(|its_day| its_day == day)
                {
                    findings.weigh(trade, &number, None, Some(*amount_fen));
                }
            }
        }
    }
    Ok(findings)
}

async fn look_up(
    ledger: &Ledger,
    lines: Vec<Line>,
    findings: &mut Findings,
    billed: &mut Billed,
) -> Result<()> {
    let mut session = ledger.read().await?;
    let payments =
        Payment::among(&mut session, &Vec::from_iter(lines.iter().map(|line| &*line.payment))).await?;
    let payments: HashMap<_, _> = payments.iter().map(|payment| (&*payment.id, payment)).collect();
    let refunds =
        lines.iter().filter(|line| line.trade == Trade::Refund).map(|line| Transfer::id_in(&line.number));
    let refunds = Vec::from_iter(refunds);
    let refunds = Transfer::among(&mut session, &refunds).await?;
    let refunds: HashMap<_, _> = refunds.iter().map(|refund| (&*refund.id, refund.amount_fen)).collect();
    for Line { trade, payment, number, amount_fen, is_marked_as_ours } in &lines {
        let (payment, id) = (payments.get(&**payment), Transfer::id_in(number));
        if payment.is_some() || *is_marked_as_ours {
            let ledger_fen = match trade {
                Trade::Payment => {
                    payment.filter(|it| it.status == PaymentStatus::Paid).map(|it| it.amount_fen)
                }
                Trade::Refund => refunds.get(id).copied(),
            };
            findings.lines += 1;
            findings.weigh(*trade, number, Some(*amount_fen), ledger_fen);
            billed.insert((*trade, id.into()));
        }
    }
    Ok(())
}

/// When it was made, its id, its attempt and its amount.
type Booked = (i64, String, i64, i64);

/// What the ledger dates on a day. A refund that spans midnight may be in either day's bill, and is left out.
fn booked(ledger: &'static Ledger, trade: Trade, day: Date) -> Result<Pages<Booked>> {
    let start_ms = beijing().to_timestamp(day.at(0, 0, 0, 0))?.as_millisecond();
    let (rows, dated_by, first_ms) = match trade {
        Trade::Payment => (
            "CAST(0 AS BIGINT), amount_fen FROM payments WHERE status = 'paid'",
            "paid_at_ms",
            start_ms - PAYMENT_LIFETIME_MS,
        ),
        Trade::Refund => (
            "attempt, amount_fen FROM transfers WHERE kind = 'refund' AND status = 'succeeded'",
            "ended_at_ms",
            start_ms,
        ),
    };
    let sql = format!(
        "SELECT created_at_ms, id, {rows} AND {dated_by} >= ? AND {dated_by} < ? AND created_at_ms < ? \
         AND created_at_ms >= ? AND (created_at_ms > ? OR id > ?) ORDER BY created_at_ms, id"
    );
    Ok(Pages::new(ledger, &sql, move |last: Option<&Booked>| {
        let (at_ms, id) = last.map_or((first_ms, ""), |row| (row.0, &row.1));
        params![start_ms, start_ms + DAY_MS, start_ms + DAY_MS, at_ms, at_ms, id]
    }))
}
