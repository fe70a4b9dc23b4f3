use serde_json::json;

use super::counter::{Counter, free_order};
use crate::support::{Site, on_sqlite, token};

on_sqlite!(each_operation_is_for_its_role);

async fn each_operation_is_for_its_role(site: Site) {
    let counter = Counter::start(&site, json!({"reward": free_order()})).await;
    let reward = counter.win("amy").await;
    let (code, id) = (&reward["code"], &reward["reward"]);
    let amy = counter.node.shopper("amy").await;
    let screen = counter.node.login(&token::board(&["north"])).await;
    let for_staff = [
        ("reward.find", json!({"code": code})),
        ("reward.redeem", json!({"code": code, "key": "k", "store": "north"})),
        ("reward.reverse", json!({"reward": id, "key": "k"})),
        ("reward.flagged", json!({})),
    ];
    let for_admins = [
        ("reward.void", json!({"reward": id})),
        ("reward.list", json!({"as": "amy"})),
        ("points.spend", json!({"as": "amy", "key": "k", "points": 1})),
        ("order.report", json!({"orders": []})),
        ("order.refund", json!({"order": "o1"})),
        ("batch.preview", json!({"text": "amy"})),
        ("batch.issue", json!({"key": "k", "title": "t", "reward": free_order(), "text": "amy"})),
        ("batch.get", json!({"batch": "b"})),
        ("batch.list", json!({})),
        ("events.list", json!({})),
        ("webhook.log", json!({})),
    ];
    for (op, fields) in for_staff.iter().chain(&for_admins) {
        amy.call(op, fields.clone()).await.refused("forbidden");
        screen.call(op, fields.clone()).await.refused("forbidden");
    }
    for (op, fields) in for_admins {
        counter.clerk.call(op, fields).await.refused("forbidden");
    }
    counter.node.shopper("AMY").await.call("reward.list", json!({})).await.has(json!({"items": []}));
}
