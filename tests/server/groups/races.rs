use futures_util::future::join_all;
use serde_json::{Value, json};

use super::shop::{self, group_of};
use crate::support::clock::{now_ms, pass};
use crate::support::queue::users;
use crate::support::{Reply, Site, on_every_database, on_sqlite};

on_every_database!(expiry_and_the_last_payment_give_one_outcome);
on_sqlite!(
    a_crowd_on_two_nodes_gets_only_the_seats_and_the_stock_that_exist,
    a_refund_and_a_pickup_never_both_succeed
);

/// The results of those that succeeded. All others must be refused with `code`.
fn winners(replies: Vec<Reply>, code: &str) -> Vec<Value> {
    replies.iter().filter(|reply| reply.code() != Some(code)).map(Reply::ok).collect()
}

async fn a_crowd_on_two_nodes_gets_only_the_seats_and_the_stock_that_exist(site: Site) {
    let (nodes, shops) = shop::start_two(&site, json!({"stock": 10})).await;
    let (group, _) = shops[0].gather(&["amy", "bob"]).await;
    let screen = nodes[1].watch("zed", &format!("group:{group}")).await;
    let crowd = users("u", 60);
    let crowd = || crowd.iter().zip(shops.iter().cycle());

    let seats = winners(join_all(crowd().map(|(user, shop)| shop.join(user, &group))).await, "full");
    assert_eq!(seats.len(), 1);
    join_all(shops.iter().map(|shop| shop.pay(&seats[0]))).await;
    screen.shows(json!({"status": "formed", "filled": 3, "held": 0})).await;

    shops[0].edit(json!({"max_per_user": 2})).await.ok();
    assert_eq!(winners(join_all(crowd().map(|(user, shop)| shop.open(user))).await, "sold_out").len(), 7);
    shops[0].edit(json!({"stock": 100})).await.ok();
    assert_eq!(winners(join_all(crowd().map(|(_, shop)| shop.open("zed"))).await, "limit_reached").len(), 2);
    shops[1].balances(0, 3000, 0).await;
}

async fn expiry_and_the_last_payment_give_one_outcome(site: Site) {
    const GROUPS: i64 = 20;
    let (_nodes, shops) = shop::start_two(&site, json!({"size": 2, "max_per_user": GROUPS})).await;
    let mut last_seats = Vec::new();
    for _ in 0..GROUPS {
        let (group, _) = shops[0].gather(&["amy"]).await;
        last_seats.push(shops[1].join("bob", &group).await.ok());
    }
    // The campaign's end is every group's expiry, and can be set once they are all ready.
    let ends_at_ms = now_ms() + 2000;
    let changes = json!({"ends_at_ms": ends_at_ms});
    shops[0].call("campaign.edit", json!({"campaign": "fruit", "changes": changes})).await.ok();
    let outcomes = join_all(last_seats.iter().zip(0..).map(async |(seat, index)| {
        let shop = &shops[index as usize % 2];
        pass(ends_at_ms - now_ms() + (index - GROUPS * 2 / 3) * 10).await;
        shop.pay(seat).await;
        shop.awaits("get", json!({"topic": "board:fruit"}), json!({"state": {"open_groups": 0}})).await;
        shop.state(&group_of(seat)).await["status"].take()
    }))
    .await;

    let formed = outcomes.iter().filter(|status| *status == "formed").count() as i64;
    shops[0].balances(0, formed * 2000, (GROUPS - formed) * 2000).await;
    assert_eq!(shops[0].events("group_ended").await.len() as i64, GROUPS);
    assert_eq!(shops[0].events("refunded").await.len() as i64, (GROUPS - formed) * 2);
    assert_eq!(shops[0].rewards("bob").await.len() as i64, formed);
    assert_eq!(shops[1].board().await["remaining"], 100 - formed * 2);
}

async fn a_refund_and_a_pickup_never_both_succeed(site: Site) {
    let (_nodes, [first, second]) = shop::start_two(&site, json!({"size": 10})).await;
    let members = users("u", 10);
    let (group, _) = first.gather(&members.iter().map(String::as_str).collect::<Vec<_>>()).await;
    let mut refunds = 0;
    for user in &members {
        let code = first.has_rewards(user, json!([{}])).await[0]["code"].take();
        let pickup = second.call("reward.redeem", json!({"code": code, "key": user}));
        let (refund, pickup) = tokio::join!(first.refund(user, &group), pickup);
        let codes = (refund.code(), pickup.code());
        assert!(matches!(codes, (None, Some("expired")) | (Some("already_redeemed"), None)), "{codes:?}");
        refunds += i64::from(refund.code().is_none());
    }
    first.balances(0, (10 - refunds) * 1000, refunds * 1000).await;
}
