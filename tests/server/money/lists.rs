//! The paged lists of packets, grabs and wallets.

use serde_json::json;

use super::shop::{Shop, leader_token};
use crate::support::clock::pass;
use crate::support::{Site, on_every_database};

on_every_database!(lists_come_in_order_and_hold_only_ones_own);

async fn lists_come_in_order_and_hold_only_ones_own(site: Site) {
    let (node, shop) = Shop::sandbox(&site, &[]).await;
    let (leader, amy) = (node.login(&leader_token()).await, node.shopper("amy").await);
    let mut packets = Vec::new();
    for (total_fen, count) in [(10, 1), (100, 5), (30, 1), (80, 2), (50, 1)] {
        let packet = shop.open(json!({"total_fen": total_fen, "count": count, "greeting": "hello"})).await;
        shop.grab("amy", &packet).await.ok();
        packets.push(packet);
        // Rows of one millisecond may come in any order.
        pass(2).await;
    }
    for user in ["zed", "Amy", "bob"] {
        shop.grab(user, &packets[1]).await.ok();
    }
    shop.open(json!({"as": {"user": "Lee"}})).await;
    packets.push(shop.unpaid(json!({})).await);
    let ids = |indexes: &[usize]| json!(indexes.iter().map(|&index| &packets[index].id).collect::<Vec<_>>());

    assert_eq!(leader.list("packet.sent", json!({}), "packet").await, ids(&[5, 4, 3, 2, 1, 0]));
    assert_eq!(leader.list("packet.sent", json!({"status": "running"}), "packet").await, ids(&[5, 3, 1]));
    assert_eq!(leader.list("packet.sent", json!({"status": "past"}), "packet").await, ids(&[4, 2, 0]));
    let half_grabbed = json!({
        "payment": packets[3].payment, "status": "open", "count": 2, "grabbed": 1,
        "total_fen": 80, "grabbed_fen": 40, "greeting": "hello",
    });
    let newest = leader.call("packet.sent", json!({"limit": 3})).await;
    newest.has(json!({"items": [{"status": "unpaid"}, {"status": "emptied"}, half_grabbed]}));

    assert_eq!(
        amy.list("packet.grabs", packets[1].named(), "name").await,
        json!(["amy", "zed", "Amy", "bob"])
    );
    assert_eq!(amy.list("packet.received", json!({}), "packet").await, ids(&[4, 3, 2, 1, 0]));
    let last = json!({"amount_fen": 50, "sender": {"name": "lee"}, "greeting": "hello"});
    amy.call("packet.received", json!({"limit": 1})).await.has(json!({"items": [last]}));

    for (key, amount_fen) in [("a", 11), ("b", 12), ("c", 13)] {
        shop.withdraw("amy", key, amount_fen).await.ok();
        pass(2).await;
    }
    assert_eq!(amy.list("withdrawal.list", json!({}), "amount_fen").await, json!([13, 12, 11]));
    let amounts = amy.list("wallet.statement", json!({}), "amount_fen").await;
    assert_eq!(amounts, json!([-13, -12, -11, 50, 40, 30, 20, 10]));
    assert_eq!(shop.balance_fen("amy").await, 114);

    let stranger = node.shopper("am").await;
    for op in ["packet.received", "wallet.statement", "withdrawal.list"] {
        stranger.call(op, json!({})).await.has(json!({"items": [], "next": null}));
        amy.call(op, json!({"limit": 0})).await.refused("bad_request");
    }
}
