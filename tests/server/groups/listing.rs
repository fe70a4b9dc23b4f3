use serde_json::json;

use super::shop::{self, group_of};
use crate::support::{Site, assert_has, on_every_database, on_sqlite};

on_every_database!(lists_show_a_campaigns_groups_and_a_shoppers);
on_sqlite!(the_board_shows_the_ten_fullest_groups_and_recent_successes);

async fn lists_show_a_campaigns_groups_and_a_shoppers(site: Site) {
    let (node, shop) = shop::start(&site, json!({"size": 4, "max_per_user": 9})).await;
    let mut groups = Vec::new();
    for members in [2, 3, 4, 1, 1] {
        groups.push(shop.gather(&["amy", "bob", "cat", "dan"][..members]).await.0);
    }
    let [two, three, formed, one, failed] = &groups[..] else { unreachable!() };
    shop.cancel(failed).await.ok();
    let (dan, fruit) = (node.shopper("dan").await, json!({"campaign": "fruit"}));
    assert_eq!(dan.list("group.open_list", fruit.clone(), "group").await, json!([three, two, one]));
    assert_eq!(
        node.admin().await.list("group.list", fruit, "group").await,
        json!([failed, one, formed, three, two])
    );
    let only_formed = json!({"campaign": "fruit", "status": "formed"});
    assert_eq!(node.admin().await.list("group.list", only_formed, "filled").await, json!([4]));
    let members = node.admin().await.list("group.members", json!({"group": three}), "user").await;
    assert_eq!(members, json!(["amy", "bob", "cat"]));

    let held = shop.join_with("dan", one, json!({"units": 2})).await.ok();
    let mine = json!([
        {"group": one, "status": "open", "seat_status": "held", "units": 2, "amount_fen": 2000},
        {"group": formed, "campaign": "fruit", "status": "formed", "seat_status": "paid"},
    ]);
    let items = dan.call("group.mine", json!({})).await.ok()["items"].take();
    assert_has(&items, &mine);
    assert!(items[0]["payment"].to_string().contains(held["payment"]["id"].as_str().unwrap()));
    let statuses = node.shopper("amy").await.list("group.mine", json!({}), "status").await;
    assert_eq!(statuses, json!(["failed", "open", "formed", "open", "open"]));
}

async fn the_board_shows_the_ten_fullest_groups_and_recent_successes(site: Site) {
    let (node, shop) = shop::start(&site, json!({"price_fen": 0, "max_per_user": 20})).await;
    let board = node.watch("zed", "board:fruit").await;
    board.shows(json!({"status": "open", "remaining": 100, "open_groups": 0, "groups": []})).await;
    let mut groups = Vec::new();
    for _ in 0..12 {
        groups.push(group_of(&shop.open("王小明").await.ok()));
    }
    shop.join("bob", &groups[11]).await.ok();
    let mut rows = vec![json!({"filled": 1}); 10];
    rows[0] = json!({"group": groups[11], "size": 3, "filled": 2, "held": 0});
    board.shows(json!({"remaining": 87, "open_groups": 12, "groups": rows})).await;

    for group in &groups[1..] {
        shop.join("bob", group).await.ok();
        shop.join("cat", group).await.ok();
    }
    let formed = vec![json!({"size": 3}); 10];
    board.shows(json!({"open_groups": 1, "groups": [{"group": groups[0]}], "formed": formed})).await;
    let state = board.state();
    assert!(state["formed"].as_array().unwrap().is_sorted_by_key(|row| -row["at_ms"].as_i64().unwrap()));
    for shown in [state.to_string(), shop.state(&groups[1]).await.to_string()] {
        assert!(shown.contains("王*") && !shown.contains("王小明"), "{shown}");
    }
}
