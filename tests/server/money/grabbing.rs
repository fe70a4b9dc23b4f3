//! Grabs, what watchers see of them, and latecomers.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::shop::{Packet, Shop, amount_fen, leader_token, packet};
use crate::support::clock::{HOUR_MS, now_ms};
use crate::support::queue::{pipelined, users};
use crate::support::{Site, assert_has, on_every_database, on_sqlite, token};

on_every_database!(a_packet_is_paid_grabbed_and_emptied_in_view_of_another_node);
on_sqlite!(
    grabs_that_race_with_the_payment_cause_no_rebuild,
    a_user_who_grabs_on_two_nodes_at_once_gets_one_share,
    the_topic_shows_the_last_ten_grabs_and_the_earliest_of_the_luckiest,
    latecomers_are_answered_without_redis_or_sql,
);

async fn a_packet_is_paid_grabbed_and_emptied_in_view_of_another_node(site: Site) {
    let ((a, shop), (b, _)) = tokio::join!(Shop::sandbox(&site, &[]), Shop::sandbox(&site, &[]));
    let leader = a.login(&leader_token()).await;
    let fields = packet(json!({"total_fen": 1000, "count": 2, "split": "lucky", "greeting": "恭喜发财🧧"}));
    let created = leader.call("packet.create", fields).await;
    created.has(json!({"payment": {"amount_fen": 1000}}));
    let packet = Packet::created(&created);
    let screen = b.watch("onlooker", &packet.topic()).await;
    let unpaid = json!({
        "status": "unpaid", "count": 2, "grabbed": 0, "total_fen": 1000, "grabbed_fen": 0, "split": "lucky",
        "greeting": "恭喜发财🧧", "sender": {"name": "李团长", "avatar": "https://cdn.test/lee.png"},
        "expires_at_ms": null, "recent": [], "luckiest": null,
    });
    assert_has(screen.first_state(), &unpaid);
    let amy = b.login(&token::sign(json!({"sub": "id-amy", "name": "小美🌸", "avatar": "/amy.png"}))).await;
    let me = amy.watch("me").await;
    amy.call("packet.grab", packet.named()).await.refused("not_open");

    let before_ms = now_ms();
    leader.call("sandbox.pay", json!({"payment": packet.payment})).await.has(json!({"status": "paid"}));
    amy.call("packet.get", packet.named()).await.has(json!({"status": "open", "my_amount_fen": null}));
    screen.shows(json!({"status": "open", "grabbed": 0})).await;
    let opened_ms = screen.state()["expires_at_ms"].as_i64().unwrap() - 24 * HOUR_MS;
    assert!((before_ms..=now_ms()).contains(&opened_ms));

    let won_fen = amount_fen(&amy.call("packet.grab", packet.named()).await);
    amy.call("wallet.get", json!({})).await.has(json!({"balance_fen": won_fen}));
    let first = json!({"name": "小美🌸", "avatar": "/amy.png", "amount_fen": won_fen});
    screen.shows(json!({"grabbed": 1, "grabbed_fen": won_fen, "recent": [first], "luckiest": null})).await;
    shop.settles_at(json!({"received_fen": 1000, "held_fen": 1000 - won_fen, "wallets_fen": won_fen})).await;

    let second = json!({"name": "bob", "amount_fen": 1000 - won_fen});
    assert_eq!(amount_fen(&shop.grab("bob", &packet).await), 1000 - won_fen);
    let luckiest = if won_fen >= 500 { &first } else { &second };
    screen.shows(json!({"status": "emptied", "recent": [second, first], "luckiest": luckiest})).await;
    assert!(!screen.state().to_string().contains("id-amy"));
    shop.grab("cat", &packet).await.refused("sold_out");
    amy.call("packet.grab", packet.named()).await.has(json!({"amount_fen": won_fen}));
    amy.call("packet.get", packet.named()).await.has(json!({"grabbed": 2, "my_amount_fen": won_fen}));
    me.hears(json!([{"type": "packet_grabbed", "packet": packet.id, "amount_fen": won_fen}])).await;
    shop.settles_at(json!({"received_fen": 1000, "wallets_fen": 1000})).await;
}

