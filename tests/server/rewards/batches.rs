use std::collections::HashSet;

use serde_json::{Value, json};

use super::counter::free_order;
use crate::support::queue::users;
use crate::support::{Backend, Node, Reply, Site, http, merged, on_every_database, on_sqlite, token};

on_every_database!(a_batch_sent_twice_is_issued_once);
on_sqlite!(a_mangled_id_stops_the_whole_batch, a_batch_is_finished_after_a_crash);

async fn issue(node: &Node, changes: Value) -> Reply {
    let fields = merged(json!({"key": "k", "title": "新年券", "reward": free_order()}), changes);
    http::post(node.address, &token::admin(), "batch.issue", fields).await.reply()
}

async fn is_issued_once_each(backend: &Backend, batch: &Value, count: usize) {
    let done = json!({"status": "done", "count": count, "issued": count});
    backend.awaits("batch.get", json!({"batch": batch["batch"]}), done).await;
    let events = backend.events("reward").await;
    let distinct: HashSet<_> = events.iter().map(|event| &event["user"]).collect();
    assert_eq!((events.len(), distinct.len()), (count, count));
}

async fn a_batch_sent_twice_is_issued_once(site: Site) {
    let [first, second] = site.two_nodes().await;
    let backend = Backend::of(&first).await;
    let list = json!({"text": users("u", 2500).join("\n") + "\nu7\nU7\n小明🎉"});
    let (batch, again) = tokio::join!(issue(&first, list.clone()), issue(&second, list.clone()));
    again.has(json!({"batch": batch.ok()["batch"], "count": 2502}));
    is_issued_once_each(&backend, &batch.ok(), 2502).await;
    backend.has_rewards("小明🎉", json!([{"source": "batch", "title": "新年券", "up_to_fen": 3000}])).await;

    issue(&second, list.clone()).await.has(json!({"batch": batch.ok()["batch"], "status": "done"}));
    issue(&first, json!({"text": "amy"})).await.refused("conflict");
    issue(&first, merged(list, json!({"reward": {"up_to_fen": 1}}))).await.refused("conflict");
    let points =
        json!({"key": "p", "title": "t", "text": "amy, bob", "reward": {"kind": "points", "points": 7}});
    backend.call("batch.issue", points).await.ok();
    backend.awaits("points.get", json!({"as": "bob"}), json!({"points": 7})).await;
    assert_eq!(first.admin().await.list("batch.list", json!({}), "count").await, json!([2, 2502]));
    backend.call("batch.get", json!({"batch": "unknown"})).await.refused("not_found");
}

async fn a_mangled_id_stops_the_whole_batch(site: Site) {
    let node = site.node().await;
    let refusal = issue(&node, json!({"text": "手机号\n13900000001\n\n1.38E+10"})).await;
    refusal.refused_naming("bad_request", "row 4");
    refusal.refused_naming("bad_request", "1.38E+10");
    for fields in [json!({}), json!({"text": "amy", "file": "YW15"}), json!({"file": "not base64!"})] {
        issue(&node, fields).await.refused("bad_request");
    }
    let backend = Backend::of(&node).await;
    assert!(backend.items("batch.list", json!({})).await.is_empty());

    let mended = issue(&node, json!({"text": "手机号\n13900000001\n\n13800138000"})).await.ok();
    is_issued_once_each(&backend, &mended, 2).await;
}

async fn a_batch_is_finished_after_a_crash(site: Site) {
    let mut node = site.node().await;
    let batch = issue(&node, json!({"text": users("u", 10_000).join("\n")})).await.ok();
    node.kill().await;
    node.restart().await;
    is_issued_once_each(&Backend::of(&node).await, &batch, 10_000).await;
}
