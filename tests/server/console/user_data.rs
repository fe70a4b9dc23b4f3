use serde_json::{Value, json};

use super::ledger_text;
use crate::groups::shop as groups;
use crate::money::shop::{Packet, Shop, packet};
use crate::support::{Queue, Site, assert_has, merged, on_every_database};

on_every_database!(
    an_export_shows_the_tickets_that_have_missed,
    erasing_leaves_the_books_and_other_users_whole,
    erasing_reaches_every_nodes_screens_and_the_merchants_events
);

const PERSONAL: [&str; 4] = ["艾米", "amy.png", "1 Home Road", "love from"];

async fn erasing_leaves_the_books_and_other_users_whole(site: Site) {
    let (node, shop) = Shop::sandbox(&site, &[]).await;
    let backend = &shop.backend;
    let amy = async |op, fields: Value| {
        let actor = json!({"user": "amy", "name": "艾米", "avatar": "https://cdn.test/amy.png"});
        backend.call(op, merged(fields, json!({"as": actor}))).await
    };
    let queue = Queue::create(&node, json!({"boost": {"places": 1}})).await;
    groups::Shop::create(&node, json!({"group": {"size": 2}})).await;
    backend.call("leader.add", json!({"user": "amy", "name": "团长"})).await.ok();
    backend
        .call("order.report", json!({"orders": [{"id": "o1", "user": "amy", "amount_fen": 900}]}))
        .await
        .ok();
    amy("campaign.track", json!({"campaign": "spring", "event": "view"})).await.ok();
    amy("queue.join", json!({"campaign": "spring"})).await.ok();
    amy("queue.boost", json!({"invite": queue.join("bob").await.invite()})).await.ok();
    let first =
        amy("group.open", json!({"campaign": "fruit", "key": "k", "meta": {"to": "1 Home Road"}})).await.ok();
    let second = backend
        .call_as("bob", "group.join", json!({"group": first["group"], "meta": "2 Far Lane"}))
        .await
        .ok();
    for seat in [first, second] {
        backend.call("sandbox.pay", json!({"payment": seat["payment"]["id"]})).await.ok();
    }
    let sent = Packet::created(&amy("packet.create", packet(json!({"greeting": "love from A"}))).await);
    shop.pay(&sent).await;
    amy("packet.grab", sent.named()).await.ok();
    amy("wallet.withdraw", json!({"key": "k", "amount_fen": 40})).await.ok();
    let totals = json!({"received_fen": 2300, "sales_fen": 2000, "held_fen": 200, "wallets_fen": 60, "paid_out_fen": 40});
    shop.settles_at(totals.clone()).await;

    let export = async |user: &str| backend.call("user.export", json!({"user": user})).await.ok();
    let held = json!({
        "balance_fen": 60, "points": 0, "tickets": [{"campaign": "spring", "number": 1}], "boosts_given": [{"ticket": 2}],
        "seats": [{"amount_fen": 1000}], "packets": [{"total_fen": 300}], "grabs": [{"amount_fen": 100}],
        "payments": [{}, {}], "transfers": [{"amount_fen": 40}], "rewards": [{"source": "group"}],
        "orders": [{"id": "o1"}], "visits": [{"act": "view"}], "leader": [{}],
    });
    let (before, bob) = (export("amy").await, export("bob").await);
    assert_has(&before, &held);
    assert!(PERSONAL.iter().all(|detail| before.to_string().contains(detail)), "{before}");
    assert!(!before.to_string().contains("Far Lane") && bob.to_string().contains("Far Lane"));

    let refunded = groups::Shop(backend.through(&node).await);
    let (left, seats) = refunded.gather(&["dan"]).await;
    refunded.reaches(&left, json!({"filled": 1})).await;
    refunded.leave("dan", &left).await.ok();
    refunded.is_refunded(&seats[0]).await;
    assert_has(
        &export("dan").await,
        &json!({"payments": [{}], "transfers": [{"kind": "refund"}], "grabs": []}),
    );
    let totals = merged(totals, json!({"received_fen": 3300, "refunded_fen": 1000}));

    let (board, _grabs) = (node.watch("cat", "board:spring").await, node.watch("cat", &sent.topic()).await);
    for _ in 0..2 {
        backend.call("user.erase", json!({"user": "amy"})).await.ok();
    }
    board.shows(json!({"next": [{"name": "b*"}, {"name": "*"}], "boosts": [{"by": "*"}]})).await;
    shop.shows(&sent, json!({"sender": {"name": ""}, "recent": [{"name": "", "avatar": ""}]})).await;
    let after = export("amy").await;
    assert_has(&after, &merged(held, json!({"leader": [{"name": ""}]})));
    assert_eq!(export("bob").await, bob);
    shop.settles_at(totals).await;

    let mut kept = after.to_string() + &queue.find("amy").await.ok().to_string();
    if site.database.url.starts_with("sqlite") {
        kept += &ledger_text(&site).await;
    }
    for detail in PERSONAL {
        assert_eq!(kept.lines().find(|line| line.contains(detail)), None);
    }
}

