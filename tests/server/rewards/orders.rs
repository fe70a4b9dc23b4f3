use serde_json::{Value, json};

use super::counter::{Counter, free_order, order};
use crate::support::{Reply, Site, merged, on_every_database, on_sqlite, token};

on_every_database!(
    refunding_an_order_takes_back_what_it_earned,
    refunding_an_order_gives_back_what_was_spent_on_it,
    a_refunded_order_earns_no_consolation
);
on_sqlite!(a_refund_that_races_the_win_leaves_no_usable_reward);

fn with_minimum_spend() -> Value {
    json!({"reward": free_order(), "queue": {"min_spend_fen": 1000}})
}

async fn refund(counter: &Counter, order: &str) -> Reply {
    counter.backend.call("order.refund", json!({"order": order})).await
}

async fn refunding_an_order_takes_back_what_it_earned(site: Site) {
    let counter = Counter::start(&site, with_minimum_spend()).await;
    let queue = &counter.queue;
    for user in ["amy", "bob", "cat", "dan"] {
        queue.join_with(user, order(user, 1000)).await.ok();
    }
    let (unused, used) = (counter.release("amy").await, counter.release("bob").await);
    counter.redeem(&used, "k", json!({})).await.ok();

    refund(&counter, "cat").await.has(json!({"reversed": 0, "withdrawn": 1, "voided": 0, "flagged": 0}));
    queue.status("cat").await.has(json!({"status": "left"}));
    queue.join_with("cat", order("another", 1000)).await.ok();
    refund(&counter, "amy").await.has(json!({"withdrawn": 0, "voided": 1, "flagged": 0}));
    refund(&counter, "bob").await.has(json!({"withdrawn": 0, "voided": 0, "flagged": 1}));
    for repeated in ["amy", "bob", "cat"] {
        refund(&counter, repeated).await.ok();
    }
    queue.has_order(&["dan", "cat"]).await;
    counter.find(&unused).await.has(json!({"status": "void"}));
    counter.find(&used).await.has(json!({"status": "redeemed", "flagged": true}));
    assert_eq!(counter.clerk.list("reward.flagged", json!({}), "reward").await, json!([used["reward"]]));
    assert_eq!(counter.clerk.list("reward.flagged", json!({}), "code").await, json!([""]));
    let stranger = counter.node.login(&token::staff(&["east"])).await;
    assert_eq!(stranger.list("reward.flagged", json!({}), "reward").await, json!([]));

    refund(&counter, "early").await.ok();
    queue.join_with("eve", order("early", 1000)).await.refused("not_eligible");
}

async fn refunding_an_order_gives_back_what_was_spent_on_it(site: Site) {
    let counter = Counter::start(&site, json!({"reward": free_order()})).await;
    let report = async |orders| counter.backend.call("order.report", json!({"orders": orders})).await;
    let sale = json!({"id": "o1", "user": "amy", "amount_fen": 2000, "store": "north"});
    report(vec![sale.clone(); 2]).await.ok();
    report(vec![sale.clone()]).await.ok();
    report(vec![sale; 501]).await.refused("bad_request");
    assert_eq!(site.database.integer("SELECT COUNT(*) FROM orders").await, 1);

    let reward = counter.win("amy").await;
    counter.redeem(&reward, "a", json!({"order": order("o1", 2000)})).await.ok();
    refund(&counter, "o1").await.has(json!({"reversed": 1}));
    counter.redeem(&reward, "b", json!({"order": order("o2", 2000)})).await.ok();
    refund(&counter, "o1").await.ok();
    counter.find(&reward).await.has(json!({"status": "redeemed", "redemption": {"order": {"id": "o2"}}}));
}

async fn a_refund_that_races_the_win_leaves_no_usable_reward(site: Site) {
    let counter = Counter::start(&site, with_minimum_spend()).await;
    counter.queue.edit_rules(json!({"release": {"mode": "auto", "per_minute": 600_000}})).await.ok();
    for index in 0..30 {
        let user = format!("u{index}");
        let (_, refunded) =
            tokio::join!(counter.queue.join_with(&user, order(&user, 1000)), refund(&counter, &user));
        refunded.ok();
        assert_ne!(counter.queue.status(&user).await.ok()["status"], "waiting");
        counter
            .backend
            .awaits("reward.list", json!({"as": user, "status": "available"}), json!({"items": []}))
            .await;
    }
}

async fn a_refunded_order_earns_no_consolation(site: Site) {
    let counter =
        Counter::start(&site, merged(with_minimum_spend(), json!({"consolation": free_order()}))).await;
    for user in ["amy", "bob", "cat"] {
        counter.queue.join_with(user, order(user, 1000)).await.ok();
    }
    counter.queue.op_with("queue.clear", json!({"key": "k"})).await.ok();
    refund(&counter, "amy").await.ok();
    counter.queue.op("campaign.end").await.ok();
    counter.backend.has_events("reward", json!([{"user": "bob"}, {"user": "cat"}])).await;
    refund(&counter, "bob").await.has(json!({"voided": 1}));
}
