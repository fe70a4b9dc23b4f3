use serde_json::json;

use super::shop;
use crate::support::{Site, on_sqlite, token};

on_sqlite!(each_operation_is_for_its_role_and_its_stores);

async fn each_operation_is_for_its_role_and_its_stores(site: Site) {
    let (node, shop) = shop::start_with(&site, json!({"stores": ["north"]})).await;
    let (group, _) = shop.gather(&["amy"]).await;
    let shopper = node.shopper("amy").await;
    let staff = node.login(&token::staff(&["north"])).await;
    let stranger = node.login(&token::staff(&["south"])).await;
    let screen = node.login(&token::board(&["north"])).await;
    let (fruit, this) = (json!({"campaign": "fruit"}), json!({"group": group}));

    for (op, fields) in [("group.list", &fruit), ("group.members", &this)] {
        staff.call(op, fields.clone()).await.ok();
        for client in [&shopper, &stranger, &screen] {
            client.call(op, fields.clone()).await.refused("forbidden");
        }
    }
    let order = json!({"id": "o1", "amount_fen": 1000});
    for client in [&shopper, &staff, &screen] {
        client.call("group.cancel", this.clone()).await.refused("forbidden");
        client.call("group.refund", json!({"group": group, "user": "amy"})).await.refused("forbidden");
        client.call("group.confirm", json!({"group": group, "order": order})).await.refused("forbidden");
        client.call("group.join", json!({"group": group, "as": "bob"})).await.refused("forbidden");
    }
    screen.call("group.join", this).await.refused("forbidden");
    screen.watch("board:fruit").await.shows(json!({"open_groups": 1})).await;
    stranger.call("sub", json!({"topic": "board:fruit"})).await.refused("forbidden");
    stranger.call("group.open_list", fruit).await.refused("forbidden");
    let running = json!({"campaigns": [{"campaign": "fruit", "kind": "group"}]});
    screen.watch("store:north").await.shows(running).await;
}
