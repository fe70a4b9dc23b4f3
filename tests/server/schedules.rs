//! A campaign's life: its start, pauses and end.

use serde_json::json;

use crate::support::clock::{HOUR_MS, assert_reached, now_ms};
use crate::support::{Queue, Site, on_every_database, on_sqlite, token};

on_every_database!(
    a_campaign_opens_and_ends_on_time,
    a_pause_stops_joins_boosts_and_releases,
    an_early_end_is_final,
);
on_sqlite!(
    a_scheduled_campaign_can_be_paused,
    the_end_time_ends_a_paused_campaign,
    staff_need_every_store_of_a_campaign_to_stop_it,
);

async fn a_campaign_opens_and_ends_on_time(site: Site) {
    let [a, b] = site.two_nodes().await;
    let queue = Queue::create_with(&a, json!({"starts_at_ms": now_ms() + HOUR_MS})).await;
    let (board, amy) = (b.watch("amy", "board:spring").await, b.watch("amy", "ticket:spring").await);
    board.shows(json!({"status": "scheduled"})).await;
    queue.join("amy").await.refused("not_open");
    queue.release(1, "early").await.refused("not_open");

    let starts_at_ms = now_ms() + 700;
    queue.edit(json!({"starts_at_ms": starts_at_ms})).await.ok();
    board.shows(json!({"status": "open"})).await;
    assert_reached(starts_at_ms);
    queue.join("amy").await.ok();

    let ends_at_ms = now_ms() + 1500;
    queue.edit(json!({"ends_at_ms": ends_at_ms})).await.ok();
    amy.shows(json!({"status": "missed"})).await;
    assert_reached(ends_at_ms);
    board.shows(json!({"status": "ended", "waiting": 0, "remaining": 100})).await;
    queue.join("bob").await.refused("not_open");
}

async fn a_pause_stops_joins_boosts_and_releases(site: Site) {
    let [a, b] = site.two_nodes().await;
    let queue = Queue::create(&a, json!({"boost": {"places": 1}})).await.patient();
    let invite = queue.line_up(&["amy", "bob", "cat"]).await.remove(1);
    let board = b.watch("amy", "board:spring").await;

    for leaver in ["amy", "cat"] {
        queue.op("campaign.pause").await.has(json!({"status": "paused"}));
        board.shows(json!({"status": "paused"})).await;
        queue.leave(leaver).await.has(json!({"status": "left"}));
        site.redis.flush().await;
        queue.join(leaver).await.refused("not_open");
        queue.boost("friend", &invite).await.refused("not_open");
        queue.release(1, "first").await.refused("not_open");
        queue.join("bob").await.has(json!({"status": "waiting", "rank": 1}));
    }
    for _ in 0..2 {
        queue.op("campaign.resume").await.has(json!({"status": "open"}));
    }
    board.shows(json!({"status": "open"})).await;
    queue.boost("friend", &invite).await.ok();
    queue.release(1, "first").await.has(json!({"released": 1}));
}

async fn an_early_end_is_final(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({})).await.patient();
    queue.line_up(&["amy", "bob"]).await;
    queue.release(1, "first").await.ok();
    for _ in 0..2 {
        queue.op("campaign.end").await.has(json!({"status": "ended"}));
        queue.has_statuses(&[("amy", "won"), ("bob", "missed")]).await;
        queue.join("bob").await.refused("not_open");
        queue.op("campaign.pause").await.refused("conflict");
        queue.op("campaign.resume").await.refused("conflict");
        site.redis.flush().await;
    }
}

async fn a_scheduled_campaign_can_be_paused(site: Site) {
    let node = site.node().await;
    let queue = Queue::create_with(&node, json!({"starts_at_ms": now_ms() + HOUR_MS})).await;
    queue.op("campaign.pause").await.has(json!({"status": "paused"}));
    queue.op("campaign.resume").await.has(json!({"status": "scheduled"}));

    queue.op("campaign.pause").await.ok();
    let start = json!({"starts_at_ms": now_ms() + 700});
    queue.edit(start.clone()).await.ok();
    let witness =
        Queue::create_with(&node, json!({"campaign": "witness", "starts_at_ms": start["starts_at_ms"]}))
            .await;
    witness.reaches(json!({"status": "open"})).await;
    queue.join("amy").await.refused("not_open");
    queue.op("campaign.resume").await.has(json!({"status": "open"}));
}

async fn the_end_time_ends_a_paused_campaign(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({})).await;
    queue.join("amy").await.ok();
    queue.op("campaign.pause").await.ok();
    queue.edit(json!({"ends_at_ms": now_ms() + 1500})).await.ok();
    node.watch("amy", "ticket:spring").await.shows(json!({"status": "missed"})).await;
}

async fn staff_need_every_store_of_a_campaign_to_stop_it(site: Site) {
    let node = site.node().await;
    Queue::create_with(&node, json!({"stores": ["north", "south"]})).await;
    let of_one = node.login(&token::staff(&["north"])).await;
    let of_both = node.login(&token::staff(&["south", "east", "north"])).await;
    for (op, status) in [("campaign.pause", "paused"), ("campaign.resume", "open"), ("campaign.end", "ended")]
    {
        of_one.call(op, json!({"campaign": "spring"})).await.refused("forbidden");
        of_both.call(op, json!({"campaign": "spring"})).await.has(json!({"status": status}));
    }
}
