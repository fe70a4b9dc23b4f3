use serde_json::json;

use super::shop::{self, Shop, group_of};
use crate::support::{Site, assert_has, on_every_database, on_sqlite};

on_every_database!(the_last_payment_forms_the_group_once, refunds_after_forming_never_reopen_the_group);
on_sqlite!(
    free_seats_are_taken_at_once_and_earn_the_reward,
    a_leader_who_pays_nothing_still_gets_a_pickup_code,
    the_size_can_count_units,
);

async fn the_last_payment_forms_the_group_once(site: Site) {
    let (node, shop) = shop::start(&site, json!({"list_price_fen": 1500, "leader_price_fen": 800})).await;
    let amy = node.shopper("amy").await;
    let seat = amy.call("group.open", json!({"campaign": "fruit", "key": "k"})).await.ok();
    assert_has(&seat, &json!({"status": "held", "amount_fen": 800, "payment": {"amount_fen": 800}}));
    let group = group_of(&seat);
    let (screen, me) = (node.watch("zed", &format!("group:{group}")).await, amy.watch_me(0).await);
    screen.shows(json!({"campaign": "fruit", "status": "open", "size": 3, "filled": 0, "held": 1})).await;

    amy.call("sandbox.pay", json!({"payment": seat["payment"]["id"]})).await.ok();
    screen.shows(json!({"filled": 1, "held": 0, "members": [{"status": "paid", "leader": true}]})).await;
    let (bob, cat) = (shop.join("bob", &group).await.ok(), shop.join("cat", &group).await.ok());
    shop.pay(&bob).await;
    let members = json!([{"status": "paid"}, {"status": "paid", "leader": false}, {"status": "held"}]);
    screen.shows(json!({"status": "open", "filled": 2, "held": 1, "members": members})).await;
    shop.balances(1800, 0, 0).await;
    assert!(shop.rewards("amy").await.is_empty());

    tokio::join!(shop.pay(&cat), shop.pay(&cat));
    screen.shows(json!({"status": "formed", "filled": 3, "held": 0})).await;
    shop.pay(&cat).await;
    let formed = json!({"type": "group_formed", "group": group, "campaign": "fruit", "amount_fen": 800});
    me.hears(json!([formed, {"type": "reward", "kind": "pickup"}])).await;
    for user in ["amy", "bob", "cat"] {
        shop.has_rewards(user, json!([{"kind": "pickup", "source": "group", "status": "available"}])).await;
    }
    shop.has_events("group_ended", json!([{"group": group, "status": "formed"}])).await;
    shop.balances(0, 2800, 0).await;
    assert_eq!(shop.board().await["remaining"], 97);
    shop.join("dan", &group).await.refused("full");
    shop.join("bob", &group).await.has(json!({"group": group, "status": "paid"}));
}

async fn refunds_after_forming_never_reopen_the_group(site: Site) {
    let (_node, shop) = shop::start(&site, json!({})).await;
    let (group, seats) = shop.gather(&["amy", "bob", "cat"]).await;
    let redeem = async |user| {
        let code = shop.rewards(user).await[0]["code"].take();
        shop.call("reward.redeem", json!({"code": code, "key": user})).await
    };
    shop.leave("bob", &group).await.refused("conflict");
    shop.cancel(&group).await.refused("conflict");
    shop.refund("zed", &group).await.refused("not_found");

    for (user, seat) in [("bob", &seats[1]), ("amy", &seats[0]), ("bob", &seats[1])] {
        shop.refund(user, &group).await.ok();
        shop.is_refunded(seat).await;
        shop.has_rewards(user, json!([{"status": "void"}])).await;
        redeem(user).await.refused("expired");
        assert_eq!(shop.state(&group).await["status"], "formed");
        shop.join("dan", &group).await.refused("full");
    }
    redeem("cat").await.has(json!({"status": "redeemed"}));
    shop.refund("cat", &group).await.refused("already_redeemed");
    assert_eq!(shop.board().await["remaining"], 97);
    shop.balances(0, 1000, 2000).await;
}

async fn free_seats_are_taken_at_once_and_earn_the_reward(site: Site) {
    let node = site.node().await;
    let reward = json!({"kind": "amount_off", "amount_fen": 500});
    let shop = Shop::create(&node, json!({"group": {"price_fen": 0, "size": 2}, "reward": reward})).await;
    let seat = shop.open("amy").await.ok();
    assert_has(&seat, &json!({"status": "paid", "amount_fen": 0}));
    assert!(seat["payment"].is_null() && shop.rewards("amy").await.is_empty());

    shop.join("bob", &group_of(&seat)).await.has(json!({"status": "paid"}));
    assert_eq!(shop.state(&group_of(&seat)).await["status"], "formed");
    for user in ["amy", "bob"] {
        shop.has_rewards(user, json!([{"kind": "amount_off", "amount_fen": 500, "source": "group"}])).await;
    }
    shop.refund("bob", &group_of(&seat)).await.ok();
    shop.has_rewards("bob", json!([{"status": "void"}])).await;
    shop.balances(0, 0, 0).await;
}

async fn a_leader_who_pays_nothing_still_gets_a_pickup_code(site: Site) {
    let (_node, shop) = shop::start(&site, json!({"size": 2, "leader_price_fen": 0})).await;
    let seat = shop.open("amy").await.ok();
    assert_has(&seat, &json!({"status": "paid", "amount_fen": 0}));
    shop.pay(&shop.join("bob", &group_of(&seat)).await.ok()).await;
    shop.has_rewards("amy", json!([{"kind": "pickup"}])).await;
    shop.balances(0, 1000, 0).await;
}

async fn the_size_can_count_units(site: Site) {
    let (_node, shop) = shop::start(&site, json!({"size": 5, "counts": "units", "max_per_user": 9})).await;
    let amy = shop.open_with("amy", json!({"units": 3})).await.ok();
    let group = group_of(&amy);
    shop.pay(&amy).await;
    shop.join_with("bob", &group, json!({"units": 3})).await.refused("full");
    let bob = shop.join_with("bob", &group, json!({"units": 2})).await.ok();
    let members = json!([{"units": 3}, {"units": 2}]);
    assert_has(&shop.state(&group).await, &json!({"filled": 3, "held": 2, "members": members}));
    shop.pay(&bob).await;
    shop.reaches(&group, json!({"status": "formed", "filled": 5})).await;
    shop.balances(0, 5000, 0).await;
}
