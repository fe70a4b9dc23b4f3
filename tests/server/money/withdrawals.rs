//! Taking money out of the built-in wallet.

use futures_util::future::join_all;
use serde_json::json;

use super::shop::{Shop, becomes};
use crate::support::cashier::{Cashier, Fault};
use crate::support::{Site, assert_has, on_every_database, on_sqlite, token};

on_every_database!(
    the_longest_ids_and_names_can_grab_and_withdraw,
    a_withdrawal_that_fails_restores_the_balance_once,
    racing_withdrawals_respect_keys_balances_and_caps
);
on_sqlite!(
    a_withdrawal_holds_the_money_until_it_is_confirmed_and_queried,
    a_payout_that_the_cashier_does_not_know_is_sent_again,
    a_callback_may_overtake_the_reply_that_accepts_its_payout,
    the_bounds_of_a_withdrawal_hold,
);

async fn a_withdrawal_that_fails_restores_the_balance_once(site: Site) {
    let (cashier, cap) = (Cashier::start().await, ["--withdraw-daily-fen", "500"]);
    let ((mut node, a), (_b, b)) =
        tokio::join!(Shop::real(&site, &cashier, &cap), Shop::real(&site, &cashier, &cap));
    let packet = a.fund("amy", 500).await;
    let me = node.watch("amy", "me").await;
    let id = a.withdraw("amy", "first", 400).await.ok()["withdrawal"].take();
    let number = cashier.accepts("payout").await;
    assert_eq!(b.balance_fen("amy").await, 100);

    join_all([&a, &b].into_iter().cycle().take(10).map(|shop| shop.end(&number, "failed"))).await;
    me.hears(json!([{"type": "withdrawal", "withdrawal": id, "status": "failed", "amount_fen": 400}])).await;
    a.withdraw("amy", "first", 400).await.has(json!({"withdrawal": id, "status": "failed"}));
    let statement = json!([
        {"kind": "withdrawal_failed", "amount_fen": 400, "reference": id},
        {"kind": "withdrawal", "amount_fen": -400, "reference": id},
        {"kind": "grab", "amount_fen": 500, "reference": packet.id},
    ]);
    me.client.call("wallet.statement", json!({})).await.has(json!({"items": statement}));
    a.settles_at(json!({"received_fen": 500, "wallets_fen": 500})).await;

    b.withdraw("amy", "second", 500).await.ok();
    let number = cashier.accepts("payout").await;
    b.end(&number, "succeeded").await;
    for status in ["pending", "failed"] {
        assert_eq!(a.call_back(&json!({"type": "payout", "number": number, "status": status})).await, 200);
    }
    assert!(node.process.prints("the cashier reversed").await.contains(&number));
    a.settles_at(json!({"received_fen": 500, "paid_out_fen": 500})).await;
}

async fn racing_withdrawals_respect_keys_balances_and_caps(site: Site) {
    let cap = ["--withdraw-daily-fen", "500"];
    let ((_a, a), (_b, b)) = tokio::join!(Shop::sandbox(&site, &cap), Shop::sandbox(&site, &cap));
    let racers = || [&a, &b].into_iter().cycle().take(10).enumerate();
    for (user, funds_fen, code, refusals) in
        [("amy", 350, "insufficient_funds", 8), ("bob", 2000, "limit_reached", 6)]
    {
        a.fund(user, funds_fen).await;
        let repeats = join_all(racers().map(|(_, shop)| shop.withdraw(user, "first", 100))).await;
        repeats.iter().for_each(|repeat| repeat.has(json!({"withdrawal": repeats[0].ok()["withdrawal"]})));
        b.withdraw(user, "first", 101).await.refused("conflict");

        let others =
            join_all(racers().map(async |(n, shop)| shop.withdraw(user, &n.to_string(), 100).await)).await;
        assert_eq!(others.iter().filter_map(|reply| reply.code()).collect::<Vec<_>>(), vec![code; refusals]);
    }
    a.settles_at(json!({"received_fen": 2350, "wallets_fen": 1550, "paid_out_fen": 800})).await;
}

