use serde_json::json;

use super::counter::{Counter, free_order};
use crate::support::queue::{campaign, pipelined, users};
use crate::support::{Backend, Queue, Series, Site, assert_has, on_every_database, on_sqlite, until};

const DAY_MS: i64 = 86_400_000;

on_every_database!(a_win_comes_with_its_reward, those_who_miss_are_consoled_once);
on_sqlite!(
    consolation_reaches_a_long_queue_across_a_crash,
    helpers_get_points_for_each_boost,
    a_series_hands_its_rewards_down,
    bad_offers_are_refused_by_name,
);

async fn a_win_comes_with_its_reward(site: Site) {
    let counter = Counter::start(&site, json!({"reward": free_order(), "goods": ["tea"]})).await;
    let amy = counter.node.shopper("amy").await;
    let me = amy.watch_me(0).await;
    let reward = counter.win("amy").await;
    let expected = json!({
        "kind": "free_order", "up_to_fen": 3000, "status": "available", "source": "win", "flagged": false,
        "campaign": "spring", "title": "排队免单", "stores": ["north", "south"], "goods": ["tea"],
        "expires_at_ms": reward["issued_at_ms"].as_i64().unwrap() + 30 * DAY_MS,
    });
    assert_has(&reward, &expected);
    let shape = |c| if "0123456789ABCDEFGHJKMNPQRSTVWXYZ".contains(c) { 'X' } else { c };
    assert_eq!(reward["code"].as_str().unwrap().chars().map(shape).collect::<String>(), "XXXX-XXXX-XXXX");
    me.hears(json!([{"type": "won"}, {"type": "reward", "reward": reward["reward"], "kind": "free_order"}]))
        .await;

    counter.queue.edit(json!({"reward": {"up_to_fen": 500}})).await.ok();
    site.redis.flush().await;
    counter.queue.through(&counter.node).await.patient().join("bob").await.ok();
    assert_eq!(counter.release("bob").await["up_to_fen"], 500);
    amy.call("reward.list", json!({})).await.has(json!({"items": [reward]}));

    for id in ["summer", "autumn"] {
        Queue::create_named(&counter.node, id, json!({})).await.join("amy").await.ok();
    }
    counter.backend.call("campaign.end", json!({"campaign": "summer"})).await.ok();
    assert_eq!(amy.list("history.list", json!({}), "status").await, json!(["waiting", "missed", "won"]));
}

async fn those_who_miss_are_consoled_once(site: Site) {
    let consolation = json!({"kind": "amount_off", "amount_fen": 200});
    let changes = json!({"reward": free_order(), "consolation": consolation, "queue": {"quota": 1}});
    let Counter { queue, backend, node: _node, .. } = Counter::start(&site, changes).await;
    queue.line_up(&["amy", "bob", "cat"]).await;
    queue.op_with("queue.clear", json!({"key": "k"})).await.ok();
    queue.line_up(&["amy", "bob", "dan", "eve"]).await;
    queue.leave("dan").await.ok();
    queue.release(1, "k").await.ok();

    for user in ["bob", "cat", "eve"] {
        backend.has_rewards(user, json!([{"source": "consolation", "amount_fen": 200}])).await;
    }
    backend.has_rewards("amy", json!([{"source": "win"}])).await;
    assert_eq!(backend.events("reward").await.len(), 4);
}

async fn consolation_reaches_a_long_queue_across_a_crash(site: Site) {
    const WAITING: usize = 2500;
    let Counter { queue, mut node, .. } = Counter::start(&site, json!({"consolation": free_order()})).await;
    pipelined(users("u", WAITING), async |user| queue.join(&user).await.ok()).await;
    queue.op("campaign.end").await.ok();
    node.kill().await;
    node.restart().await;
    let backend = Backend::of(&node).await;
    until("all are consoled", async || backend.events("reward").await.len() >= WAITING).await;
    let mut consoled: Vec<_> =
        backend.events("reward").await.iter().map(|event| event["user"].to_string()).collect();
    consoled.sort();
    assert!(consoled.len() == WAITING && consoled.is_sorted_by(|a, b| a < b));
}

async fn helpers_get_points_for_each_boost(site: Site) {
    let counter = Counter::start(&site, json!({"helper_points": 5, "queue": {"boost": {"places": 1}}})).await;
    let invites = counter.queue.line_up(&["amy", "bob"]).await;
    counter.queue.boost("cat", &invites[0]).await.ok();
    counter.queue.boost("cat", &invites[0]).await.refused("already_boosted");
    counter.queue.boost("cat", &invites[1]).await.ok();
    counter.backend.call_as("cat", "points.get", json!({})).await.has(json!({"points": 10}));
    counter.backend.call_as("amy", "points.get", json!({})).await.has(json!({"points": 0}));
}

async fn a_series_hands_its_rewards_down(site: Site) {
    let node = site.node().await;
    let backend = Backend::of(&node).await;
    let extras =
        json!({"reward": free_order(), "consolation": {"kind": "points", "points": 3}, "helper_points": 2});
    let series = Series::running(extras.clone()).create(&node.admin().await).await;
    let queue = Queue::existing(&node, &series.campaign("south")).await;
    queue.op("campaign.get").await.has(extras);
    queue.line_up(&["amy", "bob"]).await;
    queue.release(1, "k").await.ok();
    queue.op("campaign.end").await.ok();
    backend.has_rewards("amy", json!([{"stores": ["south"]}])).await;
    backend.awaits("points.get", json!({"as": "bob"}), json!({"points": 3})).await;
}

async fn bad_offers_are_refused_by_name(site: Site) {
    let node = site.node().await;
    let admin = node.admin().await;
    for (offer, cause) in [
        (json!({"kind": "pickup"}), "pickup"),
        (json!({"kind": "free_order", "up_to_fen": 1, "expires_at_ms": 1_900_000_000}), "past"),
        (json!({"kind": "amount_off"}), "amount_fen"),
        (json!({"kind": "percent_off", "percent": 100}), "99"),
        (json!({"kind": "points", "points": 5, "valid_s": 60}), "valid_s"),
        (json!({"kind": "free_order", "up_to_fen": 1, "valid_days": 3}), "valid_days"),
        (json!({"kind": "free_order", "up_to_fen": 1, "stores": []}), "stores"),
        (
            json!({"kind": "free_order", "up_to_fen": 1, "valid_s": 1, "expires_at_ms": 4e12 as i64}),
            "valid_s",
        ),
    ] {
        for field in ["reward", "consolation"] {
            let mut spec = campaign("spring", json!({}));
            spec[field] = offer.clone();
            admin.call("campaign.create", spec).await.refused_naming("bad_request", cause);
        }
        let batch = json!({"key": "k", "title": "t", "text": "amy", "reward": offer});
        admin.call("batch.issue", batch).await.refused_naming("bad_request", cause);
    }
}
