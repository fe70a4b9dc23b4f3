//! The minimum spend.

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::queue::users;
use crate::support::{Queue, Site, on_every_database, on_sqlite};

on_every_database!(an_order_qualifies_once);
on_sqlite!(an_order_must_be_large_enough_and_from_the_right_store, only_the_backend_can_assert_an_order);

fn order(id: &str) -> Value {
    json!({"id": id, "amount_fen": 1500})
}

async fn an_order_must_be_large_enough_and_from_the_right_store(site: Site) {
    let node = site.node().await;
    let queue =
        Queue::create_with(&node, json!({"stores": ["north"], "queue": {"min_spend_fen": 1500}})).await;
    queue.join("amy").await.refused("not_eligible");
    for (amount_fen, store) in [(1499, "north"), (1500, "south")] {
        let order = json!({"id": "o1", "amount_fen": amount_fen, "store": store});
        queue.join_with("amy", order).await.refused("not_eligible");
    }
    for (order, cause) in [(json!({"id": "o1"}), "amount_fen"), (order(""), "id"), (order("o\0"), "id")] {
        queue.join_with("amy", order).await.refused_naming("bad_request", cause);
    }

    let good = json!({"id": "o1", "amount_fen": 1500, "store": "north"});
    queue.join_with("amy", good).await.has(json!({"number": 1}));
    queue.join("amy").await.has(json!({"number": 1}));
    queue.join_with("amy", order("o2")).await.has(json!({"number": 1}));
    queue.join_with("bob", order("o2")).await.has(json!({"number": 2}));
}

async fn only_the_backend_can_assert_an_order(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({"min_spend_fen": 1500})).await;
    let join = json!({"campaign": "spring", "order": order("o1")});
    node.shopper("amy").await.call("queue.join", join).await.refused("forbidden");
    queue.status("amy").await.has(json!({"status": "none"}));
}

async fn an_order_qualifies_once(site: Site) {
    let [a, b] = site.two_nodes().await;
    let on_a = Queue::create(&a, json!({"min_spend_fen": 1500})).await.patient();
    let on_b = on_a.through(&b).await;
    let racers = users("u", 10).into_iter().zip([&on_a, &on_b].into_iter().cycle());
    let replies =
        join_all(racers.map(async |(user, queue)| queue.join_with(&user, order("raced")).await)).await;
    assert_eq!(replies.iter().filter(|reply| reply.code() != Some("not_eligible")).count(), 1);

    let ids = ["Tea", "tea", "tea ", "🧋", "🍵"];
    for (id, number) in ids.into_iter().zip(2..) {
        on_a.join_with("amy", order(id)).await.has(json!({"number": number, "rank": 2}));
        on_a.leave("amy").await.ok();
    }
    site.redis.flush().await;
    for id in ids {
        on_b.join_with("amy", order(id)).await.refused("not_eligible");
    }
    let other = Queue::create_named(&a, "summer", json!({"min_spend_fen": 1500})).await;
    other.join_with("amy", order("tea")).await.has(json!({"number": 1}));
}
