use serde_json::{Value, json};

use super::endpoint::{Endpoint, SECRET, node_with};
use crate::groups::shop::{Shop, group_of};
use crate::support::clock::now_ms;
use crate::support::process::run;
use crate::support::queue::{pipelined, users};
use crate::support::{Backend, Queue, Site, assert_has, on_every_database, on_sqlite, token, until};

on_every_database!(two_nodes_deliver_every_event_to_the_endpoints_that_want_it);
on_sqlite!(
    outcomes_and_money_reach_the_merchant,
    a_new_endpoint_starts_at_the_newest_event,
    bad_settings_stop_the_start
);

async fn two_nodes_deliver_every_event_to_the_endpoints_that_want_it(site: Site) {
    let (all, wins) = (Endpoint::answering(Some(200)).await, Endpoint::answering(Some(204)).await);
    let (webhooks, started_at_ms) = ([all.url(), wins.taking("won")], now_ms());
    let (first, second) = tokio::join!(node_with(&site, &webhooks, &[]), node_with(&site, &webhooks, &[]));
    let queue = Queue::create_with(&first, json!({"reward": {"kind": "free_order", "up_to_fen": 100}})).await;
    pipelined(users("顾客", 40), async |user| queue.join(&user).await.ok()).await;
    let other = queue.through(&second).await;
    let released = tokio::join!(queue.release(20, "a"), other.release(20, "b"));
    assert_eq!((released.0.code(), released.1.code()), (None, None));

    let backend = Backend::of(&second).await;
    backend.call("board.revoke", json!({"board": "screen"})).await.ok();
    let log = backend.items("events.list", json!({})).await;
    for (body, item) in all.receives(log.len()).await.iter().zip(&log) {
        assert_eq!((&body["type"], &body["data"]["seq"]), (&item["event"]["type"], &item["seq"]));
        let at: jiff::Timestamp = body["timestamp"].as_str().unwrap().parse().unwrap();
        assert!((started_at_ms..=now_ms()).contains(&at.as_millisecond()), "{body}");
    }
    let won = json!({"type": "won", "data": {"campaign": "spring"}});
    assert_has(&wins.receives(40).await.into(), &vec![won; 40].into());
    assert!(wins.deliveries().iter().any(|delivery| delivery.body["data"]["user"] == "顾客7"));

    let logged = async || backend.items("webhook.log", json!({"endpoint": wins.url()})).await;
    until("the deliveries are logged", async || logged().await.len() >= 40).await;
    assert_has(&logged().await.into(), &vec![json!({"type": "won", "status": 204, "attempt": 1}); 40].into());
    assert_eq!(wins.deliveries().len(), 40);
}

async fn outcomes_and_money_reach_the_merchant(site: Site) {
    let endpoint = Endpoint::answering(Some(200)).await;
    let types = "group_formed group_failed refunded packet_ended withdrawal";
    let node = node_with(&site, &[endpoint.taking(types)], &[]).await;
    let shop = Shop::create(&node, json!({"group": {"size": 2}})).await;
    let amy = shop.open_with("amy", json!({"store": "north", "meta": {"sku": "芒果"}})).await.ok();
    shop.pay(&amy).await;
    shop.pay(&shop.join("bob", &group_of(&amy)).await.ok()).await;
    let (failing, seats) = shop.gather(&["cat"]).await;
    shop.cancel(&failing).await.ok();
    shop.is_refunded(&seats[0]).await;

    let leader = node.login(&token::sign(json!({"sub": "lee", "leader": true}))).await;
    let packet = json!({"key": "k", "total_fen": 100, "count": 1, "split": "equal"});
    let packet = leader.call("packet.create", packet).await.ok();
    shop.pay(&packet).await;
    shop.call_as("dan", "packet.grab", json!({"packet": packet["packet"]})).await.ok();
    shop.call_as("dan", "wallet.withdraw", json!({"key": "k", "amount_fen": 100})).await.ok();

    let expected = json!([
        {"type": "group_formed", "data": {"user": "amy", "store": "north", "meta": {"sku": "芒果"}}},
        {"type": "group_formed", "data": {"user": "bob", "group": amy["group"]}},
        {"type": "group_failed", "data": {"user": "cat", "group": failing}},
        {"type": "refunded", "data": {"user": "cat", "amount_fen": 1000}},
        {"type": "packet_ended", "data": {"packet": packet["packet"]}},
        {"type": "withdrawal", "data": {"user": "dan", "status": "succeeded"}},
    ]);
    assert_has(&Value::from(endpoint.receives(6).await), &expected);
}

async fn a_new_endpoint_starts_at_the_newest_event(site: Site) {
    let (old, new) = (Endpoint::answering(Some(200)).await, Endpoint::answering(Some(200)).await);
    let mut node = node_with(&site, &[old.taking("won")], &[]).await;
    let queue = Queue::create(&node, json!({})).await;
    queue.line_up(&["amy", "bob"]).await;
    queue.release(1, "a").await.ok();
    node.process.end_with("TERM").await;

    let node = node_with(&site, &[new.taking("won"), old.taking("won")], &[]).await;
    queue.through(&node).await.release(1, "b").await.ok();
    assert_has(&old.receives(2).await.into(), &json!([{"data": {"user": "amy"}}, {"data": {"user": "bob"}}]));
    assert_has(&new.receives(1).await.into(), &json!([{"data": {"user": "bob"}}]));
}

async fn bad_settings_stop_the_start(site: Site) {
    let endpoint = Endpoint::answering(Some(200)).await;
    for (webhook, secret, cause) in [
        (endpoint.url(), None, "RALLYCAST_WEBHOOK_SECRET"),
        (endpoint.url(), Some("whsec_c2hvcnQ="), "RALLYCAST_WEBHOOK_SECRET"),
        (endpoint.taking("won wins"), Some(SECRET), "wins"),
        (endpoint.url().replace("http", "ftp"), Some(SECRET), "http"),
    ] {
        let mut command = site.serve();
        command.args(["--webhook", &webhook]).envs(secret.map(|secret| ("RALLYCAST_WEBHOOK_SECRET", secret)));
        run(&mut command).await.failure(cause);
    }
}
