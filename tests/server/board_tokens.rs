//! Pairing a board, and revoking it.

use serde_json::{Value, json};

use crate::support::http::post;
use crate::support::{Client, Node, Queue, Site, on_every_database, on_sqlite, token};

on_every_database!(staff_pair_boards_for_their_own_stores, a_revoked_board_is_closed_everywhere_and_for_good);
on_sqlite!(only_an_admin_revokes_a_board_that_the_merchant_signed, a_revocation_needs_no_pub_sub);

fn pairing(store: &str, key: &str) -> Value {
    json!({"stores": [store], "name": "🧋 till", "key": key})
}

/// The board's id and its token.
async fn pair(staff: &Client, store: &str, key: &str) -> (Value, String) {
    let paired = staff.call("board.pair", pairing(store, key)).await.ok();
    (paired["board"].clone(), paired["token"].as_str().unwrap().to_owned())
}

async fn is_turned_away(node: &Node, token: &str) {
    node.connect().await.auth(token).await.refused("unauthenticated");
    post(node.address, token, "ping", json!({})).await.with_status(401).refused("unauthenticated");
}

async fn staff_pair_boards_for_their_own_stores(site: Site) {
    let node = site.node().await;
    let queue = Queue::create_with(&node, json!({"stores": ["north"]})).await;
    let (staff, admin) = (node.login(&token::staff(&["north", "east"])).await, node.admin().await);
    let (id, token) = pair(&staff, "north", "first").await;
    assert_eq!(pair(&staff, "north", "first").await.0, id);
    staff.call("board.pair", pairing("east", "first")).await.refused("conflict");
    staff.call("board.pair", pairing("south", "second")).await.refused("forbidden");
    let (other, _) = pair(&admin, "south", "first").await;
    pair(&admin, "south", "second").await;
    assert_eq!(staff.list("board.list", json!({}), "board").await, json!([id]));
    assert_eq!(admin.list("board.list", json!({}), "name").await, json!(["🧋 till", "🧋 till", "🧋 till"]));
    staff.call("board.revoke", json!({"board": other})).await.refused("forbidden");

    let screen = node.connect().await;
    screen.auth(&token).await.has(json!({"user": id, "role": "board"}));
    let board = screen.watch("board:spring").await;
    queue.join("amy").await.ok();
    board.shows(json!({"waiting": 1})).await;
    screen.call("get", json!({"topic": "store:east"})).await.refused("forbidden");
}

async fn a_revoked_board_is_closed_everywhere_and_for_good(site: Site) {
    let mut nodes = site.two_nodes().await;
    let staff = nodes[0].login(&token::staff(&["north"])).await;
    let ((id, token), (_, kept)) =
        (pair(&staff, "north", "first").await, pair(&staff, "north", "second").await);
    let screens = [nodes[0].login(&token).await, nodes[1].login(&token).await];
    let bystander = nodes[1].login(&kept).await;

    for _ in 0..2 {
        staff.call("board.revoke", json!({"board": id})).await.ok();
    }
    for (node, screen) in nodes.iter().zip(screens) {
        screen.is_closed_with(4104, "revoked", false).await;
        is_turned_away(node, &token).await;
    }
    bystander.ping().await.ok();

    nodes[1].kill().await;
    site.redis.flush().await;
    nodes[1].restart().await;
    is_turned_away(&nodes[1], &token).await;
    nodes[1].login(&kept).await;
}

async fn only_an_admin_revokes_a_board_that_the_merchant_signed(site: Site) {
    let node = site.node().await;
    let (screen, namesake) = (node.login(&token::board(&["north"])).await, node.shopper("screen").await);
    let revoke = json!({"board": "screen"});
    let refused = node.login(&token::staff(&["north"])).await.call("board.revoke", revoke.clone()).await;
    assert!(matches!(refused.code(), Some("forbidden" | "not_found")), "{refused:?}");
    screen.ping().await.ok();

    node.admin().await.call("board.revoke", revoke).await.ok();
    screen.is_closed_with(4104, "revoked", false).await;
    is_turned_away(&node, &token::board(&["south"])).await;
    namesake.ping().await.ok();
}

async fn a_revocation_needs_no_pub_sub(site: Site) {
    let [a, b] = site.two_nodes().await;
    let screen = b.login(&token::board(&[])).await;
    site.redis.command(&["ACL", "SETUSER", "default", "-publish", "-spublish"]).await;
    a.admin().await.call("board.revoke", json!({"board": "screen"})).await.ok();
    screen.is_closed_with(4104, "revoked", false).await;
}
