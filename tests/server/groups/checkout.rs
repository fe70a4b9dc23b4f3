use serde_json::{Value, json};

use super::shop::{self, Shop, group_of};
use crate::support::cashier::{Cashier, call_back};
use crate::support::{Reply, Site, assert_has, merged, on_every_database, on_sqlite};

on_every_database!(a_merchant_confirms_seats_and_is_told_when_to_refund);
on_sqlite!(only_a_held_seat_of_a_merchants_checkout_can_be_confirmed, the_store_and_meta_reach_the_cashier);

async fn confirm(shop: &Shop, user: &str, group: &str, order: &str, amount_fen: i64) -> Reply {
    let order = json!({"id": order, "amount_fen": amount_fen});
    shop.call_as(user, "group.confirm", json!({"group": group, "order": order})).await
}

async fn a_merchant_confirms_seats_and_is_told_when_to_refund(site: Site) {
    let node = site.node().await;
    let shop = Shop::create(&node, json!({"group": {"size": 2, "checkout": "merchant"}})).await;
    let meta =
        json!({"sku": "芒果🥭", "sizes": [], "gift": {}, "id": 9_007_199_254_740_993_u64, "note": null});
    let seat = shop.open_with("amy", json!({"store": "north", "meta": meta})).await.ok();
    assert_has(&seat, &json!({"status": "held", "amount_fen": 1000}));
    assert_eq!(seat["payment"], Value::Null);
    let group = group_of(&seat);
    confirm(&shop, "amy", &group, "o1", 999).await.refused("conflict");
    confirm(&shop, "amy", &group, "o1", 1000).await.has(json!({"status": "paid"}));
    confirm(&shop, "amy", &group, "o1", 1000).await.has(json!({"status": "paid"}));
    confirm(&shop, "amy", &group, "paid twice", 1000).await.refused("conflict");
    shop.join("bob", &group).await.ok();
    confirm(&shop, "bob", &group, "o2", 1000).await.ok();
    confirm(&shop, "bob", &group, "o2", 1000).await.ok();
    shop.has_events("group_formed", json!([{"user": "amy", "store": "north"}, {"user": "bob"}])).await;
    assert_eq!(shop.events("group_formed").await[0]["meta"], meta);
    assert_eq!(shop.items("group.members", json!({"group": group})).await[0]["meta"], meta);

    shop.refund("bob", &group).await.ok();
    shop.refund("bob", &group).await.ok();
    let failing = group_of(&shop.open("cat").await.ok());
    confirm(&shop, "cat", &failing, "o3", 1000).await.ok();
    shop.cancel(&failing).await.ok();
    let due = json!([
        {"user": "bob", "group": group, "order": "o2", "amount_fen": 1000},
        {"user": "cat", "group": failing, "order": "o3", "amount_fen": 1000},
    ]);
    shop.has_events("refund_due", due).await;
    // `expired` would make a backend that lost the first reply refund this order a second time.
    confirm(&shop, "cat", &failing, "o3", 1000).await.ok();
    shop.balances(0, 0, 0).await;
}

async fn only_a_held_seat_of_a_merchants_checkout_can_be_confirmed(site: Site) {
    let (_node, shop) = shop::start(&site, json!({"checkout": "merchant"})).await;
    let group = group_of(&shop.open("amy").await.ok());
    confirm(&shop, "bob", &group, "o1", 1000).await.refused("expired");
    shop.join("bob", &group).await.ok();
    confirm(&shop, "bob", &group, "o2", 1000).await.ok();
    shop.leave("bob", &group).await.ok();
    shop.join("bob", &group).await.ok();
    confirm(&shop, "bob", &group, "o2", 1000).await.ok();
    assert_has(&shop.state(&group).await, &json!({"filled": 0, "held": 2}));
    shop.leave("bob", &group).await.ok();
    confirm(&shop, "bob", &group, "o3", 1000).await.refused("expired");
    shop.has_events("refund_due", json!([{"order": "o2"}])).await;

    shop.call("campaign.create", shop::campaign(json!({"campaign": "till"}))).await.ok();
    let group = group_of(&shop.open_with("amy", json!({"campaign": "till"})).await.ok());
    confirm(&shop, "amy", &group, "o4", 1000).await.refused("conflict");
}

async fn the_store_and_meta_reach_the_cashier(site: Site) {
    let cashier = Cashier::start().await;
    let node = cashier.node(&site, &[]).await;
    let shop = Shop::create(&node, json!({})).await;
    let extras = json!({"store": "north", "meta": {"sku": "芒果"}});
    let seat = shop.open_with("amy", extras.clone()).await.ok();
    let payment = seat["payment"]["id"].as_str().unwrap();
    assert_eq!(seat["payment"]["params"], json!({"prepay": payment}));
    let order = json!({"user": "amy", "amount_fen": 1000, "expires_at_ms": seat["held_until_ms"]});
    assert_has(&cashier.calls("payment.create")[0], &merged(extras, order));

    assert_eq!(call_back(node.address, &cashier.end(payment, "paid")).await, 200);
    shop.reaches(&group_of(&seat), json!({"filled": 1})).await;
    shop.leave("amy", &group_of(&seat)).await.ok();
    cashier.end(&cashier.accepts("refund").await, "succeeded");
    shop.balances(0, 0, 1000).await;
    assert_eq!(cashier.moved_fen("refund"), 1000);
}
