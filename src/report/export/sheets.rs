//! The rows of each export.

use std::ops::Range;

use anyhow::Result;

use super::{
    Rows,
    file::Cell::{self, Empty, Fen, Instant, Number, Text, Word},
};
use crate::{
    ledger::{Ledger, Pages, Row, params},
    report::{
        figures::{Figures, Report},
        statement::Statement,
    },
};

fn header(names: &[&str]) -> Vec<Cell> {
    names.iter().map(|name| Word((*name).into())).collect()
}

fn count(value: i64) -> Cell {
    Number(value as f64)
}

async fn send_pages<T: Row>(
    rows: &Rows,
    mut pages: Pages<T>,
    to_cells: impl Fn(T) -> Vec<Cell>,
) -> Result<()> {
    loop {
        let page = Vec::from_iter(pages.next().await?.into_iter().map(&to_cells));
        if page.is_empty() {
            return Ok(());
        }
        rows.send(page).await?;
    }
}

pub async fn report(rows: Rows, report: Report<Figures>) -> Result<()> {
    let cells = |first: [Cell; 2], figures: &Figures| {
        let figures = serde_json::json!(figures);
        let cell = |name: &&str| match (figures[name].as_f64(), name.ends_with("_fen")) {
            (Some(fen), true) => Fen(fen as i64),
            (value, _) => value.map_or(Empty, Number),
        };
        Vec::from_iter(first.into_iter().chain(Figures::NAMES.iter().map(cell)))
    };
    let mut all = vec![header(&[&["key", "title"], Figures::NAMES].concat())];
    all.extend(
        report
            .rows
            .into_iter()
            .map(|row| cells([Text(row.key), row.title.map_or(Empty, Text)], &row.figures)),
    );
    all.push(cells([Word("total".into()), Empty], &report.totals));
    rows.send(all).await
}

pub async fn tickets(ledger: &'static Ledger, rows: Rows, campaign: i64) -> Result<()> {
    rows.send([header(&["number", "user", "name", "status", "boosts", "joined_at", "settled_at"])]).await?;
    let dropped_through = crate::queue::dropped_through(&mut ledger.read().await?, campaign).await?;
    let sql = "SELECT number, user_id, name, status, boosts, joined_at_ms, settled_at_ms FROM tickets \
               WHERE campaign = ? AND number > ? ORDER BY number";
    type Ticket = (i64, String, String, String, i64, i64, i64);
    let pages =
        Pages::new(ledger, sql, move |last: Option<&Ticket>| params![campaign, last.map_or(0, |row| row.0)]);
    send_pages(&rows, pages, |(number, user, name, status, boosts, joined_at_ms, settled_at_ms)| {
        let status = if status == "waiting" && number <= dropped_through { "missed".into() } else { status };
        vec![
            count(number),
            Text(user),
            Text(name),
            Word(status),
            count(boosts),
            Instant(joined_at_ms),
            Instant(settled_at_ms),
        ]
    })
    .await
}

/// Without their codes, which are as good as the rewards themselves.
pub async fn rewards(ledger: &'static Ledger, rows: Rows, campaign: i64) -> Result<()> {
    let names = [
        "issued_at",
        "id",
        "user",
        "kind",
        "status",
        "redeemed_at",
        "store",
        "order",
        "order_fen",
        "reward_cost_fen",
    ];
    rows.send([header(&names)]).await?;
    let sql = "SELECT r.created_at_ms, r.id, r.user_id, r.terms, CASE WHEN r.status = 'available' AND r.expires_at_ms <= ? \
               THEN 'expired' ELSE r.status END, COALESCE(d.at_ms, 0), COALESCE(d.store, ''), COALESCE(d.order_id, ''), \
               COALESCE(d.order_fen, 0), COALESCE(d.discount_fen, 0) FROM rewards r LEFT JOIN redemptions d ON d.id = r.redemption \
               WHERE r.campaign = ? AND r.created_at_ms >= ? AND (r.created_at_ms > ? OR r.id > ?) ORDER BY r.created_at_ms, r.id";
    type Reward = (i64, String, String, String, String, i64, String, String, i64, i64);
    let pages = Pages::new(ledger, sql, move |last: Option<&Reward>| {
        let (at_ms, id) = last.map_or((0, ""), |row| (row.0, &row.1));
        params![crate::clock::now_ms(), campaign, at_ms, at_ms, id]
    });
    send_pages(
        &rows,
        pages,
        |(at_ms, id, user, terms, status, redeemed_at_ms, store, order, order_fen, cost_fen)| {
            let terms: serde_json::Value = serde_json::from_str(&terms).unwrap_or_default();
            let kind = Word(terms["kind"].as_str().unwrap_or_default().into());
            vec![
                Instant(at_ms),
                Text(id),
                Text(user),
                kind,
                Word(status),
                Instant(redeemed_at_ms),
                Text(store),
                Text(order),
                Fen(order_fen),
                Fen(cost_fen),
            ]
        },
    )
    .await
}

