use serde_json::json;

use super::shop::{self, group_of};
use crate::support::{Site, assert_has, on_every_database, on_sqlite};

on_every_database!(a_leaver_is_refunded_and_the_lead_passes_on);
on_sqlite!(a_group_with_no_seat_left_fails, cancelling_refunds_every_payer_whatever_the_minimum);

async fn a_leaver_is_refunded_and_the_lead_passes_on(site: Site) {
    let (node, shop) = shop::start(&site, json!({"size": 4})).await;
    let (group, seats) = shop.gather(&["amy"]).await;
    let screen = node.watch("zed", &format!("group:{group}")).await;
    shop.join("bob", &group).await.ok();
    shop.pay(&shop.join("cat", &group).await.ok()).await;

    let members = json!([{"status": "held", "leader": false}, {"status": "paid", "leader": true}]);
    let after = json!({"status": "open", "filled": 1, "held": 1, "members": members});
    shop.leave("amy", &group).await.has(after.clone());
    shop.leave("amy", &group).await.has(after.clone());
    screen.shows(after).await;
    shop.is_refunded(&seats[0]).await;
    assert_eq!(shop.board().await["remaining"], 98);

    let again = shop.join("amy", &group).await.ok();
    assert_ne!(again["payment"]["id"], seats[0]["payment"]["id"]);
    screen.shows(json!({"members": [{"leader": false}, {"leader": true}, {"leader": false}]})).await;
    shop.balances(1000, 0, 1000).await;
}

async fn a_group_with_no_seat_left_fails(site: Site) {
    let (_node, shop) = shop::start(&site, json!({})).await;
    let left = group_of(&shop.open("amy").await.ok());
    shop.leave("amy", &left).await.has(json!({"status": "failed"}));
    shop.leave("amy", &left).await.has(json!({"status": "failed"}));
    shop.join("bob", &left).await.refused("expired");

    shop.edit(json!({"hold_s": 1})).await.ok();
    let lapsed = group_of(&shop.open("amy").await.ok());
    shop.reaches(&lapsed, json!({"status": "failed"})).await;
    assert_has(&shop.board().await, &json!({"remaining": 100, "open_groups": 0}));
}

async fn cancelling_refunds_every_payer_whatever_the_minimum(site: Site) {
    let (_node, shop) = shop::start(&site, json!({"size": 4, "min_size": 2})).await;
    let (group, _) = shop.gather(&["amy", "bob"]).await;
    let unpaid = shop.join("cat", &group).await.ok();
    shop.refund("amy", &group).await.refused("conflict");
    shop.cancel(&group).await.has(json!({"status": "failed"}));
    shop.cancel(&group).await.has(json!({"status": "failed"}));
    shop.payment_reaches(&unpaid, json!({"status": "closed"})).await;
    shop.balances(0, 0, 2000).await;
    assert_eq!(shop.board().await["remaining"], 100);
    shop.open("amy").await.ok();
}
