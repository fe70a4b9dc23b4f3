use serde_json::{Value, json};

use crate::groups::shop as groups;
use crate::money::shop::becomes;
use crate::support::{Queue, Site, on_every_database, on_sqlite, token};

on_every_database!(it_follows_a_queue_across_nodes);
on_sqlite!(it_follows_a_group_buy);

/// Over all the minutes, since one may end during the test.
fn totals(state: &Value) -> Value {
    let minutes = state["minutes"].as_array().unwrap();
    let starts = Vec::from_iter(minutes.iter().map(|minute| minute["at_ms"].as_i64().unwrap()));
    assert!(starts.len() == 30 && starts.is_sorted_by(|a, b| b - a == 60_000), "{starts:?}");
    json!(
        ["joins", "boosts", "wins"]
            .map(|name| minutes.iter().map(|minute| minute[name].as_i64().unwrap()).sum::<i64>())
    )
}

async fn it_follows_a_queue_across_nodes(site: Site) {
    let [near, far] = site.two_nodes().await;
    let spec = json!({"risk": {"burst_boosts": 2, "burst_s": 3600}, "queue": {"boost": {"places": 1}}});
    let queue = Queue::create_with(&far, spec).await;
    let monitor = near.login(&token::staff(&["north"])).await.watch("monitor:spring").await;
    monitor.shows(json!({"board": {"waiting": 0}, "online": 0, "alerts": [], "pending_alerts": 0})).await;

    let invites = queue.line_up(&["amy", "bob", "cat"]).await;
    queue.release(1, "k").await.ok();
    queue.boost("dan", &invites[2]).await.ok();
    queue.boost("eve", &invites[2]).await.ok();
    let _near_screen = near.watch("amy", "ticket:spring").await;
    let far_screens = [far.watch("bob", "ticket:spring").await, far.watch("cat", "board:spring").await];
    let alerts = json!([{"rule": "burst", "number": 3}]);
    monitor.shows(json!({"board": {"waiting": 2}, "online": 3, "alerts": alerts, "pending_alerts": 1})).await;
    assert_eq!(totals(&monitor.state()), json!([3, 2, 1]));

    drop(far_screens);
    queue.op_with("queue.review", json!({"number": 3, "decision": "approve"})).await.ok();
    monitor.shows(json!({"online": 1, "alerts": [], "pending_alerts": 0})).await;
}

async fn it_follows_a_group_buy(site: Site) {
    let (node, shop) = groups::start(&site, json!({"price_fen": 0})).await;
    let monitor = node.admin().await.watch("monitor:fruit").await;
    shop.open("amy").await.ok();
    monitor.shows(json!({"board": {"open_groups": 1}})).await;
    becomes(json!([1, 0, 0]), async || totals(&monitor.state())).await;
    monitor.client.call("sub", json!({"topic": "monitor:none"})).await.refused("not_found");
}