async fn a_withdrawal_holds_the_money_until_it_is_confirmed_and_queried(site: Site) {
    let cashier = Cashier::start().await;
    let (node, shop) = Shop::real(&site, &cashier, &[]).await;
    shop.fund("amy", 500).await;
    let me = node.watch("amy", "me").await;
    // The reply that is lost holds what the user needs in order to confirm.
    let confirm = Fault::Says(json!({"params": {"package": "confirm-me"}}));
    cashier.fail_next("payout.create", [Fault::DropReply, confirm]);
    let id = shop.withdraw("amy", "only", 400).await.ok()["withdrawal"].take();
    let withdrawal =
        async || shop.backend.call_as("amy", "withdrawal.get", json!({"withdrawal": id})).await.ok();

    becomes(json!({"status": "needs_confirmation", "params": {"package": "confirm-me"}}), withdrawal).await;
    let payout = json!({"user": "amy", "amount_fen": 400, "reason": "withdrawal"});
    assert_has(&cashier.calls("payout.create").into(), &json!([payout, payout]));
    shop.settles_at(json!({"received_fen": 500, "wallets_fen": 100, "withdrawing_fen": 400})).await;

    cashier.end(&cashier.accepts("payout").await, "succeeded");
    me.hears(json!([{"status": "needs_confirmation"}, {"withdrawal": id, "status": "succeeded"}])).await;
    assert_eq!(withdrawal().await["status"], "succeeded");
    shop.settles_at(json!({"received_fen": 500, "wallets_fen": 100, "paid_out_fen": 400})).await;
}

async fn a_payout_that_the_cashier_does_not_know_is_sent_again(site: Site) {
    let cashier = Cashier::start().await;
    let (_node, shop) = Shop::real(&site, &cashier, &[]).await;
    shop.fund("amy", 500).await;
    cashier.fail_next("payout.create", [Fault::Says(json!({"status": "succeeded"}))]);
    shop.withdraw("amy", "only", 500).await.ok();
    cashier.accepts("payout").await;
    let calls = cashier.calls("payout.create");
    assert_eq!(calls, [calls[0].clone(), calls[0].clone()]);
    shop.settles_at(json!({"received_fen": 500, "withdrawing_fen": 500})).await;
}

async fn a_callback_may_overtake_the_reply_that_accepts_its_payout(site: Site) {
    let cashier = Cashier::start().await;
    let (_node, shop) = Shop::real(&site, &cashier, &[]).await;
    shop.fund("amy", 500).await;
    cashier.fail_next("payout.create", [Fault::Delay(500)]);
    let fail_at_once = async { shop.end(&cashier.accepts("payout").await, "failed").await };
    tokio::join!(shop.withdraw("amy", "only", 500), fail_at_once).0.ok();

    let finished = async || {
        site.database.integer("SELECT COUNT(*) FROM jobs WHERE id IN (SELECT id FROM transfers)").await.into()
    };
    becomes(json!(0), finished).await;
    shop.withdraw("amy", "only", 500).await.has(json!({"status": "failed"}));
    shop.settles_at(json!({"received_fen": 500, "wallets_fen": 500})).await;
}

async fn the_bounds_of_a_withdrawal_hold(site: Site) {
    let (_node, shop) = Shop::sandbox(&site, &[]).await;
    shop.withdraw("amy", "key", 10).await.refused("insufficient_funds");
    for _ in 0..11 {
        shop.fund("amy", 20_000).await;
    }
    for amount_fen in [i64::MIN, -10, 0, 9, 20_001, i64::MAX] {
        shop.withdraw("amy", "key", amount_fen).await.refused("bad_request");
    }
    for n in 0..10 {
        shop.withdraw("amy", &n.to_string(), 20_000).await.ok();
    }
    shop.withdraw("amy", "key", 10).await.refused("limit_reached");

    let (_node, narrow) =
        Shop::sandbox(&site, &["--withdraw-min-fen", "50", "--withdraw-max-fen", "50"]).await;
    narrow.fund("bob", 100).await;
    narrow.withdraw("bob", "key", 49).await.refused("bad_request");
    narrow.withdraw("bob", "key", 51).await.refused("bad_request");
    narrow.withdraw("bob", "key", 50).await.ok();
}

async fn the_longest_ids_and_names_can_grab_and_withdraw(site: Site) {
    let (node, shop) = Shop::sandbox(&site, &[]).await;
    let (user, name, chat) = ("u".repeat(128), "🧧".repeat(128), "群".repeat(256));
    let packet = shop.open(json!({"as": {"user": user}, "bind_chat": true, "greeting": name})).await;
    let claims = json!({"sub": user, "name": name, "avatar": "🧧".repeat(512), "chat": chat});
    let client = node.login(&token::sign(claims)).await;
    client.call("packet.grab", packet.named()).await.ok();
    client.call("wallet.withdraw", json!({"key": name, "amount_fen": 100})).await.ok();
    shop.settles_at(json!({"received_fen": 300, "held_fen": 200, "paid_out_fen": 100})).await;
}
