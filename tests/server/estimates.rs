//! `eta_s`.

use serde_json::{Value, json};

use crate::support::clock::{HOUR_MS, now_ms, pass};
use crate::support::queue::users;
use crate::support::{Queue, Site, on_sqlite};

on_sqlite!(
    a_pace_gives_the_estimate_as_far_as_the_quota_reaches,
    it_is_rounded_up,
    at_close_it_is_the_time_to_the_end,
    it_is_never_less_than_the_wait_and_unknown_without_the_boosts,
    by_hand_it_follows_the_recent_releases,
);

/// Asserts that the user's estimate is what is left of `duration_s`, which began at `since_ms` or later.
async fn counts_down(queue: &Queue, user: &str, since_ms: i64, duration_s: i64) {
    let eta_s = queue.status(user).await.ok()["eta_s"].as_i64().expect("an estimate");
    let passed_s = (now_ms() - since_ms) / 1000 + 1;
    assert!((duration_s - passed_s..=duration_s).contains(&eta_s), "{eta_s} s of {duration_s}");
}

async fn a_pace_gives_the_estimate_as_far_as_the_quota_reaches(site: Site) {
    let [a, b] = site.two_nodes().await;
    let queue = Queue::create(&a, json!({"quota": 4, "release": {"mode": "auto", "per_minute": 1}})).await;
    queue.join("winner").await.ok();
    queue.reaches(json!({"remaining": 3})).await;
    for (user, eta_s) in [("amy", json!(60)), ("bob", json!(120)), ("cat", json!(180)), ("dan", Value::Null)]
    {
        queue.join(user).await.has(json!({"eta_s": eta_s}));
    }
    queue.status("winner").await.has(json!({"eta_s": null}));

    let dan = b.watch("dan", "ticket:spring").await;
    queue.leave("amy").await.has(json!({"eta_s": null}));
    dan.shows(json!({"rank": 3, "eta_s": 180})).await;
    queue.op("campaign.pause").await.ok();
    dan.shows(json!({"rank": 3, "eta_s": null})).await;
    queue.edit_rules(json!({"release": {"per_minute": 2}})).await.ok();
    queue.op("campaign.resume").await.ok();
    dan.shows(json!({"rank": 3, "eta_s": 90})).await;
}

async fn it_is_rounded_up(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({"release": {"mode": "auto", "per_minute": 14}})).await;
    queue.join("amy").await.has(json!({"rank": 1, "eta_s": 5}));
}

async fn at_close_it_is_the_time_to_the_end(site: Site) {
    let node = site.node().await;
    let (rules, started_ms) = (json!({"quota": 1, "release": {"mode": "at_close"}}), now_ms());
    let queue = Queue::create_with(&node, json!({"ends_at_ms": started_ms + HOUR_MS, "queue": rules})).await;
    queue.line_up(&["amy", "bob"]).await;
    counts_down(&queue, "amy", started_ms, 3600).await;
    queue.status("bob").await.has(json!({"eta_s": null}));
}

async fn it_is_never_less_than_the_wait_and_unknown_without_the_boosts(site: Site) {
    let node = site.node().await;
    let release = json!({"mode": "auto", "per_minute": 60, "min_wait_s": 3600, "min_boosts": 1});
    let queue = Queue::create(&node, json!({"boost": {"seconds": 600}, "release": release})).await;
    let started_ms = now_ms();
    let joined = queue.join("amy").await;
    joined.has(json!({"eta_s": null}));
    for (helper, wait_s) in [("first", 3000), ("second", 2400)] {
        queue.boost(helper, &joined.invite()).await.ok();
        counts_down(&queue, "amy", started_ms, wait_s).await;
    }
}

async fn by_hand_it_follows_the_recent_releases(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({})).await;
    queue.line_up(&users("u", 22)).await;
    let started_ms = now_ms();
    queue.release(1, "first").await.ok();
    queue.status("u21").await.has(json!({"eta_s": null}));
    pass(1000).await;
    queue.release(1, "second").await.ok();
    let most_s = 20 * (now_ms() - started_ms) / 1000 + 1;

    let ticket = node.watch("u21", "ticket:spring").await.state();
    assert!(ticket["eta_s"].as_i64().is_some_and(|eta_s| (20..=most_s).contains(&eta_s)), "{ticket}");
}
