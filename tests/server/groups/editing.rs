use serde_json::json;

use super::shop::{self, campaign, group_of};
use crate::support::clock::{HOUR_MS, now_ms};
use crate::support::{Backend, Queue, Site, assert_has, on_sqlite, queue};

on_sqlite!(
    bad_rules_are_refused_by_name,
    an_edit_leaves_open_groups_as_they_were,
    seats_are_sold_only_while_the_campaign_is_open,
    queues_and_group_buys_do_not_mix,
);

async fn bad_rules_are_refused_by_name(site: Site) {
    let node = site.node().await;
    let backend = Backend::of(&node).await;
    let create = async |changes| backend.call("campaign.create", campaign(changes)).await;
    for (field, value) in [
        ("size", json!(1)),
        ("size", json!(1001)),
        ("min_size", json!(1)),
        ("min_size", json!(4)),
        ("stock", json!(-1)),
        ("price_fen", json!(-1)),
        ("expires_in_s", json!(0)),
        ("hold_s", json!(86_401)),
        ("max_per_user", json!(0)),
        ("counts", json!("pets")),
        ("colour", json!("red")),
    ] {
        create(json!({"group": {field: value}})).await.refused_naming("bad_request", field);
    }
    create(queue::campaign("fruit", json!({}))).await.refused("bad_request");
    create(json!({"group": null})).await.refused("bad_request");
    create(json!({"group": {"size": 1000}})).await.has(json!({"group": {"hold_s": 300, "max_per_user": 1}}));
}

async fn an_edit_leaves_open_groups_as_they_were(site: Site) {
    let (node, shop) = shop::start(&site, json!({})).await;
    let board = node.watch("zed", "board:fruit").await;
    let (group, _) = shop.gather(&["amy"]).await;
    let bob = shop.join("bob", &group).await.ok();
    for rules in [json!({"stock": 1}), json!({"counts": "units"}), json!({"checkout": "merchant"})] {
        shop.edit(rules).await.refused("conflict");
    }
    shop.edit(json!({"size": 2, "min_size": 2, "stock": 5, "price_fen": 700})).await.ok();
    board.shows(json!({"remaining": 3})).await;

    shop.pay(&bob).await;
    assert_has(&shop.state(&group).await, &json!({"status": "open", "size": 3, "filled": 2}));
    let (smaller, _) = shop.gather(&["cat", "dan"]).await;
    assert_has(&shop.state(&smaller).await, &json!({"status": "formed", "size": 2}));
    shop.op("campaign.end").await.ok();
    shop.balances(0, 1400, 2000).await;
}

async fn seats_are_sold_only_while_the_campaign_is_open(site: Site) {
    let (_node, shop) = shop::start(&site, json!({"size": 2})).await;
    let (filling, _) = shop.gather(&["amy"]).await;
    let bob = shop.join("bob", &filling).await.ok();
    let waiting = group_of(&shop.open("cat").await.ok());
    shop.op("campaign.pause").await.has(json!({"status": "paused"}));
    shop.open("dan").await.refused("not_open");
    shop.join("dan", &waiting).await.refused("not_open");
    shop.join("cat", &waiting).await.has(json!({"status": "held"}));
    shop.pay(&bob).await;
    shop.reaches(&filling, json!({"status": "formed"})).await;
    shop.op("campaign.resume").await.ok();
    shop.join("dan", &waiting).await.ok();

    let later = campaign(json!({"campaign": "later", "starts_at_ms": now_ms() + HOUR_MS}));
    shop.call("campaign.create", later).await.has(json!({"status": "scheduled"}));
    shop.open_with("amy", json!({"campaign": "later"})).await.refused("not_open");
}

async fn queues_and_group_buys_do_not_mix(site: Site) {
    let (node, shop) = shop::start(&site, json!({})).await;
    Queue::create(&node, json!({})).await;
    shop.open_with("amy", json!({"campaign": "spring"})).await.refused("not_found");
    shop.call("group.open_list", json!({"campaign": "spring"})).await.refused("not_found");
    let not_a_queue = Queue::existing(&node, "fruit").await;
    not_a_queue.join("amy").await.refused("not_found");
    not_a_queue.status("amy").await.refused("not_found");
    not_a_queue.release(1, "k").await.refused("not_found");
    not_a_queue.op("queue.list").await.refused("not_found");
    let other_kind = json!({"group": null, "queue": queue::campaign("", json!({}))["queue"]});
    not_a_queue.edit(other_kind).await.refused("conflict");
}
