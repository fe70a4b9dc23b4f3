//! Payments through the http cashier: creating, polling, closing and paying too late.

use serde_json::json;

use super::shop::{LEADER, Packet, Shop};
use crate::support::cashier::{Cashier, Fault, Flaw};
use crate::support::clock::now_ms;
use crate::support::{Site, assert_has, on_every_database, on_sqlite};

on_every_database!(a_payment_that_comes_after_closing_is_refunded_and_the_payer_is_told);
on_sqlite!(
    a_payment_whose_callback_never_comes_is_found_by_polling,
    a_creation_that_the_cashier_fails_is_repeated_under_one_id,
    a_reply_that_is_not_the_cashiers_word_opens_nothing,
    money_found_while_closing_is_not_lost,
    the_sandbox_refunds_a_late_payment_once,
);

const SHORT_TIMEOUT: [&str; 2] = ["--payment-timeout-s", "1"];

async fn a_payment_whose_callback_never_comes_is_found_by_polling(site: Site) {
    let cashier = Cashier::start().await;
    let (mut node, shop) = Shop::real(&site, &cashier, &[]).await;
    let shop = shop.patient();
    let created = shop.create(json!({"expires_in_s": 60})).await;
    let packet = Packet::created(&created);
    created.has(json!({"payment": {"amount_fen": 300, "params": {"prepay": packet.payment}}}));
    let order = json!({"payment": packet.payment, "user": LEADER, "amount_fen": 300});
    assert_has(&cashier.calls("payment.create").into(), &json!([order]));
    node.kill().await;

    let paid_at_ms = now_ms();
    cashier.end(&packet.payment, "paid");
    node.restart().await;
    shop.shows(&packet, json!({"status": "open"})).await;
    assert!(shop.state(&packet).await["expires_at_ms"].as_i64().unwrap() >= paid_at_ms + 60_000);
    shop.settles_at(json!({"received_fen": 300, "held_fen": 300})).await;
}

async fn a_creation_that_the_cashier_fails_is_repeated_under_one_id(site: Site) {
    let cashier = Cashier::start().await;
    let (_node, shop) = Shop::real(&site, &cashier, &["--packet-daily-fen", "300"]).await;
    cashier.fail_always("payment.create", Fault::DropReply);
    shop.create(json!({"key": "only"})).await.refused("unavailable");
    cashier.mend("payment.create");

    let packet = shop.open(json!({"key": "only"})).await;
    assert!(cashier.called("payment.create", 2).await.iter().all(|call| call["payment"] == packet.payment));
    shop.settles_at(json!({"received_fen": 300, "held_fen": 300})).await;
}

async fn a_reply_that_is_not_the_cashiers_word_opens_nothing(site: Site) {
    let cashier = Cashier::start().await;
    let (_node, shop) = Shop::real(&site, &cashier, &[]).await;
    let flaws = [Flaw::Unsigned, Flaw::OtherSecret, Flaw::OtherId, Flaw::Status(500), Flaw::Status(307)];
    let mut faults =
        flaws.map(|flaw| Fault::Flawed(flaw, json!({"status": "paid", "amount_fen": 300}))).to_vec();
    let wrong = [json!({"status": "paid"}), json!({"status": "paid", "amount_fen": 299}), json!("paid")];
    faults.extend(wrong.map(Fault::Says));
    let count = faults.len();
    cashier.fail_next("payment.query", faults);
    for _ in 0..count {
        shop.unpaid(json!({})).await;
    }

    cashier.called("payment.query", 2 * count - 1).await;
    shop.settles_at(json!({})).await;
}

async fn a_payment_that_comes_after_closing_is_refunded_and_the_payer_is_told(site: Site) {
    let cashier = Cashier::start().await;
    let (node, shop) = Shop::real(&site, &cashier, &SHORT_TIMEOUT).await;
    let me = node.watch(LEADER, "me").await;
    let packet = shop.unpaid(json!({})).await;
    node.watch("amy", &packet.topic()).await.shows(json!({"status": "expired"})).await;
    shop.payment_becomes(&packet, json!({"status": "closed"})).await;
    assert_has(&cashier.calls("payment.close")[0], &json!({"payment": packet.payment}));

    shop.pay(&packet).await;
    let number = cashier.accepts("refund").await;
    shop.settles_at(json!({"received_fen": 300, "refunding_fen": 300})).await;
    assert!(me.pushes().is_empty(), "accepted is not done");
    shop.end(&number, "succeeded").await;
    shop.pay(&packet).await;

    me.hears(
        json!([{"type": "refunded", "payment": packet.payment, "amount_fen": 300, "reason": "too_late"}]),
    )
    .await;
    shop.grab("amy", &packet).await.refused("expired");
    shop.payment_becomes(&packet, json!({"status": "paid", "refunding_fen": 0, "refunded_fen": 300})).await;
    shop.settles_at(json!({"received_fen": 300, "refunded_fen": 300})).await;
}

async fn money_found_while_closing_is_not_lost(site: Site) {
    let cashier = Cashier::start().await;
    let (_node, shop) = Shop::real(&site, &cashier, &SHORT_TIMEOUT).await;
    cashier.fail_always("payment.query", Fault::Says(json!({"status": "pending"})));
    cashier.fail_always("payment.close", Fault::DropRequest);
    let packet = shop.unpaid(json!({})).await;
    cashier.called("payment.close", 1).await;
    cashier.end(&packet.payment, "paid");
    cashier.mend("payment.close");

    shop.shows(&packet, json!({"status": "open"})).await;
    shop.settles_at(json!({"received_fen": 300, "held_fen": 300})).await;
}

async fn the_sandbox_refunds_a_late_payment_once(site: Site) {
    let (_node, shop) = Shop::sandbox(&site, &SHORT_TIMEOUT).await;
    let packet = shop.unpaid(json!({})).await;
    shop.payment_becomes(&packet, json!({"status": "closed"})).await;
    tokio::join!(shop.pay(&packet), shop.pay(&packet));
    shop.payment_becomes(&packet, json!({"refunded_fen": 300})).await;
    shop.pay(&packet).await;
    shop.grab("amy", &packet).await.refused("expired");
    shop.settles_at(json!({"received_fen": 300, "refunded_fen": 300})).await;
}
