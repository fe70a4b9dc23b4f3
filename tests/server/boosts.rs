//! Boosts: how far they move a ticket, and who may give them.

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;

use crate::support::queue::{pipelined, users};
use crate::support::{Queue, Site, on_every_database, on_sqlite};

on_every_database!(
    ten_thousand_boosts_into_one_gap_stay_exact,
    the_owner_hears_who_boosted_them,
    caps_hold_when_boosts_race_on_two_nodes,
    caps_carry_over_to_a_new_ticket
);
on_sqlite!(
    a_boost_by_places_moves_exactly_that_far_and_stops_at_the_front,
    a_boost_by_seconds_passes_only_those_who_joined_that_recently,
    refusals_come_in_a_fixed_order_and_change_nothing,
    caps_default_to_ten_a_ticket_and_three_a_helper,
    a_campaign_without_boosts_refuses_them,
    an_altered_invite_is_refused
);

async fn a_boost_by_places_moves_exactly_that_far_and_stops_at_the_front(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({"boost": {"places": 3}})).await;
    let invite = queue.line_up(&["a", "b", "c", "d", "e", "amy"]).await.remove(5);

    queue.boost("first", &invite).await.has(json!({"from_rank": 6, "to_rank": 3}));
    queue.has_order(&["a", "b", "amy", "c", "d", "e"]).await;
    queue.boost("second", &invite).await.has(json!({"from_rank": 3, "to_rank": 1}));
    queue.boost("third", &invite).await.has(json!({"from_rank": 1, "to_rank": 1}));
    queue.join("amy").await.has(json!({"number": 6, "rank": 1, "boosts": 3}));
}

async fn a_boost_by_seconds_passes_only_those_who_joined_that_recently(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({"boost": {"seconds": 2}})).await;
    queue.join("early").await.ok();
    // The gap between the joins is the thing under test.
    tokio::time::sleep(Duration::from_millis(2100)).await;
    let pair = tokio::join!(queue.join("amy"), queue.join("bob"));
    let last = std::cmp::max_by_key(pair.0, pair.1, |joined| joined.number());

    queue.boost("friend", &last.invite()).await.has(json!({"from_rank": 3, "to_rank": 2}));
    queue.status("early").await.has(json!({"rank": 1}));
}

async fn ten_thousand_boosts_into_one_gap_stay_exact(site: Site) {
    const MOVERS: usize = 10_000;
    let node = site.node().await;
    let queue = Queue::create(&node, json!({"boost": {"places": 1, "max_per_helper": MOVERS}})).await;
    queue.join("front").await.ok();
    queue.join("passed").await.ok();
    let passed = node.watch("passed", "ticket:spring").await;
    let mut movers = pipelined(users("u", MOVERS), async |user| (queue.join(&user).await, user)).await;
    movers.sort_by_key(|(joined, _)| joined.number());

    // Each in turn passes the same ticket, and so halves what is left of the gap in front of it.
    pipelined(movers.iter().zip(2..), async |((joined, _), rank)| {
        queue.boost("friend", &joined.invite()).await.has(json!({"from_rank": rank + 1, "to_rank": rank}));
    })
    .await;
    passed.shows(json!({"rank": MOVERS + 2})).await;
    let order: Vec<_> =
        ["front"].into_iter().chain(movers.iter().map(|(_, user)| user.as_str())).chain(["passed"]).collect();
    queue.has_order(&order).await;

    // A repeated join reads its rank from Redis, here from one that was rebuilt in many chunks.
    site.redis.flush().await;
    let queue = queue.patient();
    pipelined(order.iter().zip(1..).step_by(7), async |(user, rank)| {
        queue.join(user).await.has(json!({"rank": rank}));
    })
    .await;
}

async fn the_owner_hears_who_boosted_them(site: Site) {
    let [a, b] = site.two_nodes().await;
    let queue = Queue::create(&a, json!({"boost": {"places": 1}})).await;
    let invite = queue.line_up(&["first", "bob", "amy"]).await.remove(2);
    let (amy, bob) = (b.watch("amy", "ticket:spring").await, b.watch("bob", "ticket:spring").await);

    for friend in ["小明", "Lee"] {
        a.shopper(friend).await.call("queue.boost", json!({"invite": invite})).await.ok();
    }
    amy.hears(json!([
        {"type": "boosted", "by": "小*", "from_rank": 3, "to_rank": 2},
        {"type": "boosted", "by": "L*", "from_rank": 2, "to_rank": 1},
    ]))
    .await;
    amy.shows(json!({"rank": 1, "boosts": 2})).await;
    bob.shows(json!({"rank": 3, "boosts": 0})).await;
    bob.hears(json!([])).await;
}

