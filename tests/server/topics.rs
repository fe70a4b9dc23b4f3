//! The `ticket` and `board` topics.

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::queue::users;
use crate::support::watch::seq;
use crate::support::{Queue, Site, assert_has, on_every_database, on_sqlite, token};

on_every_database!(
    the_board_shows_the_front_ten_and_the_latest_ten_winners,
    the_board_masks_names_and_carries_no_ids,
    subscribing_during_changes_misses_nothing,
    seq_never_decreases_across_nodes_and_restarts
);
on_sqlite!(
    a_ticket_is_followed_from_before_the_join_to_the_win,
    every_socket_of_a_user_is_pushed_to,
    a_ticket_that_has_not_changed_is_not_pushed,
    unsub_stops_one_topic_only
);

async fn a_ticket_is_followed_from_before_the_join_to_the_win(site: Site) {
    let [a, b] = site.two_nodes().await;
    let queue = Queue::create(&a, json!({})).await;
    let amy = b.watch("amy", "ticket:spring").await;
    assert_has(amy.first_state(), &json!({"status": "none", "number": null, "rank": null, "boosts": 0}));

    queue.line_up(&["first", "second", "amy"]).await;
    amy.shows(json!({"status": "waiting", "number": 3, "rank": 3})).await;
    assert!(amy.state().get("eta_s").is_some());
    queue.leave("second").await.ok();
    amy.shows(json!({"rank": 2})).await;
    queue.leave("amy").await.ok();
    amy.shows(json!({"status": "left", "rank": null})).await;
    queue.join("amy").await.ok();
    amy.shows(json!({"status": "waiting", "number": 4, "rank": 2})).await;
    queue.release(2, "first").await.ok();
    amy.shows(json!({"status": "won", "number": 4, "rank": null})).await;
}

async fn every_socket_of_a_user_is_pushed_to(site: Site) {
    let [a, b] = site.two_nodes().await;
    let queue = Queue::create(&a, json!({})).await;
    queue.line_up(&["first", "amy"]).await;
    let mut screens = join_all([&a, &a, &a, &b].map(|node| node.watch("amy", "ticket:spring"))).await;
    screens.remove(1);

    queue.release(1, "first").await.ok();
    join_all(screens.iter().map(|screen| screen.shows(json!({"rank": 1})))).await;
}

async fn a_ticket_that_has_not_changed_is_not_pushed(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({})).await;
    queue.join("amy").await.ok();
    let amy = node.watch("amy", "ticket:spring").await;

    queue.line_up(&users("behind", 20)).await;
    queue.leave("behind3").await.ok();
    queue.leave("amy").await.ok();
    amy.shows(json!({"status": "left"})).await;
    assert_eq!(amy.pushes().len(), 1, "{:?}", amy.pushes());
}

async fn the_board_shows_the_front_ten_and_the_latest_ten_winners(site: Site) {
    let [a, b] = site.two_nodes().await;
    let queue = Queue::create(&a, json!({})).await;
    let board = a.login(&token::board(&[])).await.watch("board:spring").await;
    queue.line_up(&users("u", 30)).await;
    queue.release(7, "first").await.ok();
    queue.release(5, "second").await.ok();

    let row = |number| json!({"number": number, "name": "u*"});
    let expected = json!({
        "status": "open",
        "waiting": 18,
        "remaining": 88,
        "next": (13..=22).map(row).collect::<Value>(),
        "winners": (3..=12).rev().map(row).collect::<Value>(),
    });
    board.shows(expected.clone()).await;
    // The other node saw none of it happen, and loads it all from the ledger.
    assert_has(&queue.through(&b).await.board().await, &expected);
}

async fn the_board_masks_names_and_carries_no_ids(site: Site) {
    let node = site.node().await;
    Queue::create(&node, json!({})).await;
    let board = node.watch("viewer", "board:spring").await;
    let claims = [
        json!({"sub": "openid-1", "name": "小明"}),
        json!({"sub": "openid-2", "name": "🧋 fan"}),
        json!({"sub": "openid-3", "name": "\"quoted\""}),
        json!({"sub": "openid-4"}),
    ];
    for claims in claims {
        node.login(&token::sign(claims)).await.call("queue.join", json!({"campaign": "spring"})).await.ok();
    }

    board.shows(json!({"next": [{"name": "小*"}, {"name": "🧋*"}, {"name": "\"*"}, {"name": "*"}]})).await;
    assert!(!Value::from(board.pushes()).to_string().contains("openid"));
}

async fn unsub_stops_one_topic_only(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({})).await;
    let amy = node.shopper("amy").await;
    let (ticket, board) = (amy.watch("ticket:spring").await, amy.watch("board:spring").await);

    amy.call("unsub", json!({"topic": "board:spring"})).await.ok();
    queue.join("amy").await.ok();
    ticket.shows(json!({"status": "waiting"})).await;
    queue.leave("amy").await.ok();
    ticket.shows(json!({"status": "left"})).await;
    assert_eq!(board.pushes(), [] as [Value; 0]);

    amy.call("sub", json!({"topic": "board:spring"})).await.ok();
    queue.join("amy").await.ok();
    board.shows(json!({"waiting": 1})).await;
}

async fn subscribing_during_changes_misses_nothing(site: Site) {
    let [a, b] = site.two_nodes().await;
    let queue = Queue::create(&a, json!({})).await;
    let (front, back) = (users("front", 40), users("back", 40));
    queue.line_up(&front).await;
    queue.line_up(&back).await;

    let mut watches = Vec::new();
    for (leaver, watcher) in front.iter().zip(&back) {
        let client = b.shopper(watcher).await;
        let (left, watch) = tokio::join!(queue.leave(leaver), client.watch("ticket:spring"));
        left.ok();
        watch.shows(json!({"rank": 40})).await;
        watches.push(watch);
    }
    for (watch, rank) in watches.iter().zip(1..) {
        watch.shows(json!({"rank": rank})).await;
    }
}

async fn seq_never_decreases_across_nodes_and_restarts(site: Site) {
    let [mut a, b] = site.two_nodes().await;
    let queue = Queue::create(&a, json!({})).await.patient();
    let board = a.watch("amy", "board:spring").await;
    queue.line_up(&users("u", 5)).await;
    board.shows(json!({"waiting": 5})).await;
    let seen = board.seq();

    let polled = b.shopper("amy").await.call("get", json!({"topic": "board:spring"})).await.ok();
    assert!(seq(&polled) >= seen, "{polled} after {seen}");

    a.kill().await;
    site.redis.flush().await;
    a.restart().await;
    let board = a.watch("amy", "board:spring").await;
    assert!(board.seq() >= seq(&polled));
    queue.join("late").await.ok();
    board.shows(json!({"waiting": 6})).await;
}
