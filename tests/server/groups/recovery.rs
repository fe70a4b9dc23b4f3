use serde_json::json;

use super::shop::{self, Shop, group_of};
use crate::support::clock::{now_ms, pass};
use crate::support::queue::{pipelined, users};
use crate::support::{Backend, Site, assert_has, on_every_database, on_sqlite};

on_every_database!(
    a_wipe_keeps_seats_keys_caps_and_stock,
    more_groups_and_seats_than_fit_a_chunk_are_restored_and_resolved
);
on_sqlite!(
    a_group_that_expired_while_the_server_was_down_fails_on_start,
    an_older_snapshot_sells_no_seat_twice
);

async fn a_wipe_keeps_seats_keys_caps_and_stock(site: Site) {
    let (node, shop) = shop::start(&site, json!({"stock": 7})).await;
    let shop = Shop(shop.0.patient());
    let (formed, _) = shop.gather(&["amy", "bob", "cat"]).await;
    let dan = shop.open_with("dan", json!({"key": "k", "meta": {"sizes": []}})).await.ok();
    let group = group_of(&dan);
    shop.pay(&shop.join("eve", &group).await.ok()).await;
    let screen = node.watch("zed", &format!("group:{group}")).await;
    let board = shop.board().await;

    site.redis.flush().await;
    assert_eq!(shop.open_with("dan", json!({"key": "k", "meta": {"sizes": []}})).await.ok(), dan);
    assert_eq!((shop.board().await, &shop.state(&group).await), (board, screen.first_state()));
    shop.join("zed", &formed).await.refused("full");
    shop.join("amy", &formed).await.has(json!({"status": "paid"}));
    shop.join("amy", &group).await.refused("limit_reached");
    shop.open("eve").await.refused("limit_reached");
    shop.open("fay").await.ok();
    let last = shop.join("gus", &group).await.ok();
    shop.open("zed").await.refused("sold_out");

    site.redis.flush().await;
    tokio::join!(shop.pay(&dan), shop.pay(&last));
    screen.shows(json!({"status": "formed", "filled": 3})).await;
    shop.balances(0, 6000, 0).await;
}

async fn a_group_that_expired_while_the_server_was_down_fails_on_start(site: Site) {
    let (mut node, shop) = shop::start(&site, json!({"expires_in_s": 2})).await;
    let (group, seats) = shop.gather(&["amy"]).await;
    let expires_at_ms = shop.state(&group).await["expires_at_ms"].as_i64().unwrap();
    node.kill().await;
    site.redis.flush().await;
    pass(expires_at_ms - now_ms()).await;
    node.restart().await;

    let shop = Shop(Backend::of(&node).await);
    shop.is_refunded(&seats[0]).await;
    assert_has(&shop.board().await, &json!({"remaining": 100, "open_groups": 0}));
    shop.balances(0, 0, 1000).await;
}

async fn an_older_snapshot_sells_no_seat_twice(site: Site) {
    let (_node, shop) = shop::start(&site, json!({"size": 2})).await;
    let shop = Shop(shop.0.patient());
    let (group, _) = shop.gather(&["amy"]).await;
    site.redis.save_snapshot().await;
    shop.pay(&shop.join("bob", &group).await.ok()).await;
    site.redis.restore_snapshot().await;
    shop.join("cat", &group).await.refused("full");
    shop.leave("amy", &group).await.refused("conflict");
    shop.balances(0, 2000, 0).await;
}

async fn more_groups_and_seats_than_fit_a_chunk_are_restored_and_resolved(site: Site) {
    let rules = json!({"size": 1000, "min_size": 999, "stock": 5000, "price_fen": 0});
    let reward = json!({"kind": "points", "points": 1});
    let (_node, shop) = shop::start_with(&site, json!({"group": rules, "reward": reward})).await;
    let shop = Shop(shop.0.patient());
    let (leaders, members) = (users("Leader", 1200), users("member", 998));
    let groups = pipelined(&leaders, async |user| group_of(&shop.open(user).await.ok())).await;
    pipelined(&members, async |user| shop.join(user, &groups[300]).await.ok()).await;

    site.redis.flush().await;
    pipelined(leaders.iter().chain(&members), async |user| shop.open(user).await.refused("limit_reached"))
        .await;
    shop.op("campaign.end").await.ok();
    let ended = json!({"state": {"status": "ended", "open_groups": 0, "remaining": 5000 - 999}});
    shop.awaits("get", json!({"topic": "board:fruit"}), ended).await;
    assert_eq!((shop.events("group_failed").await.len(), shop.events("reward").await.len()), (1199, 999));
    shop.balances(0, 0, 0).await;
}
