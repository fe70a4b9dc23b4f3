//! Who is released and when: thresholds, `auto`, its pace, and `at_close`.

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::clock::{HOUR_MS, assert_reached, now_ms, pass};
use crate::support::queue::{pipelined, users};
use crate::support::{Node, Queue, Site, on_every_database, on_sqlite};

on_every_database!(at_close_the_eligible_front_wins);
on_sqlite!(
    a_ticket_short_of_a_threshold_keeps_its_place_and_blocks_nobody,
    auto_releases_a_ticket_when_it_has_its_boosts,
    auto_releases_a_ticket_when_it_has_waited,
    a_boost_by_seconds_shortens_the_wait,
    lowering_a_threshold_releases_a_long_queue_in_order,
    the_first_paced_win_comes_at_once_and_staff_may_add_more,
    the_pace_holds_on_two_nodes_and_after_an_idle_spell,
    no_burst_follows_a_pause,
    no_burst_follows_a_restart,
    a_wipe_does_not_reset_the_pace,
    at_close_counts_the_wait_up_to_the_end_time,
);

const PACE_MS: i64 = 400;
/// Wins less than this apart may come together, so this is how exact a pace is.
const GROUP_MS: i64 = 50;

fn paced() -> Value {
    json!({"release": {"mode": "auto", "per_minute": 60_000 / PACE_MS}})
}

/// Waits for the users to win, and asserts that they did so in this order and no faster than the pace.
async fn win_at_the_pace(node: &Node, users: &[String]) {
    let times_ms = join_all(users.iter().map(async |user| {
        let me = node.shopper(user).await.watch_me(0).await;
        me.hears(json!([{"type": "won"}])).await;
        me.pushed("event")[0]["at_ms"].as_i64().unwrap()
    }))
    .await;
    assert!(times_ms.is_sorted_by(|a, b| b - a >= PACE_MS - GROUP_MS), "{times_ms:?}");
}

async fn a_ticket_short_of_a_threshold_keeps_its_place_and_blocks_nobody(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({"boost": {"places": 1}, "release": {"min_boosts": 1}})).await;
    let invites = queue.line_up(&["amy", "bob", "cat", "dan"]).await;
    queue.boost("friend", &invites[3]).await.has(json!({"to_rank": 3}));
    queue.release(2, "first").await.has(json!({"released": 1}));
    queue.has_order(&["amy", "bob", "cat"]).await;

    queue.boost("friend", &invites[2]).await.ok();
    queue.edit_rules(json!({"release": {"min_wait_s": 3600}})).await.ok();
    queue.release(2, "second").await.has(json!({"released": 0}));
    queue.edit_rules(json!({"release": {"min_wait_s": null, "min_boosts": null}})).await.ok();
    queue.release(2, "third").await.has(json!({"released": 2}));
    queue.has_order(&["bob"]).await;
}

async fn auto_releases_a_ticket_when_it_has_its_boosts(site: Site) {
    let [a, b] = site.two_nodes().await;
    let rules = json!({"boost": {"places": 1}, "release": {"mode": "auto", "min_boosts": 2}});
    let queue = Queue::create(&a, rules).await;
    let invites = queue.line_up(&["amy", "bob"]).await;
    let bob = b.watch("bob", "ticket:spring").await;
    for (helper, invite) in [("first", 0), ("first", 1), ("second", 1)] {
        queue.boost(helper, &invites[invite]).await.ok();
    }
    bob.shows(json!({"status": "won"})).await;
    queue.has_order(&["amy"]).await;
}

async fn auto_releases_a_ticket_when_it_has_waited(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({"release": {"mode": "auto", "min_wait_s": 1}})).await;
    for user in ["amy", "bob"] {
        let (ticket, started_ms) = (node.watch(user, "ticket:spring").await, now_ms());
        queue.join(user).await.has(json!({"status": "waiting"}));
        ticket.shows(json!({"status": "won"})).await;
        assert_reached(started_ms + 1000);
    }
}

async fn a_boost_by_seconds_shortens_the_wait(site: Site) {
    let node = site.node().await;
    let rules = json!({"boost": {"seconds": 1800}, "release": {"mode": "auto", "min_wait_s": 3601}});
    let (queue, started_ms) = (Queue::create(&node, rules).await, now_ms());
    let invite = queue.line_up(&["amy", "bob"]).await.remove(1);
    for helper in ["first", "second"] {
        queue.boost(helper, &invite).await.ok();
    }
    node.watch("bob", "ticket:spring").await.shows(json!({"status": "won"})).await;
    assert_reached(started_ms + 1000);
    queue.has_order(&["amy"]).await;
}

