//! The figures of `two_days.rs`, worked out from its script and the definitions in `docs/reports.md`.

use std::collections::BTreeMap;

use calamine::Data;
use serde_json::{Value, json};

use super::download::{self, columns};
use super::two_days::{DAYS, MIDNIGHT_MS, TwoDays};
use crate::money::shop::text;
use crate::support::clock::HOUR_MS;
use crate::support::{Site, assert_has, merged, on_every_database, on_sqlite};

on_every_database!(figures_are_those_of_the_script);
on_sqlite!(periods_and_zones_are_checked);

const COUNTS: &str = "views visitors shares sharers joins boosts newcomers wins rewards redeemed reward_cost_fen \
                      groups_opened groups_formed groups_failed packets packets_fen grabs grabbed_fen";

/// A day, a campaign, a store, and its figures.
type Fact = (usize, &'static str, &'static str, &'static [(&'static str, i64)]);

const FACTS: &[Fact] = &[
    (0, "tea", "north", &[("views", 4), ("visitors", 3), ("shares", 2), ("sharers", 1), ("joins", 2)]),
    (0, "tea", "north", &[("boosts", 3), ("newcomers", 1), ("wins", 2), ("rewards", 2)]),
    (0, "tea", "north", &[("redeemed", 1), ("reward_cost_fen", 2500)]),
    (0, "cake", "", &[("joins", 1)]),
    (0, "fruit", "north", &[("joins", 1), ("rewards", 1)]),
    (0, "fruit", "", &[("groups_opened", 1), ("groups_formed", 1)]),
    (0, "fruit", "south", &[("joins", 1), ("rewards", 1)]),
    (0, "", "", &[("packets", 1), ("packets_fen", 600), ("grabs", 1), ("grabbed_fen", 200)]),
    (1, "tea", "north", &[("views", 2), ("visitors", 1), ("shares", 1), ("sharers", 1), ("joins", 1)]),
    (1, "tea", "north", &[("boosts", 2), ("newcomers", 1), ("redeemed", 1), ("reward_cost_fen", 3000)]),
    (1, "tea", "north", &[("redeemed", -1), ("reward_cost_fen", -2500)]),
    (1, "cake", "", &[("wins", 1), ("rewards", 1)]),
    (1, "cake", "south", &[("redeemed", 1), ("reward_cost_fen", 700)]),
    (1, "fruit", "south", &[("joins", 1)]),
    (1, "fruit", "", &[("groups_opened", 1), ("groups_failed", 1)]),
    (1, "", "", &[("grabs", 1), ("grabbed_fen", 200)]),
];

fn figures(facts: &[&Fact]) -> Value {
    let sum = |name: &str| -> i64 {
        facts
            .iter()
            .flat_map(|fact| fact.3)
            .filter(|(figure, _)| *figure == name)
            .map(|(_, value)| value)
            .sum()
    };
    let ratio = |over, under: i64| (under != 0).then(|| sum(over) as f64 / under as f64);
    let ratios = json!({
        "share_rate": ratio("sharers", sum("joins")),
        "boosts_per_share": ratio("boosts", sum("shares")),
        "redemption_rate": ratio("redeemed", sum("rewards")),
        "group_success_rate": ratio("groups_formed", sum("groups_formed") + sum("groups_failed")),
    });
    merged(COUNTS.split_whitespace().map(|name| (name, sum(name))).collect(), ratios)
}

fn expected_report(query: &Value) -> Value {
    let admits = |field: &str, value: &str| query[field].is_null() || query[field] == value;
    let facts = Vec::from_iter(FACTS.iter().filter(|(day, campaign, store, _)| {
        (query["from"] == DAYS[*day] || query["to"] == DAYS[*day])
            && admits("campaign", campaign)
            && admits("store", store)
    }));
    let mut rows = BTreeMap::<&str, Vec<&Fact>>::new();
    for fact @ &&(day, campaign, store, _) in &facts {
        let key = match query["by"].as_str().unwrap() {
            "campaign" => campaign,
            "store" => store,
            "day" => DAYS[day],
            _ => ["2024-03-01 23:00", "2024-03-02 00:00"][day],
        };
        rows.entry(key).or_default().push(fact);
    }
    let rows: Value = rows.iter().map(|(key, facts)| merged(figures(facts), json!({"key": key}))).collect();
    json!({"totals": figures(&facts), "rows": rows})
}

fn period(from: usize, to: usize, fields: Value) -> Value {
    merged(json!({"from": DAYS[from], "to": DAYS[to]}), fields)
}

