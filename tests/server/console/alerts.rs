use serde_json::{Value, json};

use super::caps::{act, join};
use crate::support::queue::users;
use crate::support::{Backend, Node, Queue, Reply, Site, assert_has, merged, on_every_database, on_sqlite};

on_every_database!(
    a_burst_holds_the_reward_until_it_is_approved,
    a_crowded_device_flags_the_tickets_that_it_tries,
    only_a_short_circle_is_a_ring,
    undoing_boosts_takes_a_ticket_back
);
on_sqlite!(a_rejected_ticket_is_never_rewarded, slow_boosts_are_no_burst_and_rules_can_be_off);

/// Three boosts within an hour are a burst, unless `changes` say otherwise.
async fn start(site: &Site, changes: Value) -> (Node, Queue, Backend) {
    let spec = json!({
        "reward": {"kind": "free_order", "up_to_fen": 3000},
        "risk": {"burst_boosts": 3, "burst_s": 3600},
        "queue": {"boost": {"places": 1}},
    });
    let node = site.node().await;
    let (queue, backend) = (Queue::create_with(&node, merged(spec, changes)).await, Backend::of(&node).await);
    (node, queue.patient(), backend.patient())
}

async fn boost_times(queue: &Queue, invite: &str, helpers: &str, count: usize) {
    for helper in users(helpers, count) {
        queue.boost(&helper, invite).await.ok();
    }
}

async fn review(queue: &Queue, number: u32, decision: &str) -> Reply {
    queue.op_with("queue.review", json!({"number": number, "decision": decision})).await
}

/// Asserts the alerts, in the order of their tickets.
async fn has_alerts(backend: &Backend, expected: Value) {
    let mut alerts = backend.items("alert.list", json!({"campaign": "spring"})).await;
    alerts.sort_by_key(|alert| alert["number"].as_u64());
    assert_has(&alerts.into(), &expected);
}

async fn a_burst_holds_the_reward_until_it_is_approved(site: Site) {
    let (node, queue, backend) = start(&site, json!({})).await;
    let invites = queue.line_up(&["amy", "bob"]).await;
    boost_times(&queue, &invites[0], "a", 2).await;
    boost_times(&queue, &invites[1], "b", 4).await;
    let burst = json!([{"campaign": "spring", "rule": "burst", "number": 2}]);
    has_alerts(&backend, burst.clone()).await;
    backend.has_events("alert", burst).await;
    let helpers = node
        .admin()
        .await
        .list("queue.ticket_boosts", json!({"campaign": "spring", "number": 2}), "user")
        .await;
    assert_eq!(helpers, json!(users("b", 4)));

    site.redis.flush().await;
    let bob = node.shopper("bob").await.watch_me(0).await;
    queue.release(2, "k").await.ok();
    bob.hears(json!([{"type": "won", "under_review": true}])).await;
    assert_eq!((backend.rewards("amy").await.len(), backend.rewards("bob").await.len()), (1, 0));
    for _ in 0..2 {
        review(&queue, 2, "approve").await.has(json!({"user": "bob", "status": "won"}));
    }
    bob.hears(json!([{"type": "won"}, {"type": "reward"}])).await;
    backend.has_rewards("bob", json!([{"status": "available"}])).await;
    assert_eq!(backend.items("alert.list", json!({"status": "pending"})).await.len(), 0);
    has_alerts(&backend, json!([{"status": "approved"}])).await;
    review(&queue, 2, "disqualify").await.refused("conflict");
    review(&queue, 3, "approve").await.refused("not_found");
    backend.call("audit", json!({})).await.has(json!({"balanced": true}));
}

async fn a_crowded_device_flags_the_tickets_that_it_tries(site: Site) {
    let (_node, queue, backend) = start(&site, json!({})).await;
    let invites = queue.line_up(&["amy", "bob", "cat"]).await;
    let device = || json!({"device": "rack-1"});
    let boost = async |user, ticket: usize| {
        act(&backend, user, device(), "queue.boost", &json!({"invite": invites[ticket]})).await
    };
    boost("f1", 0).await.ok();
    boost("f2", 0).await.ok();
    for _ in 0..3 {
        boost("f3", 0).await.refused("risk_blocked");
    }
    has_alerts(&backend, json!([])).await;
    for (user, ticket) in [("f4", 1), ("f5", 2), ("f6", 2)] {
        boost(user, ticket).await.refused("risk_blocked");
    }
    join(&backend, "f1", device()).await.ok();
    for user in users("g", 5) {
        join(&backend, &user, device()).await.refused("risk_blocked");
    }
    backend.has_events("alert", json!([{"number": 2}, {"number": 3}, {"number": null}])).await;

    review(&queue, 0, "approve").await.ok();
    let alert = |number| json!({"rule": "crowded_device", "number": number, "status": "pending"});
    has_alerts(&backend, json!([{"rule": "crowded_device", "status": "approved"}, alert(2), alert(3)])).await;
}

