//! The form of exports. `reports.rs` checks their figures.

use calamine::Data;
use serde_json::json;

use super::download::{self, columns};
use crate::support::queue::{pipelined, users};
use crate::support::{Queue, Site, http, merged, on_every_database, on_sqlite, token};

on_sqlite!(text_never_becomes_a_formula_or_a_number, a_bad_request_is_refused_before_any_file);
on_every_database!(a_long_export_has_every_row_once);

const LONG_ID: &str = "4200001234202403015678901234";

async fn text_never_becomes_a_formula_or_a_number(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({})).await;
    let risky = [LONG_ID, "=1+1", "+86", "-2+3", "@SUM(A1)", "＝1+1", "1e5", "007", "3-1"];
    let plain = ["小明🙂", "a,\"b\"", "<b>&amp;"];
    queue.line_up(&[&risky[..], &plain].concat()).await;

    let tickets = json!({"what": "tickets", "campaign": "spring", "language": "zh"});
    let (csv, xlsx) = (download::csv(&node, tickets.clone()).await, download::xlsx(&node, tickets).await);
    assert_eq!(csv[0][..4], ["排队号", "用户", "昵称", "状态"]);
    assert_eq!((csv.len(), xlsx.len()), (13, 13));
    for (number, text) in (1..).zip(risky.into_iter().chain(plain)) {
        let written = if risky.contains(&text) { format!("\t{text}") } else { text.into() };
        assert_eq!(csv[number][..4], [&number.to_string(), &written, &written, "排队中"]);
        let cells = [Data::Float(number as f64), Data::String(text.into()), Data::String(text.into())];
        assert_eq!(xlsx[number][..3], cells);
    }
}

async fn a_bad_request_is_refused_before_any_file(site: Site) {
    let node = site.node().await;
    let cases = [
        (json!({"what": "tickets"}), "bad_request"),
        (json!({"what": "tickets", "campaign": "none"}), "not_found"),
        (json!({"what": "statement"}), "bad_request"),
        (json!({"what": "report", "from": "2024-03-02", "to": "2024-03-01"}), "bad_request"),
        (json!({"what": "report", "from": "2024-03-01", "to": "2024-03-01", "format": "pdf"}), "bad_request"),
    ];
    for (fields, code) in cases {
        let fields = merged(json!({"format": "csv"}), fields);
        http::post(node.address, &token::admin(), "export", fields).await.reply().refused(code);
    }
}

async fn a_long_export_has_every_row_once(site: Site) {
    const COUNT: usize = 2100;
    let node = site.node().await;
    let queue = Queue::create_with(
        &node,
        json!({"reward": {"kind": "free_order", "up_to_fen": 1}, "queue": {"quota": COUNT}}),
    )
    .await;
    let mut shoppers = users("u", COUNT);
    pipelined(&shoppers, async |user| queue.join(user).await.ok()).await;
    queue.release(COUNT - 1, "all but one").await.ok();
    queue.op("campaign.end").await.ok();

    let tickets = download::csv(&node, json!({"what": "tickets", "campaign": "spring"})).await;
    let status = |number| format!("{number}|{}", if number < COUNT { "won" } else { "missed" });
    assert_eq!(columns(&tickets, &["number", "status"]), Vec::from_iter((1..=COUNT).map(status)));
    let rewards = download::csv(&node, json!({"what": "rewards", "campaign": "spring"})).await;
    let mut everyone = columns(&rewards, &["user"]);
    everyone.extend(columns(&tickets, &["user"]).pop());
    everyone.sort();
    shoppers.sort();
    assert_eq!(everyone, shoppers);
}