async fn figures_are_those_of_the_script(site: Site) {
    let days = TwoDays::play(&site).await;
    check_report(&days).await;
    check_sales(&days).await;
    check_statement(&days).await;
    check_exports(&days).await;
    check_lists(&days).await;
}

async fn check_report(days: &TwoDays) {
    for by in ["campaign", "store", "day", "hour"] {
        for narrowing in [json!({}), json!({"campaign": "cake"}), json!({"store": "south"})] {
            for (from, to) in [(0, 1), (0, 0), (1, 1)] {
                let query = period(from, to, merged(json!({"by": by}), narrowing.clone()));
                assert_has(&days.call("report.get", query.clone()).await, &expected_report(&query));
            }
        }
    }
    let north = days.call("report.get", period(0, 1, json!({"by": "store", "store": "north"}))).await;
    assert_has(&north, &json!({"rows": [{"title": "北站店"}]}));
    let after = days.call("report.get", json!({"from": "2024-03-03", "to": "2024-03-03", "by": "day"})).await;
    assert_eq!(after, json!({"totals": figures(&[]), "rows": []}));
}

async fn check_sales(days: &TwoDays) {
    const DAY_MS: i64 = 24 * HOUR_MS;
    let orders = [
        ("amy", "north", 1000, -1),
        ("amy", "south", 200, 0),
        ("cat", "south", 30, DAY_MS - 1),
        ("amy", "north", 7, DAY_MS),
        ("eve", "north", 7, 0),
        ("bob", "north", 7, 0),
        ("amy", "north", 800, -DAY_MS - 1),
        ("dan", "north", 20, -3 * DAY_MS),
        ("dan", "north", 410, -3 * DAY_MS - 1),
    ];
    let order = |(id, (user, store, amount_fen, offset_ms)): (i32, (&str, &str, i64, i64))| json!({"id": format!("o{id}"), "user": user, "store": store, "amount_fen": amount_fen, "at_ms": MIDNIGHT_MS + offset_ms});
    days.call("order.report", json!({"orders": Value::from_iter((0..).zip(orders).map(order))})).await;
    days.call("order.refund", json!({"order": "o5"})).await;

    let row = |key: &str, sales_fen: i64, baseline_fen: i64| json!({"key": key, "sales_fen": sales_fen, "baseline_fen": baseline_fen});
    for (by, rows) in [
        ("campaign", vec![row("cake", 1200, 800), row("fruit", 1230, 800), row("tea", 1200, 820)]),
        ("store", vec![row("north", 1000, 820), row("south", 230, 0)]),
        ("day", vec![row(DAYS[0], 1000, 20), row(DAYS[1], 230, 800)]),
    ] {
        let expected =
            json!({"totals": {"sales_fen": 1230, "baseline_fen": 820, "uplift": 0.5}, "rows": rows});
        assert_has(&days.call("report.sales", period(0, 1, json!({"by": by}))).await, &expected);
    }
    for (query, totals) in [
        (period(1, 1, json!({})), json!({"sales_fen": 30, "baseline_fen": 0, "uplift": null})),
        (
            period(0, 1, json!({"campaign": "tea", "store": "south"})),
            json!({"sales_fen": 200, "baseline_fen": 0}),
        ),
        (period(0, 1, json!({"baseline_from": "2024-02-26"})), json!({"baseline_fen": 410, "uplift": 2.0})),
    ] {
        assert_has(&days.call("report.sales", query).await["totals"], &totals);
    }
}

async fn check_statement(days: &TwoDays) {
    let cost = |store: &str, count: i64, cost_fen: i64| json!({"store": store, "count": count, "cost_fen": cost_fen});
    for (from, to, [opening, receipts, refunds, withdrawals, sales, closing], costs) in [
        (0, 0, [0, 2600, 0, 0, 2000, 600], vec![cost("north", 1, 2500)]),
        (1, 1, [600, 1000, 2000, 150, -1000, 450], vec![cost("north", 0, 500), cost("south", 1, 700)]),
        (0, 1, [0, 3600, 2000, 150, 1000, 450], vec![cost("north", 1, 3000), cost("south", 1, 700)]),
    ] {
        let expected = json!({
            "opening_liabilities_fen": opening, "receipts_fen": receipts, "refunds_fen": refunds,
            "withdrawals_fen": withdrawals, "sales_fen": sales, "closing_liabilities_fen": closing,
            "reward_cost": costs,
        });
        assert_eq!(days.call("statement.get", period(from, to, json!({}))).await, expected);
    }
}

