//! The `me` topic: durable events and their replay.

use jsonwebtoken::get_current_timestamp;
use serde_json::json;

use crate::support::watch::seq;
use crate::support::{Node, Queue, Site, assert_has, on_every_database};

on_every_database!(
    a_win_is_pushed_to_the_winner_alone,
    a_replay_starts_after_the_given_seq_and_runs_into_live_events,
    without_after_nothing_is_replayed,
    a_replay_that_races_with_wins_gives_each_once,
    a_sleeping_phone_keeps_its_place_and_sees_its_win_once,
);

async fn win(node: &Node, campaign: &str, user: &str) {
    let queue = Queue::create_named(node, campaign, json!({})).await;
    queue.join(user).await.ok();
    queue.release(1, "only").await.has(json!({"released": 1}));
}

async fn a_win_is_pushed_to_the_winner_alone(site: Site) {
    let [a, b] = site.two_nodes().await;
    let (amy, bob) = (b.watch("amy", "me").await, b.watch("bob", "me").await);
    let started_s = get_current_timestamp();
    win(&a, "spring", "amy").await;
    win(&a, "summer", "bob").await;

    bob.hears(json!([{"type": "won", "campaign": "summer", "number": 1}])).await;
    amy.hears(json!([{"type": "won", "campaign": "spring", "number": 1}])).await;
    let at_s = amy.pushed("event")[0]["at_ms"].as_u64().unwrap() / 1000;
    assert!((started_s..=get_current_timestamp()).contains(&at_s));
}

async fn a_replay_starts_after_the_given_seq_and_runs_into_live_events(site: Site) {
    let mut node = site.node_with_private_redis().await;
    win(&node, "first", "amy").await;
    win(&node, "second", "amy").await;
    let all = node.shopper("amy").await.watch_me(0).await;
    all.hears(json!([{"campaign": "first"}, {"campaign": "second"}])).await;

    node.kill().await;
    node.restart().await;
    let later = node.shopper("amy").await.watch_me(seq(&all.pushes()[0])).await;
    win(&node, "third", "amy").await;
    later.hears(json!([{"campaign": "second"}, {"campaign": "third"}])).await;
    assert_eq!(later.pushes()[0], all.pushes()[1]);
}

async fn without_after_nothing_is_replayed(site: Site) {
    let node = site.node().await;
    win(&node, "before", "amy").await;
    let me = node.watch("amy", "me").await;
    let resume_from = me.seq();
    win(&node, "after", "amy").await;
    me.hears(json!([{"campaign": "after"}])).await;

    node.shopper("amy").await.watch_me(resume_from).await.hears(json!([{"campaign": "after"}])).await;
}

async fn a_replay_that_races_with_wins_gives_each_once(site: Site) {
    let [a, b] = site.two_nodes().await;
    let (mut watches, mut wins) = (Vec::new(), Vec::new());
    for round in 0..12 {
        let queue = Queue::create_named(&a, &format!("c{round}"), json!({})).await;
        queue.join("amy").await.ok();
        let amy = b.shopper("amy").await;
        let (released, watch) = tokio::join!(queue.release(1, "only"), amy.watch_me(0));
        released.ok();
        watches.push(watch);
        wins.push(json!({"campaign": queue.id}));
    }
    for watch in watches {
        watch.hears(json!(wins)).await;
    }
}

async fn a_sleeping_phone_keeps_its_place_and_sees_its_win_once(site: Site) {
    let [a, b] = site.two_nodes().await;
    let queue = Queue::create(&a, json!({"boost": {"places": 1}})).await;
    queue.join("first").await.ok();
    let phone = a.shopper("amy").await;
    let invite = phone.call("queue.join", json!({"campaign": "spring"})).await.invite();
    phone.watch("ticket:spring").await;
    let seen = phone.watch("me").await.seq();
    drop(phone);

    queue.boost("friend", &invite).await.has(json!({"from_rank": 2, "to_rank": 1}));
    queue.release(1, "first").await.ok();

    let phone = b.shopper("amy").await;
    assert_has(phone.watch("ticket:spring").await.first_state(), &json!({"status": "won", "boosts": 1}));
    let me = phone.watch_me(seen).await;
    me.hears(json!([{"type": "won", "campaign": "spring", "number": 2}])).await;

    let next_time = a.shopper("amy").await.watch_me(me.seq()).await;
    win(&a, "summer", "amy").await;
    next_time.hears(json!([{"campaign": "summer"}])).await;
}
