//! Evicting tickets that nobody looks at, and never for an outage of ours.

use serde_json::json;

use crate::support::clock::{assert_reached, now_ms, pass};
use crate::support::http::post;
use crate::support::queue::users;
use crate::support::{Node, Queue, Site, Watch, on_every_database, on_sqlite, token};

on_every_database!(the_queue_moves_on_when_its_whole_front_is_evicted);
on_sqlite!(
    any_look_at_a_ticket_on_any_node_keeps_it,
    the_clock_restarts_after_a_pause,
    the_clock_restarts_after_a_wipe,
    the_clock_restarts_after_a_restart,
    the_clock_restarts_after_a_freeze,
    the_watchers_of_a_node_that_died_get_time_to_return,
);

const TIMEOUT_MS: i64 = 2000;
/// A ticket unseen for this long is evicted, unless something protects it.
const OVERDUE_MS: i64 = TIMEOUT_MS * 9 / 8 + 2000;

/// A queue in which Amy waits, and the socket on which she watches her ticket.
async fn watched(node: &Node) -> (Queue, Watch) {
    let queue = Queue::create(node, json!({"idle_timeout_s": TIMEOUT_MS / 1000})).await.patient();
    let amy = node.watch("amy", "ticket:spring").await;
    queue.join("amy").await.ok();
    (queue, amy)
}

async fn is_evicted_a_whole_timeout_after(queue: &Queue, since_ms: i64) {
    queue.reaches(json!({"waiting": 0})).await;
    assert_reached(since_ms + TIMEOUT_MS);
    queue.find("amy").await.has(json!({"status": "evicted"}));
}

async fn the_queue_moves_on_when_its_whole_front_is_evicted(site: Site) {
    let [a, b] = site.two_nodes().await;
    let queue = Queue::create(&a, json!({"quota": 5, "release": {"mode": "auto", "min_wait_s": 3600}})).await;
    queue.line_up(&users("u", 30)).await;
    queue.join("amy").await.has(json!({"rank": 31, "eta_s": null}));
    let (amy, board) = (b.watch("amy", "ticket:spring").await, b.watch("u0", "board:spring").await);

    queue.edit_rules(json!({"idle_timeout_s": TIMEOUT_MS / 1000})).await.ok();
    board.shows(json!({"waiting": 1, "remaining": 5, "next": [{"number": 31}]})).await;
    amy.shows(json!({"status": "waiting", "rank": 1})).await;
    assert!(amy.state()["eta_s"].is_u64(), "{}", amy.state());
    queue.status("u0").await.has(json!({"status": "evicted", "number": 1, "rank": null}));
    queue.join("u0").await.has(json!({"status": "waiting", "number": 32, "rank": 2}));
}

async fn any_look_at_a_ticket_on_any_node_keeps_it(site: Site) {
    let [a, b] = site.two_nodes().await;
    let (queue, _amy) = watched(&a).await;
    let on_b = queue.through(&b).await;
    let _remote = b.watch("remote", "ticket:spring").await;
    let unsubscribed = b.watch("unsubscribed", "ticket:spring").await.client;
    queue.line_up(&["remote", "joins", "asks", "polls", "unsubscribed"]).await;
    unsubscribed.call("unsub", json!({"topic": "ticket:spring"})).await.ok();

    // Twice over, so that the others outlast a ticket that was last seen later than they joined.
    for _ in 0..2 {
        let since_ms = now_ms();
        queue.join("absent").await.ok();
        while queue.board().await["waiting"].as_u64() > Some(5) {
            assert!(now_ms() < since_ms + 30_000, "nobody is evicted");
            on_b.join("joins").await.has(json!({"number": 3}));
            on_b.status("asks").await.ok();
            post(b.address, &token::shopper("polls"), "get", json!({"topic": "ticket:spring"}))
                .await
                .reply()
                .ok();
            queue.find("absent").await.ok();
            pass(200).await;
        }
        assert_reached(since_ms + TIMEOUT_MS);
    }
    queue.has_order(&["amy", "remote", "joins", "asks", "polls"]).await;
}

async fn the_clock_restarts_after_a_pause(site: Site) {
    let node = site.node().await;
    let (queue, amy) = watched(&node).await;
    queue.op("campaign.pause").await.ok();
    drop(amy);
    pass(OVERDUE_MS).await;
    let since_ms = now_ms();
    queue.op("campaign.resume").await.ok();
    is_evicted_a_whole_timeout_after(&queue, since_ms).await;
}

async fn the_clock_restarts_after_a_wipe(mut site: Site) {
    let node = site.node().await;
    let (queue, amy) = watched(&node).await;
    site.redis.kill().await;
    drop(amy);
    pass(TIMEOUT_MS).await;
    let since_ms = now_ms();
    site.redis.restart().await;
    is_evicted_a_whole_timeout_after(&queue, since_ms).await;
}

async fn the_clock_restarts_after_a_restart(site: Site) {
    let mut node = site.node().await;
    let (queue, _amy) = watched(&node).await;
    node.process.end_with("TERM").await.success();
    pass(OVERDUE_MS).await;
    let since_ms = now_ms();
    node.restart().await;
    is_evicted_a_whole_timeout_after(&queue, since_ms).await;
}

async fn the_clock_restarts_after_a_freeze(site: Site) {
    let [a, b] = site.two_nodes().await;
    let (queue, amy) = watched(&a).await;
    let on_b = queue.through(&b).await;
    a.process.signal("STOP");
    drop(amy);
    pass(OVERDUE_MS).await;
    let since_ms = now_ms();
    a.process.signal("CONT");
    is_evicted_a_whole_timeout_after(&on_b, since_ms).await;
}

async fn the_watchers_of_a_node_that_died_get_time_to_return(site: Site) {
    let [mut a, b] = site.two_nodes().await;
    let (queue, _amy) = watched(&a).await;
    a.kill().await;
    pass(OVERDUE_MS).await;
    queue.through(&b).await.has_order(&["amy"]).await;
}
