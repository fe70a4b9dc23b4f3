//! What staff can do to a queue.

use serde_json::json;

use crate::support::clock::now_ms;
use crate::support::{Queue, Site, on_every_database, on_sqlite, token};

on_every_database!(
    staff_page_through_the_queue_and_find_tickets,
    a_disqualified_shopper_is_out_for_good,
    clearing_empties_the_queue_once_and_leaves_it_open,
);
on_sqlite!(a_ticket_moves_to_exactly_the_rank_given, staff_act_in_their_own_stores_only);

async fn staff_page_through_the_queue_and_find_tickets(site: Site) {
    let [a, b] = site.two_nodes().await;
    let (queue, started_ms) = (Queue::create(&a, json!({"boost": {"places": 2}})).await, now_ms());
    let invites = queue.line_up(&["leaver", "Amy", "amy", "amy ", "🧋"]).await;
    queue.boost("friend", &invites[4]).await.ok();
    queue.leave("leaver").await.ok();

    let (staff, spring) = (b.login(&token::staff(&[])).await, json!({"campaign": "spring"}));
    assert_eq!(staff.list("queue.list", spring, "user").await, json!(["Amy", "🧋", "amy", "amy "]));
    let row = json!({"number": 5, "user": "🧋", "name": "🧋", "status": "waiting", "rank": 2, "eta_s": null, "boosts": 1});
    queue
        .op_with("queue.list", json!({"after": 1, "limit": 1}))
        .await
        .has(json!({"items": [row], "next": 2}));
    queue.op_with("queue.list", json!({"after": 99})).await.has(json!({"items": [], "next": null}));
    queue.op_with("queue.find", json!({"number": 5})).await.has(row);
    for (user, number) in [("Amy", 2), ("amy", 3), ("amy ", 4)] {
        queue.find(user).await.has(json!({"number": number, "name": user}));
    }
    let joined_at_ms = queue.find("amy").await.ok()["joined_at_ms"].as_i64().unwrap();
    assert!((started_ms..=now_ms()).contains(&joined_at_ms));

    queue.join("leaver").await.ok();
    queue.find("leaver").await.has(json!({"number": 6, "rank": 5}));
    queue.op_with("queue.find", json!({"number": 1})).await.has(json!({"user": "leaver", "status": "left"}));
    queue.find("AMY").await.refused("not_found");
    queue.op_with("queue.find", json!({"number": 7})).await.refused("not_found");
    for fields in [json!({}), json!({"number": 2, "user": "Amy"})] {
        queue.op_with("queue.find", fields).await.refused("bad_request");
    }
}

async fn a_ticket_moves_to_exactly_the_rank_given(site: Site) {
    let node = site.node().await;
    for (id, boost) in [("places", json!({"places": 1})), ("seconds", json!({"seconds": 60}))] {
        let queue = Queue::create_named(&node, id, json!({"boost": boost})).await.patient();
        let move_to = async |number, rank| {
            queue.op_with("queue.move", json!({"number": number, "to_rank": rank})).await
        };
        queue.line_up(&["a", "b", "c", "d"]).await;
        let b = node.watch("b", &format!("ticket:{id}")).await;
        for (number, asked, from_rank, to_rank) in [(4, 1, 4, 1), (1, 3, 2, 3), (1, 3, 3, 3), (2, 99, 2, 4)] {
            move_to(number, asked).await.has(json!({"from_rank": from_rank, "to_rank": to_rank}));
        }
        b.shows(json!({"rank": 4})).await;
        site.redis.flush().await;
        queue.join("late").await.ok();
        queue.release(1, "first").await.ok();
        queue.has_order(&["a", "c", "b", "late"]).await;

        move_to(4, 1).await.refused("not_waiting");
        move_to(9, 1).await.refused("not_found");
        move_to(1, 0).await.refused_naming("bad_request", "to_rank");
    }
}

async fn a_disqualified_shopper_is_out_for_good(site: Site) {
    let [a, b] = site.two_nodes().await;
    let queue = Queue::create(&a, json!({})).await.patient();
    let disqualify = async |number| queue.op_with("queue.disqualify", json!({"number": number})).await;
    queue.line_up(&["winner", "cheat", "leaver", "returner"]).await;
    queue.release(1, "first").await.ok();
    queue.leave("leaver").await.ok();
    queue.leave("returner").await.ok();
    queue.join("returner").await.ok();
    let cheat = b.watch("cheat", "ticket:spring").await;

    for _ in 0..2 {
        for (number, user) in [(2, "cheat"), (3, "leaver")] {
            disqualify(number).await.has(json!({"status": "disqualified", "number": number, "rank": null}));
            queue.leave(user).await.has(json!({"status": "disqualified"}));
            queue.join(user).await.refused("not_eligible");
        }
        disqualify(1).await.refused("not_waiting");
        disqualify(4).await.refused("not_waiting");
        site.redis.flush().await;
    }
    cheat.shows(json!({"status": "disqualified"})).await;
    queue.has_order(&["returner"]).await;
}

async fn clearing_empties_the_queue_once_and_leaves_it_open(site: Site) {
    let [a, b] = site.two_nodes().await;
    let queue = Queue::create(&a, json!({"boost": {"places": 1}})).await.patient();
    let invite = queue.line_up(&["winner", "amy", "bob"]).await.remove(2);
    queue.release(1, "first").await.ok();
    let (amy, board) = (b.watch("amy", "ticket:spring").await, b.watch("amy", "board:spring").await);

    queue.op_with("queue.clear", json!({"key": "first"})).await.has(json!({"cleared": 2}));
    amy.shows(json!({"status": "missed", "rank": null})).await;
    board.shows(json!({"status": "open", "waiting": 0, "remaining": 99, "next": []})).await;
    for _ in 0..2 {
        queue.join("amy").await.has(json!({"number": 4, "rank": 1}));
        queue.op_with("queue.clear", json!({"key": "first"})).await.has(json!({"cleared": 2}));
        queue.boost("friend", &invite).await.refused("not_waiting");
        queue.join("winner").await.refused("not_eligible");
        queue.has_statuses(&[("winner", "won"), ("amy", "waiting"), ("bob", "missed")]).await;
        site.redis.flush().await;
    }
    queue.release(5, "second").await.has(json!({"released": 1}));
}

async fn staff_act_in_their_own_stores_only(site: Site) {
    let node = site.node().await;
    Queue::create_with(&node, json!({"stores": ["north", "south"]})).await.line_up(&["amy", "bob"]).await;
    let (ours, theirs) =
        (node.login(&token::staff(&["south"])).await, node.login(&token::staff(&["east"])).await);
    for (op, mut fields) in [
        ("queue.list", json!({})),
        ("queue.find", json!({"number": 1})),
        ("queue.move", json!({"number": 2, "to_rank": 1})),
        ("queue.disqualify", json!({"number": 1})),
        ("queue.clear", json!({"key": "k"})),
    ] {
        fields["campaign"] = "spring".into();
        theirs.call(op, fields.clone()).await.refused("forbidden");
        ours.call(op, fields).await.ok();
    }
}
