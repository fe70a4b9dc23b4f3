use serde_json::json;

use super::shop::{self, Shop, group_of};
use crate::support::clock::assert_reached;
use crate::support::{Site, assert_has, on_every_database, on_sqlite};

on_every_database!(a_payment_for_a_seat_that_lapsed_and_was_resold_is_refunded);
on_sqlite!(
    repeats_give_the_same_seat,
    stock_and_the_cap_count_units,
    an_old_payment_does_not_pay_for_a_new_seat,
    a_price_needs_a_cashier,
    bad_seats_are_refused,
);

async fn a_payment_for_a_seat_that_lapsed_and_was_resold_is_refunded(site: Site) {
    let (node, shop) = shop::start(&site, json!({"size": 2, "stock": 2})).await;
    let (group, _) = shop.gather(&["amy"]).await;
    let screen = node.watch("amy", &format!("group:{group}")).await;
    shop.edit(json!({"hold_s": 1})).await.ok();
    let late = shop.join("bob", &group).await.ok();
    shop.reaches(&group, json!({"held": 0})).await;
    assert_reached(late["held_until_ms"].as_i64().unwrap());
    screen.shows(json!({"status": "open", "held": 0, "members": [{}]})).await;
    shop.payment_reaches(&late, json!({"status": "closed"})).await;

    shop.edit(json!({"hold_s": 300})).await.ok();
    let resold = shop.join("cat", &group).await.ok();
    shop.pay(&late).await;
    shop.is_refunded(&late).await;
    let told = json!([{"type": "refunded", "payment": late["payment"]["id"], "reason": "too_late"}]);
    node.shopper("bob").await.watch_me(0).await.hears(told).await;
    assert_has(&shop.state(&group).await, &json!({"status": "open", "filled": 1, "held": 1}));
    shop.pay(&resold).await;
    shop.balances(0, 2000, 1000).await;
}

async fn repeats_give_the_same_seat(site: Site) {
    let (_node, shop) = shop::start(&site, json!({"max_per_user": 5})).await;
    let open = async |user| shop.open_with(user, json!({"key": "k"})).await.ok();
    let (first, again) = tokio::join!(open("amy"), open("amy"));
    assert_eq!(first, again);
    shop.open_with("amy", json!({"key": "k", "units": 2})).await.refused("conflict");
    assert_ne!(open("bob").await["group"], first["group"]);

    let group = group_of(&first);
    let (seat, again) = tokio::join!(shop.join("cat", &group), shop.join("cat", &group));
    assert_eq!(seat.ok(), again.ok());
    assert_eq!(shop.join("amy", &group).await.ok(), first);
    assert_eq!(shop.board().await["remaining"], 97);

    shop.cancel(&group).await.ok();
    assert_eq!(open("amy").await["group"], group);
    assert_eq!(shop.board().await["remaining"], 99);
}

async fn stock_and_the_cap_count_units(site: Site) {
    let (_node, shop) = shop::start(&site, json!({"size": 2, "stock": 5, "max_per_user": 3})).await;
    let amy = shop.open_with("amy", json!({"units": 3})).await.ok();
    let group = group_of(&amy);
    assert_has(&amy, &json!({"amount_fen": 3000, "payment": {"amount_fen": 3000}}));
    assert_eq!(shop.state(&group).await["held"], 1);
    shop.open("amy").await.refused("limit_reached");
    shop.join_with("bob", &group, json!({"units": 4})).await.refused("limit_reached");
    shop.join_with("bob", &group, json!({"units": 3})).await.refused("sold_out");
    let bob = shop.join_with("bob", &group, json!({"units": 2})).await.ok();
    shop.join("cat", &group).await.refused("full");
    shop.open("cat").await.refused("sold_out");

    tokio::join!(shop.pay(&amy), shop.pay(&bob));
    shop.edit(json!({"stock": 10})).await.ok();
    shop.open("amy").await.refused("limit_reached");
    shop.open("bob").await.ok();
}

async fn an_old_payment_does_not_pay_for_a_new_seat(site: Site) {
    let (_node, shop) = shop::start(&site, json!({})).await;
    let (group, _) = shop.gather(&["amy"]).await;
    let old = shop.join("bob", &group).await.ok();
    shop.leave("bob", &group).await.ok();
    let new = shop.join("bob", &group).await.ok();
    shop.pay(&old).await;
    shop.is_refunded(&old).await;
    assert_has(&shop.state(&group).await, &json!({"filled": 1, "held": 1}));
    shop.pay(&new).await;
    shop.balances(2000, 0, 1000).await;
}

async fn a_price_needs_a_cashier(site: Site) {
    let node = site.node().await;
    let shop = Shop::create(&node, json!({})).await;
    shop.open("amy").await.refused("not_configured");
    assert_eq!(shop.board().await["remaining"], 100);
}

async fn bad_seats_are_refused(site: Site) {
    let (_node, shop) = shop::start_with(&site, json!({"stores": ["north"]})).await;
    let group = group_of(&shop.open("amy").await.ok());
    for (fields, code) in [
        (json!({"units": 0}), "bad_request"),
        (json!({"units": i64::MAX}), "bad_request"),
        (json!({"meta": "x".repeat(1100)}), "bad_request"),
        (json!({"price_fen": 1}), "bad_request"),
        (json!({"store": "south"}), "wrong_store"),
    ] {
        shop.open_with("bob", fields.clone()).await.refused(code);
        shop.join_with("bob", &group, fields).await.refused(code);
    }
    let near_miss = format!("{}{}", &group[..group.len() - 1], if group.ends_with('A') { 'B' } else { 'A' });
    for unknown in ["x", &near_miss] {
        shop.join("bob", unknown).await.refused("not_found");
        shop.leave("bob", unknown).await.refused("not_found");
        shop.call("sub", json!({"topic": format!("group:{unknown}")})).await.refused("not_found");
    }
    assert_eq!(shop.board().await["remaining"], 99);
}