async fn a_user_who_grabs_on_two_nodes_at_once_gets_one_share(site: Site) {
    let ((_a, a), (_b, b)) = tokio::join!(Shop::sandbox(&site, &[]), Shop::sandbox(&site, &[]));
    let packet = a.open(json!({"total_fen": 10_000, "count": 10, "split": "lucky"})).await;
    let grabs = join_all([&a, &b].into_iter().cycle().take(40).map(|shop| shop.grab("amy", &packet))).await;
    let won_fen = a.balance_fen("amy").await;
    grabs.iter().for_each(|grab| assert_eq!(amount_fen(grab), won_fen));
    assert_has(&b.state(&packet).await, &json!({"grabbed": 1, "grabbed_fen": won_fen}));
}

async fn the_topic_shows_the_last_ten_grabs_and_the_earliest_of_the_luckiest(site: Site) {
    let (mut node, shop) = Shop::sandbox(&site, &[]).await;
    let (shop, users) = (shop.patient(), users("user", 12));
    let recent: Vec<_> = users[2..].iter().rev().map(|user| json!({"name": user, "amount_fen": 1})).collect();
    for (split, luckiest) in [("lucky", json!({"name": "user0"})), ("equal", Value::Null)] {
        let packet = shop.open(json!({"total_fen": 12, "count": 12, "split": split})).await;
        let screen = node.watch("onlooker", &packet.topic()).await;
        for user in &users {
            shop.grab(user, &packet).await.ok();
        }
        screen.shows(json!({"status": "emptied", "recent": recent, "luckiest": luckiest})).await;
        node.kill().await;
        node.restart().await;
        assert_eq!(shop.state(&packet).await, screen.state());
    }
}

async fn latecomers_are_answered_without_redis_or_sql(mut site: Site) {
    let ((_a, a), (_b, b)) = tokio::join!(Shop::sandbox(&site, &[]), Shop::sandbox(&site, &[]));
    let expired = a.open(json!({"expires_in_s": 5})).await;
    a.grab("amy", &expired).await.ok();
    let emptied = a.fund("amy", 100).await;
    a.payment_becomes(&expired, json!({"refunded_fen": 200})).await;
    let rush = async |prefix| {
        for (packet, code) in [(&emptied, "sold_out"), (&expired, "expired")] {
            for shop in [&a, &b] {
                pipelined(users(prefix, 100), async |user| shop.grab(&user, packet).await.refused(code))
                    .await;
                shop.grab("amy", packet).await.has(json!({"amount_fen": 100}));
            }
        }
    };
    rush("late").await;

    site.redis.kill().await;
    for table in ["packets", "grabs", "cursors"] {
        site.database.execute(&format!("ALTER TABLE {table} RENAME TO hidden_{table}")).await;
    }
    rush("later").await;
}

async fn grabs_that_race_with_the_payment_cause_no_rebuild(site: Site) {
    let ((_a, a), (_b, b)) = tokio::join!(Shop::sandbox(&site, &[]), Shop::sandbox(&site, &[]));
    let epochs = async || site.database.integer("SELECT SUM(epoch) FROM cursors").await;
    let epochs_before = epochs().await;
    for _ in 0..30 {
        let packet = a.unpaid(json!({})).await;
        let eager = [("amy", &a), ("bob", &b)]
            .map(async |(user, shop)| while shop.grab(user, &packet).await.code() == Some("not_open") {});
        tokio::join!(join_all(eager), a.pay(&packet));
    }
    assert_eq!(epochs().await, epochs_before);
    a.settles_at(json!({"received_fen": 9000, "held_fen": 3000, "wallets_fen": 6000})).await;
}
