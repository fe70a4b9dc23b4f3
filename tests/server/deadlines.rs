//! What wakes a deadline: keyspace events where Redis sends them, and a poll everywhere.

use std::process::Command;

use serde_json::json;

use crate::support::clock::{HOUR_MS, assert_reached, now_ms, pass};
use crate::support::process::{program, run};
use crate::support::{Node, Queue, Site, on_every_database, on_sqlite};

on_every_database!(a_deadline_missed_while_down_is_met_once_on_start);
on_sqlite!(
    the_private_redis_sends_keyspace_events,
    a_deadline_outlives_a_wipe_and_the_node_that_set_it,
    with_keyspace_events_two_nodes_meet_a_deadline_once,
);

/// Makes a queue whose one winner is chosen in a moment, and gives the time of that moment.
async fn about_to_close(node: &Node) -> i64 {
    let rules = json!({"quota": 1, "release": {"mode": "at_close"}});
    let queue = Queue::create_with(node, json!({"ends_at_ms": now_ms() + HOUR_MS, "queue": rules})).await;
    queue.line_up(&["amy", "bob"]).await;
    let ends_at_ms = now_ms() + 1500;
    queue.edit(json!({"ends_at_ms": ends_at_ms})).await.ok();
    ends_at_ms
}

/// Only listens, since a request might wake the deadline.
async fn closes(node: &Node, ends_at_ms: i64) {
    let me = node.shopper("amy").await.watch_me(0).await;
    me.hears(json!([{"type": "won"}])).await;
    assert_reached(ends_at_ms);
    node.watch("bob", "ticket:spring").await.shows(json!({"status": "missed"})).await;
    me.hears(json!([{"type": "won"}])).await;
}

async fn a_deadline_missed_while_down_is_met_once_on_start(site: Site) {
    site.redis.command(&["ACL", "SETUSER", "default", "-config"]).await;
    let mut node = site.node().await;
    let ends_at_ms = about_to_close(&node).await;
    node.kill().await;
    pass(ends_at_ms - now_ms()).await;

    let ((), other) = tokio::join!(node.restart(), site.node());
    closes(&node, ends_at_ms).await;
    closes(&other, ends_at_ms).await;
    // Refused commands are counted here too.
    let commands = site.redis.command(&["INFO", "commandstats"]).await;
    assert!(commands.contains("cmdstat_acl") && !commands.contains("cmdstat_config"), "{commands}");
}

async fn the_private_redis_sends_keyspace_events(site: Site) {
    let node = site.node_with_private_redis().await;
    let mut cli = Command::new(program("redis-cli", &[]));
    cli.arg("-s").arg(site.data_dir().join("redis.sock")).args(["CONFIG", "GET", "notify-keyspace-events"]);
    let setting = run(&mut cli).await.success();
    let flags = setting.lines().nth(1).unwrap_or_default();
    assert!(flags.contains('K') && flags.contains('x'), "{setting}");
    closes(&node, about_to_close(&node).await).await;
}

async fn a_deadline_outlives_a_wipe_and_the_node_that_set_it(site: Site) {
    let [mut a, b] = site.two_nodes().await;
    let ends_at_ms = about_to_close(&a).await;
    a.kill().await;
    site.redis.flush().await;
    closes(&b, ends_at_ms).await;
}

async fn with_keyspace_events_two_nodes_meet_a_deadline_once(site: Site) {
    site.redis.command(&["CONFIG", "SET", "notify-keyspace-events", "Kx"]).await;
    let [a, b] = site.two_nodes().await;
    let ends_at_ms = about_to_close(&a).await;
    tokio::join!(closes(&a, ends_at_ms), closes(&b, ends_at_ms));
}
