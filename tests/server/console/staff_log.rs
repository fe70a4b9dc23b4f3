use serde_json::{Value, json};

use super::download;
use crate::money::shop::text;
use crate::support::{Backend, Queue, Site, assert_has, on_every_database, token};

on_every_database!(changes_and_exports_are_logged_with_who_and_why);

async fn changes_and_exports_are_logged_with_who_and_why(site: Site) {
    let node = site.node().await;
    let queue = Queue::create_with(&node, json!({"stores": ["north"]})).await;
    let (clerk, backend) = (node.login(&token::staff(&["north"])).await, Backend::of(&node).await);
    queue.line_up(&["amy", "bob"]).await;
    node.shopper("cat").await.call("queue.join", json!({"campaign": "spring"})).await.ok();

    let ticket =
        |number: u32, reason: &str| json!({"campaign": "spring", "number": number, "reason": reason});
    clerk.call("queue.find", ticket(1, "only looking")).await.ok();
    clerk.call("queue.disqualify", ticket(1, "刷单")).await.ok();
    clerk.call("queue.disqualify", ticket(9, "a slip")).await.refused("not_found");
    clerk.call("queue.disqualify", ticket(2, &"x".repeat(257))).await.refused_naming("bad_request", "reason");
    clerk.call("reward.redeem", json!({"code": "ABCD-EFGH-JKMN", "key": "k"})).await.refused("not_found");
    download::csv(&node, json!({"what": "tickets", "campaign": "spring", "reason": "month-end"})).await;
    queue.has_order(&["bob", "cat"]).await;

    let lines = backend.items("log.list", json!({})).await;
    let expected = json!([
        {"user": "root", "role": "admin", "op": "export", "reason": "month-end"},
        {"user": "clerk", "role": "staff", "op": "reward.redeem", "refusal": "not_found"},
        {"user": "clerk", "op": "queue.disqualify", "reason": "a slip", "refusal": "not_found"},
        {"user": "clerk", "op": "queue.disqualify", "reason": "刷单"},
        {"user": "root", "op": "campaign.create", "reason": ""},
    ]);
    assert_has(&lines.clone().into(), &expected);
    assert!(lines[3]["refusal"].is_null() && !text(&lines[1]["fields"]).contains("ABCD"), "{lines:?}");
    let fields: Value = serde_json::from_str(&text(&lines[3]["fields"])).unwrap();
    assert_eq!(fields, json!({"campaign": "spring", "number": 1}));
    let reasons = node.admin().await.list("log.list", json!({"user": "clerk"}), "reason").await;
    assert_eq!(reasons, json!(["", "a slip", "刷单"]));
}
