use futures_util::future::join_all;
use serde_json::json;

use super::counter::Counter;
use crate::support::{Backend, Site, assert_has, on_every_database};

on_every_database!(points_are_spent_once_and_never_go_negative);

async fn points_are_spent_once_and_never_go_negative(site: Site) {
    let changes = json!({"reward": {"kind": "points", "points": 100}});
    let (counter, other) = tokio::join!(Counter::start(&site, changes), site.node());
    let backends = [&counter.backend, &Backend::of(&other).await];
    let spend = async |node: usize, key: &str, points: i64| {
        backends[node % 2].call_as("amy", "points.spend", json!({"key": key, "points": points})).await
    };
    spend(0, "early", 1).await.refused("insufficient_funds");
    let reward = counter.win("amy").await;
    assert_has(&reward, &json!({"kind": "points", "points": 100, "status": "redeemed"}));
    counter.redeem(&reward, "k", json!({})).await.refused("already_redeemed");
    spend(0, "negative", -5).await.refused("bad_request");

    for reply in join_all((0..6).map(|node| spend(node, "first", 10))).await {
        reply.has(json!({"points": 90}));
    }
    spend(1, "first", 11).await.refused("conflict");
    let replies = join_all((0..12).map(async |node| spend(node, &node.to_string(), 40).await)).await;
    let codes: Vec<_> = replies.iter().filter_map(|reply| reply.code()).collect();
    assert_eq!(codes, ["insufficient_funds"; 10]);
    spend(1, "first", 10).await.has(json!({"points": 90}));

    let amy = other.shopper("amy").await;
    amy.call("points.get", json!({})).await.has(json!({"points": 10}));
    assert_eq!(amy.list("points.statement", json!({}), "points").await, json!([-40, -40, -10, 100]));
    backends[0].call("audit", json!({})).await.has(json!({"balanced": true, "totals": {"wallets_fen": 0}}));
}