async fn erasing_reaches_every_nodes_screens_and_the_merchants_events(site: Site) {
    let [node, far] = site.two_nodes().await;
    let rules = json!({"size": 2, "checkout": "merchant", "max_per_user": 9});
    let shop = groups::Shop::create(&node, json!({"group": rules})).await;
    let open = async |user: &str| groups::group_of(&shop.open_with(user, json!({"meta": user})).await.ok());
    let confirm = async |user: &str, group: &str| {
        let order = json!({"id": format!("{user} {group}"), "amount_fen": 1000});
        shop.call_as(user, "group.confirm", json!({"group": group, "order": order})).await.ok();
    };
    let fail_a_group = async |user: &str| {
        let group = open(user).await;
        confirm(user, &group).await;
        shop.cancel(&group).await.ok();
    };
    let erase = async |user: &str| shop.call("user.erase", json!({"user": user})).await.ok();
    let metas_due =
        async || Value::from_iter(shop.events("refund_due").await.iter().map(|event| event["meta"].clone()));

    let formed = open("amy").await;
    shop.join("bob", &formed).await.ok();
    confirm("amy", &formed).await;
    confirm("bob", &formed).await;
    let (amys, bobs) = (open("amy").await, open("bob").await);
    shop.join("amy", &bobs).await.ok();
    fail_a_group("amy").await;
    fail_a_group("bob").await;
    let queue = Queue::create(&node, json!({"boost": {"places": 1}})).await;
    let invites = queue.line_up(&["amy", "bob"]).await;
    queue.boost("cat", &invites[0]).await.ok();
    queue.release(1, "k").await.ok();
    let (fruit, spring) = (far.watch("zed", "board:fruit").await, far.watch("zed", "board:spring").await);
    let group = far.watch("zed", &format!("group:{bobs}")).await;
    spring.shows(json!({"winners": [{"name": "a*"}]})).await;

    erase("amy").await;
    group.shows(json!({"members": [{"name": "b*"}, {"name": "*"}]})).await;
    let open_groups = json!([{"group": amys, "leader": "*"}, {"leader": "b*"}]);
    fruit.shows(json!({"groups": open_groups, "formed": [{"leader": "*"}]})).await;
    spring.shows(json!({"winners": [{"name": "*"}], "next": [{"name": "b*"}], "boosts": [{"name": "*", "by": "c*"}]})).await;
    assert_eq!(metas_due().await, json!([null, "bob"]));

    // One of bob's events was read by amy's erasure, and the other comes after it.
    fail_a_group("bob").await;
    fail_a_group("amy").await;
    erase("bob").await;
    assert_eq!(metas_due().await, json!([null, null, null, "amy"]));

    erase("cat").await;
    spring.shows(json!({"boosts": [{"by": "*"}]})).await;
}

async fn an_export_shows_the_tickets_that_have_missed(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({})).await;
    let has_tickets = async |tickets: Value| {
        node.admin().await.call("user.export", json!({"user": "amy"})).await.has(json!({"tickets": tickets}));
    };
    has_tickets(json!([])).await;
    queue.join("amy").await.ok();
    queue.op_with("queue.clear", json!({"key": "k"})).await.ok();
    queue.join("amy").await.ok();
    has_tickets(json!([{"status": "missed"}, {"status": "waiting"}])).await;
    queue.op("campaign.end").await.ok();
    has_tickets(json!([{"status": "missed"}, {"status": "missed"}])).await;
}