async fn only_a_short_circle_is_a_ring(site: Site) {
    let (_node, queue, backend) = start(&site, json!({})).await;
    for size in 2..=5 {
        let circle = users(&format!("c{size}-"), size);
        let invites = queue.line_up(&circle).await;
        for (helper, invite) in circle.iter().zip(invites.iter().cycle().skip(1)) {
            queue.boost(helper, invite).await.ok();
        }
    }
    has_alerts(&backend, (3..=9).map(|number| json!({"rule": "ring", "number": number})).collect()).await;
}

async fn undoing_boosts_takes_a_ticket_back(site: Site) {
    let (node, by_places, backend) = start(&site, json!({})).await;
    let timed = json!({"campaign": "timed", "risk": {"burst_boosts": 3, "burst_s": 3600}, "queue": {"boost": {"seconds": 600}}});
    let order = ["amy", "bob", "cat", "dan"];
    for queue in [by_places, Queue::create_with(&node, timed).await.patient()] {
        // The third boost finds the ticket at the front, and gains no place.
        boost_times(&queue, &queue.line_up(&order).await[2], "h", 3).await;
        queue.has_order(&["cat", "amy", "bob", "dan"]).await;
        let screen = node.watch("cat", &format!("ticket:{}", queue.id)).await;
        for _ in 0..2 {
            review(&queue, 3, "undo_boosts").await.has(json!({"rank": 3, "boosts": 0}));
        }
        screen.shows(json!({"rank": 3, "boosts": 0})).await;
        site.redis.flush().await;
        queue.has_order(&order).await;
        queue.status("cat").await.has(json!({"boosts": 0}));
        queue.release(3, "k").await.ok();
    }
    has_alerts(&backend, json!([{"status": "undone"}])).await;
    assert_eq!(backend.rewards("cat").await.len(), 1);
}

async fn a_rejected_ticket_is_never_rewarded(site: Site) {
    let (_node, queue, backend) = start(&site, json!({})).await;
    let shoppers = ["amy", "bob", "cat"];
    for (user, invite) in shoppers.into_iter().zip(queue.line_up(&shoppers).await) {
        boost_times(&queue, &invite, user, 3).await;
    }
    review(&queue, 1, "disqualify").await.has(json!({"status": "disqualified"}));
    queue.release(3, "k").await.has(json!({"released": 2}));
    review(&queue, 2, "disqualify").await.ok();
    review(&queue, 3, "undo_boosts").await.ok();
    for (number, user) in (1..).zip(shoppers) {
        review(&queue, number, "approve").await.ok();
        assert_eq!(backend.rewards(user).await.len(), 0, "{user}");
    }
    has_alerts(
        &backend,
        json!([{"status": "disqualified"}, {"status": "disqualified"}, {"status": "undone"}]),
    )
    .await;
}

async fn slow_boosts_are_no_burst_and_rules_can_be_off(site: Site) {
    let (_node, queue, backend) = start(&site, json!({"risk": {"rings": false, "crowded_device": 0}})).await;
    let invites = queue.line_up(&["amy", "bob", "cat"]).await;
    for (helper, invite) in ["bob", "cat", "amy"].into_iter().zip(&invites) {
        queue.boost(helper, invite).await.ok();
    }
    site.database.execute("UPDATE boosts SET at_ms = at_ms - 3600001").await;
    boost_times(&queue, &invites[0], "a", 2).await;
    join(&backend, "first", json!({"device": "d1"})).await.ok();
    for user in users("g", 5) {
        join(&backend, &user, json!({"device": "d1"})).await.refused("risk_blocked");
    }
    queue.edit(json!({"risk": {"burst_boosts": 0}})).await.ok();
    boost_times(&queue, &invites[1], "b", 9).await;
    has_alerts(&backend, json!([])).await;
}
