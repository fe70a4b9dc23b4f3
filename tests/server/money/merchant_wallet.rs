//! `--wallet cashier`: the merchant's own account system in place of the built-in wallet.

use serde_json::json;

use super::shop::Shop;
use crate::support::cashier::{Cashier, Fault, Flaw};
use crate::support::process::run;
use crate::support::{Site, assert_has, merged, on_every_database, on_sqlite};

on_every_database!(each_grab_is_paid_out_once, it_is_refused_while_built_in_wallets_hold_money);
on_sqlite!(wallet_operations_pass_through);

const FLAGS: [&str; 2] = ["--wallet", "cashier"];

async fn each_grab_is_paid_out_once(site: Site) {
    let cashier = Cashier::start().await;
    let (_node, shop) = Shop::real(&site, &cashier, &FLAGS).await;
    let packet = shop.open(json!({})).await;
    cashier.fail_next("payout.create", [Fault::DropRequest]);
    shop.grab("amy", &packet).await.has(json!({"amount_fen": 100}));
    shop.grab("amy", &packet).await.has(json!({"amount_fen": 100}));
    let payout = json!({"user": "amy", "amount_fen": 100, "reason": "grab", "reference": packet.id});
    assert_has(&cashier.called("payout.create", 2).await.into(), &json!([payout, payout]));
    shop.end(&cashier.accepts("payout").await, "succeeded").await;

    shop.grab("bob", &packet).await.ok();
    shop.end(&cashier.accepts("payout").await, "failed").await;
    let job = shop.parked_job().await;
    shop.settles_at(
        json!({"received_fen": 300, "held_fen": 100, "withdrawing_fen": 100, "paid_out_fen": 100}),
    )
    .await;
    shop.retry(&job).await.ok();
    shop.end(&cashier.accepts("payout").await, "succeeded").await;
    shop.settles_at(json!({"received_fen": 300, "held_fen": 100, "paid_out_fen": 200})).await;
    assert_eq!(cashier.moved_fen("payout"), 200);
}

async fn wallet_operations_pass_through(site: Site) {
    let cashier = Cashier::start().await;
    let (node, _) = Shop::real(&site, &cashier, &FLAGS).await;
    let amy = node.shopper("amy").await;
    let withdrawal = json!({"withdrawal": "w1", "status": "pending", "amount_fen": 50, "created_at_ms": 1});
    let line = json!({"kind": "grab", "amount_fen": 70, "reference": "p1", "at_ms": 1});
    for (op, fields, result) in [
        ("wallet.get", json!({}), json!({"balance_fen": 70})),
        ("wallet.statement", json!({"limit": 5}), json!({"items": [line], "next": null})),
        ("wallet.withdraw", json!({"key": "k", "amount_fen": 50}), withdrawal.clone()),
        ("withdrawal.get", json!({"withdrawal": "w1"}), withdrawal.clone()),
        ("withdrawal.list", json!({}), json!({"items": [withdrawal], "next": null})),
    ] {
        cashier.fail_next(op, [Fault::Says(json!({"ok": result}))]);
        amy.call(op, fields.clone()).await.has(result);
        amy.call(op, merged(fields.clone(), json!({"user": "bob"}))).await.refused("bad_request");
        assert_has(&cashier.calls(op).into(), &json!([merged(fields, json!({"user": "amy"}))]));
    }

    let refusal = json!({"error": {"code": "insufficient_funds", "message": "余额不足"}});
    let forged = Fault::Flawed(Flaw::Unsigned, json!({"ok": withdrawal}));
    cashier.fail_next("wallet.withdraw", [Fault::Says(refusal), forged]);
    let withdraw = async || amy.call("wallet.withdraw", json!({"key": "k2", "amount_fen": 50})).await;
    withdraw().await.refused_naming("insufficient_funds", "余额不足");
    withdraw().await.refused("unavailable");
}

async fn it_is_refused_while_built_in_wallets_hold_money(site: Site) {
    let cashier = Cashier::start().await;
    let (_node, shop) = Shop::real(&site, &cashier, &[]).await;
    shop.fund("amy", 100).await;
    run(&mut cashier.serve(&site, &FLAGS)).await.failure("wallet");
    // A withdrawal under way may yet fail, and put its money back.
    shop.withdraw("amy", "all", 100).await.ok();
    run(&mut cashier.serve(&site, &FLAGS)).await.failure("wallet");

    shop.end(&cashier.accepts("payout").await, "succeeded").await;
    shop.settles_at(json!({"received_fen": 100, "paid_out_fen": 100})).await;
    cashier.node(&site, &FLAGS).await;
}
