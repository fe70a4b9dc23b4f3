//! Releasing the front of the queue, and the end of the quota.

use futures_util::future::join_all;
use serde_json::json;

use crate::support::queue::users;
use crate::support::{Queue, Site, assert_has, on_every_database, on_sqlite, token};

on_every_database!(
    a_key_gives_its_first_result_or_a_conflict,
    the_rest_have_missed_when_the_quota_is_gone,
    racing_releases_never_exceed_the_quota
);
on_sqlite!(
    a_release_makes_winners_of_the_front,
    a_key_belongs_to_the_user_who_sent_it,
    a_winner_can_neither_rejoin_nor_lose_the_win
);

async fn a_release_makes_winners_of_the_front(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({"quota": 10})).await;
    queue.line_up(&["amy", "bob", "cat"]).await;

    queue.release(2, "first").await.has(json!({"released": 2}));
    queue.status("amy").await.has(json!({"status": "won", "number": 1, "rank": null}));
    queue.has_order(&["cat"]).await;

    queue.release(5, "more than are waiting").await.has(json!({"released": 1}));
    assert_has(&queue.board().await, &json!({"status": "open", "waiting": 0, "remaining": 7}));
}

async fn a_key_gives_its_first_result_or_a_conflict(site: Site) {
    let [a, b] = site.two_nodes().await;
    let on_a = Queue::create(&a, json!({})).await;
    let on_b = on_a.through(&b).await;
    on_a.release(1, "too early").await.has(json!({"released": 0}));
    on_a.line_up(&["amy", "bob", "cat"]).await;

    for reply in join_all([&on_a, &on_b].repeat(5).into_iter().map(|queue| queue.release(1, "first"))).await {
        reply.has(json!({"released": 1}));
    }
    on_b.release(2, "first").await.refused("conflict");
    on_b.release(1, "too early").await.has(json!({"released": 0}));
    on_b.has_order(&["bob", "cat"]).await;
}

async fn a_key_belongs_to_the_user_who_sent_it(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({})).await;
    queue.line_up(&["amy", "bob", "cat"]).await;
    // Joined naively, with or without a colon, some of these pairs would be one and the same.
    for (user, key) in [("ann:", "1"), ("ann", ":1"), ("ann", "1")] {
        let staff = node.login(&token::sign(json!({"sub": user, "role": "staff", "stores": []}))).await;
        staff.call("queue.release", json!({"campaign": "spring", "count": 1, "key": key})).await.ok();
    }
    assert_eq!(queue.board().await["waiting"], 0);
}

async fn a_winner_can_neither_rejoin_nor_lose_the_win(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({})).await;
    queue.join("amy").await.ok();
    queue.release(1, "first").await.ok();

    queue.leave("amy").await.has(json!({"status": "won"}));
    queue.join("amy").await.refused("not_eligible");
    assert_has(&queue.board().await, &json!({"waiting": 0, "remaining": 99}));
}

async fn the_rest_have_missed_when_the_quota_is_gone(site: Site) {
    let [a, b] = site.two_nodes().await;
    let queue = Queue::create(&a, json!({"quota": 2, "boost": {"places": 1}})).await;
    let invites = queue.line_up(&["amy", "bob", "cat", "dan"]).await;
    queue.leave("dan").await.ok();
    let (cat, board) = (b.watch("cat", "ticket:spring").await, b.watch("cat", "board:spring").await);

    queue.release(3, "last").await.has(json!({"released": 2}));
    cat.shows(json!({"status": "missed", "number": 3, "rank": null})).await;
    board.shows(json!({"status": "ended", "waiting": 0, "remaining": 0, "next": []})).await;

    let queue = queue.patient();
    let is_final = async || {
        for (user, status) in [("bob", "won"), ("cat", "missed"), ("dan", "left"), ("eve", "none")] {
            queue.join(user).await.refused("sold_out");
            queue.leave(user).await.has(json!({"status": status}));
            queue.status(user).await.has(json!({"status": status}));
        }
        queue.boost("friend", &invites[2]).await.refused("not_waiting");
        queue.release(1, "after").await.has(json!({"released": 0}));
        queue.release(3, "last").await.has(json!({"released": 2}));
        queue.release(1, "last").await.refused("conflict");
    };
    is_final().await;
    site.redis.flush().await;
    is_final().await;
}

async fn racing_releases_never_exceed_the_quota(site: Site) {
    let [a, b] = site.two_nodes().await;
    let on_a = Queue::create(&a, json!({"quota": 25})).await;
    let on_b = on_a.through(&b).await;
    let shoppers = users("u", 40);
    on_a.line_up(&shoppers).await;

    let releases = users("key", 20).into_iter().zip([&on_a, &on_b].into_iter().cycle());
    let results = join_all(releases.map(async |(key, queue)| queue.release(2, &key).await.ok())).await;
    assert_eq!(results.iter().map(|result| result["released"].as_u64().unwrap()).sum::<u64>(), 25);
    for (index, user) in shoppers.iter().enumerate() {
        on_b.status(user).await.has(json!({"status": if index < 25 { "won" } else { "missed" }}));
    }
}
