//! Packets that are bound to a chat.

use futures_util::future::join_all;
use serde_json::json;

use super::shop::{Packet, Shop, leader_token};
use crate::support::{Client, Node, Site, assert_has, on_every_database, on_sqlite, token};

on_every_database!(the_first_grab_binds_a_packet_for_good);
on_sqlite!(only_the_named_chat_may_grab_or_look, of_two_chats_that_race_for_a_packet_one_gets_it);

async fn member(node: &Node, user: &str, chat: &str) -> Client {
    node.login(&token::sign(json!({"sub": user, "name": user, "chat": chat}))).await
}

async fn is_shut_out(client: &Client, packet: &Packet) {
    for op in ["packet.grab", "packet.get", "packet.grabs"] {
        client.call(op, packet.named()).await.refused("wrong_chat");
    }
    for op in ["get", "sub"] {
        client.call(op, json!({"topic": packet.topic()})).await.refused("wrong_chat");
    }
}

async fn only_the_named_chat_may_grab_or_look(site: Site) {
    let (node, shop) = Shop::sandbox(&site, &[]).await;
    let packet = shop.unpaid(json!({"chat": "family", "count": 1})).await;
    let outsiders = [member(&node, "bob", "Family").await, node.shopper("cat").await];
    let all_are_shut_out =
        async || join_all(outsiders.iter().map(|client| is_shut_out(client, &packet))).await;
    all_are_shut_out().await;
    shop.pay(&packet).await;
    all_are_shut_out().await;

    let (amy, sender) = (member(&node, "amy", "family").await, node.login(&leader_token()).await);
    sender.call("packet.grab", packet.named()).await.refused("wrong_chat");
    amy.call("packet.grab", packet.named()).await.has(json!({"amount_fen": 300}));
    all_are_shut_out().await;
    for client in [amy, sender, node.admin().await] {
        client.watch(&packet.topic()).await.shows(json!({"recent": [{"name": "amy"}]})).await;
        client.call("packet.grabs", packet.named()).await.has(json!({"items": [{"name": "amy"}]}));
    }
    let amy_elsewhere = member(&node, "amy", "work").await;
    amy_elsewhere.call("packet.grab", packet.named()).await.has(json!({"amount_fen": 300}));
}

async fn the_first_grab_binds_a_packet_for_good(site: Site) {
    let (node, shop) = Shop::sandbox(&site, &[]).await;
    let packet = shop.open(json!({"bind_chat": true, "count": 2})).await;
    let early_outsider = member(&node, "eve", "work").await.watch(&packet.topic()).await;
    let insider = member(&node, "bob", "family").await.watch(&packet.topic()).await;
    shop.grab("chatless", &packet).await.refused("wrong_chat");
    member(&node, "amy", "family").await.call("packet.grab", packet.named()).await.ok();
    is_shut_out(&member(&node, "cat", "work").await, &packet).await;

    site.redis.flush().await;
    let shop = shop.patient();
    let grab_from = async |user: &str, chat: &str| {
        shop.backend
            .call("packet.grab", json!({"packet": packet.id, "as": {"user": user, "chat": chat}}))
            .await
    };
    grab_from("cat", "work").await.refused("wrong_chat");
    grab_from("bob", "family").await.ok();
    insider.shows(json!({"status": "emptied", "recent": [{}, {"name": "amy"}]})).await;
    early_outsider.client.ping().await.ok();
    for state in early_outsider.pushed("state") {
        assert_has(&state, &json!({"recent": [], "luckiest": null}));
    }
}

async fn of_two_chats_that_race_for_a_packet_one_gets_it(site: Site) {
    let (_node, shop) = Shop::sandbox(&site, &[]).await;
    let packet = shop.open(json!({"bind_chat": true, "count": 30})).await;
    let grabs = join_all((0..20).map(|n| {
        let user = json!({"user": format!("user{n}"), "chat": format!("chat{}", n % 2)});
        shop.backend.call("packet.grab", json!({"packet": packet.id, "as": user}))
    }))
    .await;
    let codes: Vec<_> = grabs.iter().map(|grab| grab.code()).collect();
    assert!(
        [[None, Some("wrong_chat")], [Some("wrong_chat"), None]].iter().any(|pair| codes == pair.repeat(10))
    );
}
