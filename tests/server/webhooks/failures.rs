use serde_json::json;

use super::endpoint::{Endpoint, node_with};
use crate::groups::shop::Shop;
use crate::support::process::free_address;
use crate::support::queue::{pipelined, users};
use crate::support::{Backend, Node, Queue, Site, on_every_database, on_sqlite, until};

on_every_database!(a_redirect_is_not_followed_but_retried_and_then_parked);
on_sqlite!(
    a_delivery_outlives_a_crash_and_keeps_its_id,
    a_silent_endpoint_holds_up_nothing_else,
    a_credential_in_the_url_is_never_shown
);

async fn let_win(node: &Node, count: usize) {
    let queue = Queue::create(node, json!({"quota": 1000})).await;
    pipelined(users("u", count), async |user| queue.join(&user).await.ok()).await;
    queue.release(count, "k").await.ok();
}

async fn a_redirect_is_not_followed_but_retried_and_then_parked(site: Site) {
    let endpoint = Endpoint::answering(Some(307)).await;
    let node = node_with(&site, &[endpoint.taking("won")], &["--job-max-failures", "2"]).await;
    let backend = Backend::of(&node).await;
    let_win(&node, 1).await;
    let parked = backend.awaits("job.list", json!({}), json!({"items": [{"failures": 2}]})).await;

    endpoint.answer(200);
    backend.call("job.retry", json!({"job": parked["items"][0]["job"]})).await.ok();
    let attempts = json!([{"status": 200}, {"status": 307, "attempt": 2}, {"status": 307, "attempt": 1}]);
    backend.awaits("webhook.log", json!({}), json!({"items": attempts})).await;
    assert_eq!(node.admin().await.list("webhook.log", json!({}), "status").await, json!([200, 307, 307]));
    let deliveries = endpoint.deliveries();
    assert!(deliveries.len() == 3 && deliveries.iter().all(|delivery| *delivery == deliveries[0]));
    assert!(backend.items("job.list", json!({})).await.is_empty());
}

async fn a_delivery_outlives_a_crash_and_keeps_its_id(site: Site) {
    let endpoint = Endpoint::answering(Some(500)).await;
    let mut node = node_with(&site, &[endpoint.taking("won")], &[]).await;
    let_win(&node, 1).await;
    Backend::of(&node)
        .await
        .awaits("webhook.log", json!({"limit": 1}), json!({"items": [{"status": 500}]}))
        .await;
    node.kill().await;
    site.redis.flush().await;
    endpoint.answer(200);
    let failed = endpoint.deliveries().len();
    node.restart().await;
    until("it is sent again", async || endpoint.deliveries().len() > failed).await;
    assert_eq!(endpoint.deliveries()[0], endpoint.deliveries()[failed]);
}

/// Waiting for the silent endpoint's timeouts, even dozens at a time, would outlast the suite's patience.
async fn a_silent_endpoint_holds_up_nothing_else(site: Site) {
    let (silent, healthy) = (Endpoint::answering(None).await, Endpoint::answering(Some(200)).await);
    let node = node_with(&site, &[silent.url(), healthy.taking("won")], &[]).await;
    let_win(&node, 600).await;
    silent.receives(1).await;
    healthy.receives(600).await;
    let shop = Shop::create(&node, json!({})).await;
    let (group, seats) = shop.gather(&["amy"]).await;
    shop.cancel(&group).await.ok();
    shop.is_refunded(&seats[0]).await;
}

async fn a_credential_in_the_url_is_never_shown(site: Site) {
    let closed = format!("http://user:hunter2@{}/hook?token=hunter2 won", free_address());
    let node = node_with(&site, &[closed], &["--job-max-failures", "1"]).await;
    let backend = Backend::of(&node).await;
    let_win(&node, 1).await;
    let jobs = backend.awaits("job.list", json!({}), json!({"items": [{}]})).await;
    let log = backend.awaits("webhook.log", json!({}), json!({"items": [{"status": 0}]})).await;
    assert!(log["items"][0]["cause"].is_string());
    let shown = format!("{jobs} {log} {} {}", node.process.stdout(), node.process.stderr());
    assert!(!shown.contains("hunter2"), "{shown}");
}
