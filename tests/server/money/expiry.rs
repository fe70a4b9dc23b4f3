//! The end of a packet's lifetime.

use futures_util::future::join_all;
use serde_json::json;

use super::shop::{LEADER, Shop, amount_fen};
use crate::support::cashier::{Cashier, Fault};
use crate::support::clock::{assert_reached, now_ms, pass};
use crate::support::{Site, assert_has, on_every_database, on_sqlite};

on_every_database!(exactly_the_rest_is_refunded_with_grabs_in_flight);
on_sqlite!(a_packet_that_expires_while_all_is_down_is_refunded_once_under_one_number);

async fn exactly_the_rest_is_refunded_with_grabs_in_flight(site: Site) {
    const TOTAL_FEN: i64 = 1_000_000;
    let ((node, a), (_b, b)) = tokio::join!(Shop::sandbox(&site, &[]), Shop::sandbox(&site, &[]));
    let me = node.watch(LEADER, "me").await;
    let fields = json!({"total_fen": TOTAL_FEN, "count": 10_000, "split": "lucky", "expires_in_s": 5});
    let packet = a.open(fields).await;
    let screen = node.watch("onlooker", &packet.topic()).await;
    let early_fen = amount_fen(&b.grab("amy", &packet).await);
    let expires_at_ms = screen.state()["expires_at_ms"].as_i64().unwrap();

    pass(expires_at_ms - 200 - now_ms()).await;
    let grabbers = [&a, &b].into_iter().cycle().take(8).enumerate().map(async |(grabber, shop)| {
        let mut won_fen = 0;
        for n in 0.. {
            let grab = shop.grab(&format!("user{grabber}-{n}"), &packet).await;
            if grab.code().is_some() {
                grab.refused("expired");
                assert_reached(expires_at_ms);
                break;
            }
            won_fen += amount_fen(&grab);
        }
        won_fen
    });
    let grabbed_fen = early_fen + join_all(grabbers).await.iter().sum::<i64>();

    let rest_fen = TOTAL_FEN - grabbed_fen;
    screen.shows(json!({"status": "expired", "grabbed_fen": grabbed_fen, "luckiest": null})).await;
    let refunded = json!({"type": "refunded", "payment": packet.payment, "amount_fen": rest_fen, "reason": "packet_expired"});
    me.hears(json!([refunded])).await;
    a.payment_becomes(&packet, json!({"status": "paid", "refunding_fen": 0, "refunded_fen": rest_fen})).await;
    a.grab("amy", &packet).await.has(json!({"amount_fen": early_fen}));
    a.settles_at(json!({"received_fen": TOTAL_FEN, "wallets_fen": grabbed_fen, "refunded_fen": rest_fen}))
        .await;
}

async fn a_packet_that_expires_while_all_is_down_is_refunded_once_under_one_number(site: Site) {
    let cashier = Cashier::start().await;
    let (mut node, shop) = Shop::real(&site, &cashier, &[]).await;
    let shop = shop.patient();
    let emptied = shop.open(json!({"count": 1, "expires_in_s": 5})).await;
    shop.grab("amy", &emptied).await.ok();
    let packet = shop.open(json!({"expires_in_s": 5})).await;
    shop.grab("amy", &packet).await.ok();
    cashier.fail_always("refund.create", Fault::DropReply);
    // A query that lags behind the cashier's books leaves only the number to prevent a second refund.
    cashier.fail_always("refund.query", Fault::Says(json!({"status": "unknown"})));
    node.kill().await;
    site.redis.flush().await;
    pass(5000).await;

    node.restart().await;
    let first_try = cashier.called("refund.create", 1).await.remove(0);
    let expected = json!({"payment": packet.payment, "user": LEADER, "amount_fen": 200, "total_fen": 300});
    assert_has(&first_try, &expected);
    shop.payment_becomes(&packet, json!({"refunding_fen": 200, "refunded_fen": 0})).await;
    node.kill().await;
    let tries = cashier.calls("refund.create").len();
    cashier.mend("refund.create");

    node.restart().await;
    cashier.called("refund.create", tries + 1).await.iter().for_each(|retry| assert_eq!(*retry, first_try));
    shop.end(&cashier.accepts("refund").await, "succeeded").await;
    shop.settles_at(json!({"received_fen": 600, "wallets_fen": 400, "refunded_fen": 200})).await;
    shop.shows(&emptied, json!({"status": "emptied"})).await;
}
