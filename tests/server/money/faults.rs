//! Every fen under crashes, a Redis that loses writes, and a cashier that cannot be relied on.

use std::cell::Cell;

use futures_util::future::join_all;
use rand::RngExt;
use rand::seq::SliceRandom;
use serde_json::json;
use tokio::sync::watch;

use super::shop::{Shop, amount_fen};
use crate::simulation::seeded_rng;
use crate::support::cashier::Cashier;
use crate::support::queue::{pipelined, users};
use crate::support::{Site, on_every_database, on_sqlite, until};

on_every_database!(
    a_rush_outlives_a_killed_node_and_a_redis_rolled_back,
    the_books_agree_with_a_cashier_that_drops_delays_repeats_and_reorders,
);
on_sqlite!(the_loss_of_any_one_key_of_a_packet_pays_no_share_twice);

async fn a_rush_outlives_a_killed_node_and_a_redis_rolled_back(site: Site) {
    const TOTAL_FEN: i64 = 500_000;
    let ((mut node, a), (_b, b)) = tokio::join!(Shop::sandbox(&site, &[]), Shop::sandbox(&site, &[]));
    let shops = [a.patient(), b.patient()];
    let packet = shops[0].open(json!({"total_fen": TOTAL_FEN, "count": 1000, "split": "lucky"})).await;
    let users = users("user", 5000);
    let (answered, some_were_cut_off) = (watch::Sender::new(0), Cell::new(false));
    let wave = async |from: usize, to: usize| {
        pipelined(from..to, async |n| {
            let grab = shops[n % 2].grab(&users[n], &packet).await;
            some_were_cut_off.update(|so_far| so_far || grab.repeated);
            answered.send_modify(|count| *count += 1);
            if grab.code() == Some("sold_out") { 0 } else { amount_fen(&grab) }
        })
        .await
    };
    let after = async |count| drop(answered.subscribe().wait_for(|answered| *answered >= count).await);

    // Waves keep the shares from running out before each fault has struck.
    let mut won_fen = wave(0, 200).await;
    site.redis.save_snapshot().await;
    let kill = async {
        after(250).await;
        node.kill().await;
        node.restart().await;
    };
    won_fen.extend(tokio::join!(wave(200, 550), kill).0);
    assert!(some_were_cut_off.get());
    let epoch_before = site.database.integer("SELECT MAX(epoch) FROM cursors").await;
    let roll_back = async {
        after(570).await;
        site.redis.restore_snapshot().await;
    };
    won_fen.extend(tokio::join!(wave(550, 900), roll_back).0);
    won_fen.extend(wave(900, 5000).await);
    assert!(site.database.integer("SELECT MAX(epoch) FROM cursors").await > epoch_before);

    assert_eq!(won_fen.iter().filter(|&&fen| fen > 0).count(), 1000);
    assert_eq!(won_fen.iter().sum::<i64>(), TOTAL_FEN);
    assert_eq!(pipelined(&users, async |user| shops[1].balance_fen(user).await).await, won_fen);
    site.redis.restore_snapshot().await;
    assert_eq!(wave(0, 1200).await, won_fen[..1200]);
    shops[0].settles_at(json!({"received_fen": TOTAL_FEN, "wallets_fen": TOTAL_FEN})).await;
}

async fn the_books_agree_with_a_cashier_that_drops_delays_repeats_and_reorders(site: Site) {
    const LEADERS: i64 = 12;
    let (cashier, rng) = (Cashier::start().await, &mut seeded_rng());
    let ((_a, a), (_b, b)) = tokio::join!(Shop::real(&site, &cashier, &[]), Shop::real(&site, &cashier, &[]));
    let shops = [a.patient(), b.patient()];
    cashier.turn_unruly(seeded_rng());

    let shoppers = join_all((0..LEADERS as usize).map(async |n| {
        let (shop, user) = (&shops[n % 2], format!("user{n}"));
        let packet = shop.unpaid(json!({"expires_in_s": 5})).await;
        shop.shows(&packet, json!({"status": "open"})).await;
        shop.grab(&user, &packet).await.has(json!({"amount_fen": 100}));
        shop.withdraw(&user, "all", 100).await.ok();
    }));
    let (mut callbacks, mut failed_fen) = (Vec::new(), 0);
    let bank = until("every refund and payout has ended", async || {
        let mut ended = Vec::new();
        ended.extend(cashier.pending("payment").iter().map(|id| cashier.end(id, "paid")));
        ended.extend(cashier.pending("refund").iter().map(|number| cashier.end(number, "succeeded")));
        for number in cashier.pending("payout") {
            let fails = rng.random_bool(0.3);
            failed_fen += if fails { 100 } else { 0 };
            ended.push(cashier.end(&number, if fails { "failed" } else { "succeeded" }));
        }
        for callback in ended {
            callbacks.extend(vec![callback; rng.random_range(0..4)]);
        }
        callbacks.shuffle(rng);
        let due = callbacks.split_off(callbacks.len() * 3 / 4);
        let sent = due.iter().zip(shops.iter().cycle()).map(|(callback, shop)| shop.call_back(callback));
        assert!(join_all(sent).await.iter().all(|&status| status == 200));
        shops[0].balanced_totals().await;
        cashier.moved_fen("refund") + cashier.moved_fen("payout") + failed_fen >= LEADERS * 300
    });
    tokio::join!(shoppers, bank);

    let paid_out_fen = LEADERS * 100 - failed_fen;
    let totals = json!({
        "received_fen": LEADERS * 300, "refunded_fen": LEADERS * 200,
        "wallets_fen": failed_fen, "paid_out_fen": paid_out_fen,
    });
    shops[1].settles_at(totals).await;
    let moved_fen = ["payment", "refund", "payout"].map(|kind| cashier.moved_fen(kind));
    assert_eq!(moved_fen, [LEADERS * 300, LEADERS * 200, paid_out_fen]);
    assert_eq!([cashier.pending("refund"), cashier.pending("payout")].concat(), [""; 0]);
}

async fn the_loss_of_any_one_key_of_a_packet_pays_no_share_twice(site: Site) {
    let (_node, shop) = Shop::sandbox(&site, &[]).await;
    let shop = shop.patient();
    for part in ["header", "shares", "grabs"] {
        let packet = shop.open(json!({"total_fen": 301})).await;
        shop.grab("amy", &packet).await.has(json!({"amount_fen": 101}));
        let [key] = site.redis.keys(&format!("*:packet:{}:{part}", packet.id)).await.try_into().unwrap();
        site.redis.command(&["DEL", &key]).await;
        for (user, amount_fen) in [("amy", 101), ("bob", 100), ("cat", 100)] {
            shop.grab(user, &packet).await.has(json!({"amount_fen": amount_fen}));
        }
        shop.grab("dan", &packet).await.refused("sold_out");
    }
    shop.settles_at(json!({"received_fen": 903, "wallets_fen": 903})).await;
}
