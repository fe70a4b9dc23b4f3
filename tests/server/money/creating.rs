//! Creating a packet: keys, bounds and the daily cap.

use futures_util::future::join_all;
use serde_json::json;

use super::shop::{Packet, Shop};
use crate::support::{Site, on_every_database, on_sqlite};

on_every_database!(racing_creations_respect_keys_and_the_daily_cap);
on_sqlite!(the_default_bounds_hold, the_bounds_can_be_set, a_closed_unpaid_packet_leaves_the_daily_cap);

async fn racing_creations_respect_keys_and_the_daily_cap(site: Site) {
    let cap = ["--packet-daily-fen", "1200"];
    let ((_a, a), (_b, b)) = tokio::join!(Shop::sandbox(&site, &cap), Shop::sandbox(&site, &cap));
    let racers = || [&a, &b].into_iter().cycle().take(10);

    let repeats = join_all(racers().map(|shop| shop.create(json!({"key": "first"})))).await;
    repeats.iter().for_each(|repeat| assert_eq!(repeat.ok(), repeats[0].ok()));
    b.create(json!({"key": "first", "count": 2})).await.refused("conflict");

    let others = join_all(racers().map(|shop| shop.create(json!({})))).await;
    let refused: Vec<_> = others.iter().filter_map(|reply| reply.code()).collect();
    assert_eq!(refused, ["limit_reached"; 7]);

    let first = Packet::created(&repeats[0]);
    assert_eq!(a.unpaid(json!({"key": "first"})).await.id, first.id, "a repeat needs no room under the cap");
    assert_ne!(a.unpaid(json!({"key": "first", "as": {"user": "Lee"}})).await.id, first.id);
}

async fn the_default_bounds_hold(site: Site) {
    let (_node, shop) = Shop::sandbox(&site, &[]).await;
    for beyond in [
        json!({"count": 0}),
        json!({"count": -1}),
        json!({"count": 10_001, "total_fen": 10_001}),
        json!({"count": i64::MAX, "total_fen": i64::MAX}),
        json!({"total_fen": 2}),
        json!({"total_fen": -300}),
        json!({"total_fen": 300.5}),
        json!({"total_fen": 60_001}),
        json!({"total_fen": i64::MAX}),
        json!({"expires_in_s": 4}),
        json!({"expires_in_s": 7 * 86_400 + 1}),
        json!({"split": "random"}),
        json!({"greeting": "福".repeat(5000)}),
        json!({"chat": "c".repeat(5000)}),
        json!({"paid": true}),
    ] {
        let reply = shop.create(beyond.clone()).await;
        assert_eq!(reply.code(), Some("bad_request"), "{beyond}");
    }
    shop.unpaid(json!({"total_fen": 60_000, "expires_in_s": 7 * 86_400})).await;
    let largest = shop.open(json!({"count": 10_000, "total_fen": 4_940_000, "split": "lucky"})).await;
    shop.create(json!({"count": 1, "total_fen": 1})).await.refused("limit_reached");
    shop.grab("amy", &largest).await.ok();
    shop.balanced_totals().await;
}

async fn the_bounds_can_be_set(site: Site) {
    let flags = ["--packet-max-shares", "4", "--packet-min-share-fen", "30", "--packet-max-share-fen", "50"];
    let (_node, shop) = Shop::sandbox(&site, &flags).await;
    for (total_fen, count) in [(200, 5), (119, 4), (201, 4)] {
        shop.create(json!({"total_fen": total_fen, "count": count})).await.refused("bad_request");
    }
    for share_fen in [30, 50] {
        let packet = shop.open(json!({"total_fen": 4 * share_fen, "count": 4, "split": "lucky"})).await;
        for user in ["amy", "bob", "cat", "dan"] {
            shop.grab(user, &packet).await.has(json!({"amount_fen": share_fen}));
        }
    }
}

async fn a_closed_unpaid_packet_leaves_the_daily_cap(site: Site) {
    let (_node, shop) =
        Shop::sandbox(&site, &["--packet-daily-fen", "300", "--payment-timeout-s", "1"]).await;
    let abandoned = shop.unpaid(json!({})).await;
    shop.shows(&abandoned, json!({"status": "expired"})).await;
    shop.unpaid(json!({})).await;
}
