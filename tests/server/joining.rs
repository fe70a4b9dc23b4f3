//! Joining and leaving.

use futures_util::future::join_all;
use serde_json::json;

use crate::support::queue::users;
use crate::support::{Queue, Site, assert_has, on_every_database, on_sqlite};

on_every_database!(
    a_rush_on_two_nodes_gets_unique_numbers_and_ranks_to_match,
    racing_joins_by_one_user_give_one_ticket,
    similar_user_ids_are_different_users,
    rejoining_starts_afresh_at_the_back
);
on_sqlite!(
    a_join_gives_a_number_a_rank_and_an_invite,
    order_is_arrival_order_and_never_id_order,
    leaving_moves_up_those_behind,
    the_queue_moves_on_when_its_whole_front_has_left
);

async fn a_join_gives_a_number_a_rank_and_an_invite(site: Site) {
    let node = site.node().await;
    Queue::create(&node, json!({})).await.join("first").await.ok();
    let (amy, spring) = (node.shopper("amy").await, json!({"campaign": "spring"}));
    let none = json!({"status": "none", "number": null, "rank": null, "boosts": 0});
    amy.call("queue.status", spring.clone()).await.has(none);

    let joined = amy.call("queue.join", spring.clone()).await;
    joined.has(json!({"status": "waiting", "number": 2, "rank": 2, "boosts": 0}));
    assert!(joined.ok().get("eta_s").is_some());
    let invite = joined.invite();
    assert!((1..=32).contains(&invite.len()), "{invite}");
    assert!(invite.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)), "{invite}");

    for op in ["queue.status", "queue.join"] {
        amy.call(op, spring.clone()).await.has(json!({"number": 2, "rank": 2, "invite": invite}));
    }
}

async fn order_is_arrival_order_and_never_id_order(site: Site) {
    let [a, b] = site.two_nodes().await;
    let on_a = Queue::create(&a, json!({})).await;
    let on_b = on_a.through(&b).await;
    let arrivals = ["zed", "amy", "yan", "bob", "9", "10"];
    for (user, queue) in arrivals.iter().zip([&on_a, &on_b].into_iter().cycle()) {
        queue.join(user).await.ok();
    }
    on_a.has_order(&arrivals).await;
    on_b.has_order(&arrivals).await;
}

async fn a_rush_on_two_nodes_gets_unique_numbers_and_ranks_to_match(site: Site) {
    let [a, b] = site.two_nodes().await;
    let on_a = Queue::create(&a, json!({})).await;
    let on_b = on_a.through(&b).await;
    let arrivals = users("u", 500).into_iter().rev().zip([&on_a, &on_b].into_iter().cycle());
    let mut tickets = join_all(arrivals.map(async |(user, queue)| {
        let joined = queue.join(&user).await;
        joined.has(json!({"rank": joined.number()}));
        (joined.number(), user)
    }))
    .await;

    tickets.sort();
    let (numbers, order): (Vec<_>, Vec<_>) = tickets.into_iter().unzip();
    assert_eq!(numbers, Vec::from_iter(1..=500));
    on_b.has_order(&order).await;
}

async fn racing_joins_by_one_user_give_one_ticket(site: Site) {
    let [a, b] = site.two_nodes().await;
    let on_a = Queue::create(&a, json!({})).await;
    let on_b = on_a.through(&b).await;
    let replies = join_all([&on_a, &on_b].repeat(20).into_iter().map(|queue| queue.join("amy"))).await;
    for reply in &replies {
        reply.has(json!({"number": 1, "rank": 1, "invite": replies[0].invite()}));
    }
    on_a.has_order(&["amy"]).await;
}

async fn similar_user_ids_are_different_users(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({})).await.patient();
    let ids = ["Amy", "amy", "amy ", "ámy", "🧋", "🍵", "1", "01", "1e0", "a:b", "{a}", "'\"\\%"];
    queue.line_up(&ids).await;
    queue.has_order(&ids).await;

    // They must also stay apart on their way through the ledger and back.
    site.redis.flush().await;
    for (user, number) in ids.iter().zip(1..) {
        queue.join(user).await.has(json!({"number": number}));
    }
}

async fn leaving_moves_up_those_behind(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({})).await;
    queue.line_up(&["amy", "bob", "cat"]).await;
    for _ in 0..2 {
        queue.leave("bob").await.has(json!({"status": "left", "number": 2, "rank": null}));
    }
    queue.leave("stranger").await.has(json!({"status": "none"}));
    queue.has_order(&["amy", "cat"]).await;
}

async fn rejoining_starts_afresh_at_the_back(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({"boost": {"places": 1}})).await;
    let old_invite = queue.line_up(&["amy", "bob"]).await.remove(0);
    queue.boost("friend", &old_invite).await.ok();
    queue.leave("amy").await.ok();

    let rejoined = queue.join("amy").await;
    rejoined.has(json!({"status": "waiting", "number": 3, "rank": 2, "boosts": 0}));
    queue.boost("other", &old_invite).await.refused("not_waiting");
    queue.boost("other", &rejoined.invite()).await.has(json!({"to_rank": 1}));
}

async fn the_queue_moves_on_when_its_whole_front_has_left(site: Site) {
    let [a, b] = site.two_nodes().await;
    let queue = Queue::create(&a, json!({})).await;
    let front = users("u", 30);
    queue.line_up(&front).await;
    queue.line_up(&["amy", "bob"]).await;
    let (board, bob) = (b.watch("bob", "board:spring").await, b.watch("bob", "ticket:spring").await);

    join_all(front.iter().map(async |user| queue.leave(user).await.ok())).await;
    board.shows(json!({"waiting": 2, "next": [{"number": 31}, {"number": 32}]})).await;
    bob.shows(json!({"rank": 2})).await;

    queue.release(1, "first").await.has(json!({"released": 1}));
    assert_has(&queue.board().await, &json!({"waiting": 1, "winners": [{"number": 31}]}));
    bob.shows(json!({"rank": 1})).await;
}
