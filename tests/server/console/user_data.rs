use serde_json::{Value, json};

use super::ledger_text;
use crate::groups::shop as groups;
use crate::money::shop::{Packet, Shop, packet};
use crate::support::{Queue, Site, assert_has, merged, on_every_database};

on_every_database!(erasing_leaves_the_books_and_other_users_whole);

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
