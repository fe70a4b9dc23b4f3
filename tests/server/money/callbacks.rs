//! The cashier's callbacks: which are believed, and that each has one effect.

use futures_util::future::join_all;
use serde_json::json;

use super::shop::Shop;
use crate::support::cashier::{Cashier, Fault, OTHER_SECRET, SECRET, post_callback, signature};
use crate::support::clock::now_ms;
use crate::support::{Site, merged, on_every_database, on_sqlite};

on_every_database!(a_replayed_payment_callback_has_one_effect);
on_sqlite!(
    only_a_fresh_signed_callback_for_the_right_amount_opens_a_packet,
    a_payment_made_while_redis_is_down_is_kept
);

async fn a_replayed_payment_callback_has_one_effect(site: Site) {
    let cashier = Cashier::start().await;
    let ((_a, a), (_b, b)) = tokio::join!(Shop::real(&site, &cashier, &[]), Shop::real(&site, &cashier, &[]));
    let packet = a.unpaid(json!({"count": 2})).await;
    let replay = async || join_all([&a, &b].into_iter().cycle().take(10).map(|shop| shop.pay(&packet))).await;
    replay().await;
    a.shows(&packet, json!({"status": "open"})).await;
    a.grab("amy", &packet).await.ok();
    let half_grabbed = a.state(&packet).await;
    replay().await;
    assert_eq!(b.state(&packet).await, half_grabbed);

    b.grab("bob", &packet).await.ok();
    replay().await;
    let overtaken = json!({"type": "payment", "payment": packet.payment, "status": "closed"});
    assert_eq!(a.call_back(&overtaken).await, 200);
    a.payment_becomes(&packet, json!({"status": "paid", "refunding_fen": 0, "refunded_fen": 0})).await;
    a.grab("cat", &packet).await.refused("sold_out");
    a.settles_at(json!({"received_fen": 300, "wallets_fen": 300})).await;
}

async fn only_a_fresh_signed_callback_for_the_right_amount_opens_a_packet(site: Site) {
    let cashier = Cashier::start().await;
    let (node, shop) = Shop::real(&site, &cashier, &[]).await;
    cashier.fail_always("payment.query", Fault::Says(json!({"status": "pending"})));
    let packet = shop.unpaid(json!({})).await;
    let paid = cashier.end(&packet.payment, "paid");
    let (body, now_s) = (paid.to_string(), now_ms() / 1000);
    let good = signature(SECRET, "msg_1", now_s, &body);
    let with_signature = |text: String| [good[0].clone(), good[1].clone(), ("webhook-signature", text)];
    let other = signature(OTHER_SECRET, "msg_1", now_s, &body);
    for headers in [
        &[][..],
        &good[..2],
        &other,
        &with_signature("v1,".into()),
        &signature(SECRET, "msg_1", now_s, "{}"),
        &signature(SECRET, "msg_1", now_s - 400, &body),
        &signature(SECRET, "msg_1", now_s + 400, &body),
        &signature(SECRET, "msg_1", i64::MIN, &body),
    ] {
        assert_eq!(post_callback(node.address, headers, &body).await, 401, "{headers:?}");
    }
    for (changes, status) in [
        (json!({"amount_fen": 299}), 409),
        (json!({"amount_fen": 301}), 409),
        (json!({"payment": "missing"}), 404),
        (json!({"type": "gift"}), 400),
        (json!({"type": "refund", "number": packet.payment, "status": "succeeded"}), 404),
    ] {
        assert_eq!(shop.call_back(&merged(paid.clone(), changes.clone())).await, status, "{changes}");
    }
    shop.grab("amy", &packet).await.refused("not_open");
    shop.settles_at(json!({})).await;

    let while_rotating = with_signature(format!("{} {}", other[2].1, good[2].1));
    assert_eq!(post_callback(node.address, &while_rotating, &body).await, 200);
    shop.shows(&packet, json!({"status": "open"})).await;
}

async fn a_payment_made_while_redis_is_down_is_kept(mut site: Site) {
    let cashier = Cashier::start().await;
    let (_node, shop) = Shop::real(&site, &cashier, &[]).await;
    cashier.fail_always("payment.query", Fault::DropRequest);
    let shop = shop.patient();
    let packet = shop.unpaid(json!({})).await;
    site.redis.kill().await;
    shop.pay(&packet).await;
    site.redis.restart().await;
    shop.shows(&packet, json!({"status": "open"})).await;
    shop.settles_at(json!({"received_fen": 300, "held_fen": 300})).await;
}