async fn refusals_come_in_a_fixed_order_and_change_nothing(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({"boost": {"places": 1, "max_per_ticket": 1}})).await;
    let invite = queue.line_up(&["a", "b", "amy"]).await.remove(2);
    queue.boost("friend", &invite).await.ok();

    queue.boost("other", &invite).await.refused("limit_reached");
    queue.boost("friend", &invite).await.refused("already_boosted");
    queue.boost("amy", &invite).await.refused("self_boost");
    queue.status("amy").await.has(json!({"rank": 2, "boosts": 1}));

    queue.release(2, "first").await.ok();
    for helper in ["other", "friend", "amy"] {
        queue.boost(helper, &invite).await.refused("not_waiting");
    }
}

async fn caps_default_to_ten_a_ticket_and_three_a_helper(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({"boost": {"seconds": 60}})).await;
    let invites = queue.line_up(&users("u", 5)).await;
    for helper in users("friend", 10) {
        queue.boost(&helper, &invites[0]).await.ok();
    }
    queue.boost("keen", &invites[0]).await.refused("limit_reached");
    for invite in &invites[1..4] {
        queue.boost("keen", invite).await.ok();
    }
    queue.boost("keen", &invites[4]).await.refused("limit_reached");
}

async fn caps_hold_when_boosts_race_on_two_nodes(site: Site) {
    let [a, b] = site.two_nodes().await;
    let on_a =
        Queue::create(&a, json!({"boost": {"places": 1, "max_per_ticket": 5, "max_per_helper": 4}})).await;
    let on_b = on_a.through(&b).await;
    let invites = on_a.line_up(&users("u", 20)).await;
    let accepted = async |boosts: Vec<(String, &String)>| {
        let both = boosts.iter().flat_map(|(helper, invite)| [&on_a, &on_b].map(|q| q.boost(helper, invite)));
        join_all(both).await.iter().filter(|reply| reply.code().is_none()).count()
    };

    assert_eq!(
        accepted(users("friend", 20).into_iter().map(|helper| (helper, &invites[0])).collect()).await,
        5
    );
    on_b.status("u0").await.has(json!({"boosts": 5}));
    assert_eq!(accepted(vec![("twice".to_owned(), &invites[1]); 10]).await, 1);
    assert_eq!(accepted(invites[2..].iter().map(|invite| ("keen".to_owned(), invite)).collect()).await, 4);
}

async fn caps_carry_over_to_a_new_ticket(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({"boost": {"places": 1, "max_per_ticket": 2}})).await;
    queue.boost("first", &queue.join("amy").await.invite()).await.ok();
    queue.leave("amy").await.ok();

    let invite = queue.join("amy").await.invite();
    queue.boost("first", &invite).await.refused("already_boosted");
    queue.boost("second", &invite).await.ok();
    queue.boost("third", &invite).await.refused("limit_reached");
    queue.status("amy").await.has(json!({"boosts": 1}));
}

async fn a_campaign_without_boosts_refuses_them(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({})).await;
    queue.boost("friend", &queue.join("amy").await.invite()).await.refused("not_eligible");
}

async fn an_altered_invite_is_refused(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({"boost": {"places": 1}})).await;
    let invite = queue.line_up(&["amy", "bob"]).await.remove(1);

    let mut altered = vec!["nonsense".to_owned(), invite[1..].to_owned()];
    for (index, old) in invite.char_indices() {
        altered.push(format!(
            "{}{}{}",
            &invite[..index],
            if old == 'A' { 'Q' } else { 'A' },
            &invite[index + 1..]
        ));
    }
    for invite in altered {
        queue.boost("friend", &invite).await.refused("bad_invite");
    }
    queue.has_order(&["amy", "bob"]).await;
}