/// Time, a position within it, kind, amount, user, store, our id, order id, and the cashier's id.
type Line = (i64, String, String, i64, String, String, String, String, String);

/// Pages through postings by time and number; the added digits make numbers sort as text.
macro_rules! postings {
    ($within:literal, $kind:literal, $columns:literal, $joins:literal, $filter:literal) => {
        concat!(
            "SELECT o.at_ms, CONCAT(o.number + 1000000000000, ",
            $within,
            ") AS spot, '",
            $kind,
            "', ",
            $columns,
            " FROM postings o ",
            $joins,
            " WHERE ",
            $filter,
            " AND o.at_ms >= ? AND o.at_ms < ? ",
            "AND (o.at_ms > ? OR CONCAT(o.number + 1000000000000, ",
            $within,
            ") > ?) ORDER BY o.at_ms, spot"
        )
    };
}

macro_rules! redemptions {
    ($at:literal, $kind:literal, $sign:literal) => {
        concat!(
            "SELECT d.",
            $at,
            ", d.id, '",
            $kind,
            "', ",
            $sign,
            "d.discount_fen, r.user_id, d.store, r.id, d.order_id, '' ",
            "FROM redemptions d JOIN rewards r ON r.id = d.reward WHERE d.",
            $at,
            " >= ? AND d.",
            $at,
            " < ? ",
            "AND (d.",
            $at,
            " > ? OR d.id > ?) ORDER BY d.",
            $at,
            ", d.id"
        )
    };
}

/// A line's order id is the number that the cashier was given, or the merchant's own for a reward.
const STATEMENT_LINES: &[&str] = &[
    postings!(
        "''",
        "receipt",
        "p.amount_fen, p.user_id, COALESCE(s.store, ''), p.subject, p.id, p.transaction_id",
        "JOIN payments p ON p.id = o.reference LEFT JOIN seats s ON s.user_id = p.user_id AND s.payment = p.id",
        "o.kind = 'payment'"
    ),
    postings!(
        "''",
        "refund",
        "t.amount_fen, t.user_id, COALESCE(s.store, ''), t.id, t.reference, t.transaction_id",
        "JOIN transfers t ON t.id = o.reference \
         LEFT JOIN seats s ON s.user_id = t.user_id AND s.payment = t.reference",
        "o.kind = 'refunded'"
    ),
    postings!(
        "''",
        "withdrawal",
        "t.amount_fen, t.user_id, '', t.id, t.id, t.transaction_id",
        "JOIN transfers t ON t.id = o.reference",
        "o.kind = 'paid_out'"
    ),
    postings!(
        "p.id",
        "sale",
        "s.amount_fen, s.user_id, s.store, s.group_id, p.id, p.transaction_id",
        "JOIN seats s ON s.group_id = o.reference JOIN payments p ON p.id = s.payment",
        "o.kind = 'sale' AND s.status = 'paid'"
    ),
    postings!(
        "''",
        "sale",
        "-t.amount_fen, t.user_id, COALESCE(s.store, ''), t.id, p.id, p.transaction_id",
        "JOIN transfers t ON t.id = o.reference JOIN payments p ON p.id = t.reference \
         LEFT JOIN seats s ON s.user_id = p.user_id AND s.payment = p.id",
        "o.kind = 'refund' AND t.reason = 'member_refunded'"
    ),
    redemptions!("at_ms", "reward_cost", ""),
    redemptions!("reversed_at_ms", "reward_cost", "-"),
];

pub async fn statement(
    ledger: &'static Ledger,
    rows: Rows,
    span: Range<i64>,
    statement: Statement,
) -> Result<()> {
    let names = ["time", "kind", "amount_fen", "user", "store", "id", "order", "transaction"];
    let summary = |at_ms, kind: &str, amount_fen| vec![Instant(at_ms), Word(kind.into()), Fen(amount_fen)];
    rows.send([
        header(&names),
        summary(span.start, "opening_liabilities", statement.opening_liabilities_fen),
    ])
    .await?;
    for sql in STATEMENT_LINES {
        let pages = Pages::new(ledger, sql, move |last: Option<&Line>| {
            let (at_ms, position) = last.map_or((span.start, ""), |line| (line.0, &line.1));
            params![at_ms, span.end, at_ms, position]
        });
        send_pages(&rows, pages, |(at_ms, _, kind, amount_fen, user, store, id, order, transaction)| {
            vec![
                Instant(at_ms),
                Word(kind),
                Fen(amount_fen),
                Text(user),
                Text(store),
                Text(id),
                Text(order),
                Text(transaction),
            ]
        })
        .await?;
    }
    rows.send([summary(span.end, "closing_liabilities", statement.closing_liabilities_fen)]).await
}