async fn check_exports(days: &TwoDays) {
    #[rustfmt::skip]
    let statements = [
        vec![
            "opening liabilities|0.00||", "receipt|10.00|amy|north", "receipt|10.00|bob|south", "receipt|6.00|lee|",
            "sale|10.00|amy|north", "sale|10.00|bob|south", "reward cost|25.00|amy|north", "closing liabilities|6.00||",
        ],
        vec![
            "opening liabilities|6.00||", "receipt|10.00|cat|south", "refund|10.00|cat|south", "refund|10.00|bob|south",
            "withdrawal|1.50|amy|", "sale|-10.00|bob|south", "reward cost|30.00|bob|north", "reward cost|7.00|amy|south",
            "reward cost|-25.00|amy|north", "closing liabilities|4.50||",
        ],
    ];
    for (day, mut expected) in statements.into_iter().enumerate() {
        let rows = download::csv(&days.node, period(day, day, json!({"what": "statement"}))).await;
        let mut lines = columns(&rows, &["kind", "amount (yuan)", "user", "store"]);
        lines.sort();
        expected.sort();
        assert_eq!(lines, expected);
        for line in &rows[2..rows.len() - 1] {
            assert!(line[0].starts_with(DAYS[day]) && !line[5].is_empty() && !line[6].is_empty(), "{line:?}");
        }
    }

    let report = period(0, 1, json!({"what": "report", "by": "day"}));
    let rows = download::csv(&days.node, report.clone()).await;
    let expected = ["2024-03-01|5|25.00|1.5", "2024-03-02|2|12.00|2", "total|7|37.00|1.6666666666666667"];
    assert_eq!(columns(&rows, &["key", "joins", "reward cost (yuan)", "boosts per share"]), expected);
    let cost = rows[0].iter().position(|heading| heading == "reward cost (yuan)").unwrap();
    assert_eq!(download::xlsx(&days.node, report).await[3][cost], Data::Float(37.0));

    let rows = download::csv(&days.node, json!({"what": "rewards", "campaign": "tea"})).await;
    let mut rewards =
        columns(&rows, &["user", "status", "store", "order", "order (yuan)", "reward cost (yuan)"]);
    rewards.sort();
    assert_eq!(rewards, ["amy|available|||0.00|0.00", "bob|redeemed|north|bob-tea|40.00|30.00"]);
    let code = text(&days.shop.backend.rewards("bob").await.pop().unwrap()["code"]);
    assert!(!rows.concat().concat().replace('-', "").contains(&code.replace('-', "")));
}

async fn check_lists(days: &TwoDays) {
    let admin = days.node.admin().await;
    for (op, fields, field, expected) in [
        ("payment.list", json!({}), "user", "amy bob cat lee"),
        ("payment.list", json!({"status": "pending"}), "user", ""),
        ("transfer.list", json!({"kind": "refund", "status": "succeeded"}), "user", "bob cat"),
        ("transfer.list", json!({"kind": "withdrawal"}), "user", "amy"),
        ("transfer.list", json!({"kind": "withdrawal", "status": "failed"}), "user", ""),
        ("packet.list", json!({}), "status", "open"),
        ("reward.search", json!({}), "campaign", "cake fruit fruit tea tea"),
        ("reward.search", json!({"kind": "free_order"}), "user", "amy bob"),
        ("reward.search", json!({"campaign": "tea", "status": "redeemed"}), "user", "bob"),
    ] {
        let mut values =
            Vec::from_iter(admin.list(op, fields, field).await.as_array().unwrap().iter().map(text));
        values.sort();
        assert_eq!(values.join(" "), expected, "{op}");
    }
}

async fn periods_and_zones_are_checked(site: Site) {
    let node = site.node_with(&["--time-zone", "+05:45"]).await;
    let admin = node.admin().await;
    admin.call("server.get", json!({})).await.has(json!({"time_zone": "+05:45", "cashier": null}));
    for op in ["report.get", "report.sales", "statement.get"] {
        admin.call(op, json!({"from": "2024-01-01", "to": "2025-02-03"})).await.ok();
        for (from, to) in [
            ("2024-01-01", "2025-02-04"),
            ("2024-03-02", "2024-03-01"),
            ("2023-02-29", "2023-03-01"),
            ("9999-12-31", "9999-12-31"),
        ] {
            admin.call(op, json!({"from": from, "to": to})).await.refused("bad_request");
        }
    }
    for zone in ["Asia/Nowhere", "+05:50"] {
        crate::support::process::run(site.serve().args(["--time-zone", zone])).await.failure("--time-zone");
    }
}
