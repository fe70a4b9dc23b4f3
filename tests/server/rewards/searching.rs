use serde_json::{Value, json};

use super::counter::{Counter, free_order};
use crate::groups::shop::{SANDBOX, Shop};
use crate::support::{Site, merged, on_every_database};

on_every_database!(each_filter_of_a_search_finds_its_rewards_in_order);

async fn each_filter_of_a_search_finds_its_rewards_in_order(site: Site) {
    let (counter, till) =
        tokio::join!(Counter::start(&site, json!({"reward": free_order()})), site.node_with(SANDBOX));
    let lapsing = counter.grant("lapsed", merged(free_order(), json!({"valid_s": 1}))).await;
    counter.win("winner").await;
    counter.grant("percent", json!({"kind": "percent_off", "percent": 10})).await;
    counter.redeem(&counter.win("used").await, "k", json!({})).await.ok();
    counter.grant("points", json!({"kind": "points", "points": 5})).await;
    let void = counter.grant("void", json!({"kind": "amount_off", "amount_fen": 500})).await;
    counter.backend.call("reward.void", json!({"reward": void["reward"]})).await.ok();
    Shop::create(&till, json!({"group": {"size": 2}})).await.gather(&["amy", "bob"]).await;
    counter.backend.has_rewards("bob", json!([{"kind": "pickup"}])).await;
    counter
        .backend
        .awaits("reward.find", json!({"code": lapsing["code"]}), json!({"status": "expired"}))
        .await;

    let admin = counter.node.admin().await;
    let finds = async |filter: Value, users: &str| {
        let found = admin.list("reward.search", filter.clone(), "user").await;
        assert_eq!(found, json!(Vec::from_iter(users.split_whitespace())), "{filter}");
    };
    // The second round comes after a search has stored the expiry.
    for _ in 0..2 {
        finds(json!({}), "bob amy void points used percent winner lapsed").await;
        finds(json!({"kind": "free_order"}), "used winner lapsed").await;
        finds(json!({"kind": "amount_off"}), "void").await;
        finds(json!({"kind": "percent_off"}), "percent").await;
        finds(json!({"kind": "points"}), "points").await;
        finds(json!({"kind": "pickup"}), "bob amy").await;
        finds(json!({"status": "expired"}), "lapsed").await;
        finds(json!({"status": "available"}), "bob amy percent winner").await;
        finds(json!({"status": "redeemed"}), "points used").await;
        finds(json!({"status": "void", "kind": "free_order"}), "").await;
        finds(json!({"campaign": "spring"}), "used winner").await;
        finds(json!({"campaign": "spring", "status": "available", "kind": "free_order"}), "winner").await;
    }
    counter.redeem(&lapsing, "late", json!({})).await.refused("expired");
    counter
        .backend
        .call("reward.void", json!({"reward": lapsing["reward"]}))
        .await
        .has(json!({"status": "void"}));
}