/// Longer than one script's share of work, so the server must take it in parts.
async fn lowering_a_threshold_releases_a_long_queue_in_order(site: Site) {
    let node = site.node().await;
    let rules = json!({"quota": 2500, "release": {"mode": "auto", "min_wait_s": 3600}});
    let queue = Queue::create(&node, rules).await;
    pipelined(users("u", 3000), async |user| queue.join(&user).await.ok()).await;
    queue.edit_rules(json!({"release": {"min_wait_s": 1}})).await.ok();
    queue.reaches(json!({"status": "ended", "remaining": 0})).await;
    pipelined((1..=3000).step_by(7).chain([2500, 2501]), async |number| {
        let status = if number <= 2500 { "won" } else { "missed" };
        queue.op_with("queue.find", json!({"number": number})).await.has(json!({"status": status}));
    })
    .await;
}

async fn the_first_paced_win_comes_at_once_and_staff_may_add_more(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({"release": {"mode": "auto", "per_minute": 1}})).await;
    queue.join("amy").await.has(json!({"status": "waiting", "rank": 1}));
    queue.line_up(&["bob", "cat", "dan"]).await;
    queue.reaches(json!({"winners": [{"number": 1}]})).await;
    queue.release(1, "by hand").await.has(json!({"released": 1}));
    queue.has_order(&["cat", "dan"]).await;

    queue.edit_rules(json!({"release": {"per_minute": 600}})).await.ok();
    queue.reaches(json!({"waiting": 0, "remaining": 96})).await;
}

async fn the_pace_holds_on_two_nodes_and_after_an_idle_spell(site: Site) {
    let [a, b] = site.two_nodes().await;
    let (queue, shoppers) = (Queue::create(&a, paced()).await, users("u", 5));
    queue.join(&shoppers[0]).await.ok();
    pass(3 * PACE_MS).await;
    queue.through(&b).await.line_up(&shoppers[1..]).await;
    win_at_the_pace(&a, &shoppers).await;
}

async fn no_burst_follows_a_pause(site: Site) {
    let node = site.node().await;
    let (queue, shoppers) = (Queue::create(&node, paced()).await, users("u", 5));
    queue.line_up(&shoppers).await;
    queue.op("campaign.pause").await.ok();
    let paused = queue.board().await;
    pass(3 * PACE_MS).await;
    assert_eq!(queue.board().await, paused);
    queue.op("campaign.resume").await.ok();
    win_at_the_pace(&node, &shoppers).await;
}

async fn no_burst_follows_a_restart(site: Site) {
    let mut node = site.node().await;
    let shoppers = users("u", 5);
    Queue::create(&node, paced()).await.line_up(&shoppers).await;
    node.kill().await;
    pass(3 * PACE_MS).await;
    node.restart().await;
    win_at_the_pace(&node, &shoppers).await;
}

async fn a_wipe_does_not_reset_the_pace(site: Site) {
    let node = site.node().await;
    let (queue, shoppers) = (Queue::create(&node, paced()).await.patient(), users("u", 5));
    for user in &shoppers {
        queue.join(user).await.ok();
        site.redis.flush().await;
    }
    win_at_the_pace(&node, &shoppers).await;
}

async fn at_close_the_eligible_front_wins(site: Site) {
    let node = site.node().await;
    let rules = json!({"quota": 2, "boost": {"places": 1}, "release": {"mode": "at_close", "min_boosts": 1}});
    let queue = Queue::create_with(&node, json!({"ends_at_ms": now_ms() + HOUR_MS, "queue": rules})).await;
    let invites = queue.line_up(&["amy", "bob", "cat", "dan"]).await;
    for invite in &invites[1..] {
        queue.boost("friend", invite).await.ok();
    }
    queue.op_with("queue.move", json!({"number": 1, "to_rank": 1})).await.ok();
    queue.has_order(&["amy", "bob", "cat", "dan"]).await;

    queue.op("campaign.end").await.has(json!({"status": "ended"}));
    queue.reaches(json!({"waiting": 0})).await;
    queue.has_statuses(&[("amy", "missed"), ("bob", "won"), ("cat", "won"), ("dan", "missed")]).await;
    node.shopper("cat").await.watch_me(0).await.hears(json!([{"type": "won", "number": 3}])).await;
}

async fn at_close_counts_the_wait_up_to_the_end_time(site: Site) {
    let mut node = site.node().await;
    let rules = json!({"boost": {"seconds": 60}, "release": {"mode": "at_close", "min_wait_s": 3}});
    let queue =
        Queue::create_with(&node, json!({"ends_at_ms": now_ms() + 2900, "queue": rules})).await.patient();
    let invite = queue.line_up(&["amy", "bob"]).await.remove(1);
    queue.boost("friend", &invite).await.ok();

    // Amy's ticket ripens after the end, but before any server sees that the end has come.
    node.kill().await;
    pass(3000).await;
    node.restart().await;
    queue.reaches(json!({"status": "ended", "waiting": 0})).await;
    queue.has_statuses(&[("amy", "missed"), ("bob", "won")]).await;
}
