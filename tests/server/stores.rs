//! Stores, and the topic that names what is running in one.

use serde_json::json;

use crate::support::clock::{HOUR_MS, now_ms};
use crate::support::{Queue, Site, assert_has, on_every_database, on_sqlite, token};

on_every_database!(a_store_is_put_read_and_listed, the_topic_names_what_is_running_now);
on_sqlite!(boards_and_staff_watch_only_their_stores);

async fn a_store_is_put_read_and_listed(site: Site) {
    let [a, b] = site.two_nodes().await;
    let (admin, amy) = (a.admin().await, b.shopper("amy").await);
    let get = async |store| amy.call("store.get", json!({"store": store})).await;
    get("north").await.refused("not_found");
    for store in ["north", "North", "south"] {
        let fields = json!({"store": store, "name": format!("🧋 {store}"), "address": "南京路 1 号"});
        for _ in 0..2 {
            admin.call("store.put", fields.clone()).await.has(fields.clone());
        }
        get(store).await.has(fields);
    }
    admin.call("store.put", json!({"store": "north", "name": "Renamed"})).await.ok();
    let replaced = get("north").await.ok();
    assert!(replaced["name"] == "Renamed" && replaced["address"].is_null(), "{replaced}");

    assert_eq!(admin.list("store.list", json!({}), "store").await, json!(["North", "north", "south"]));
    let staff = b.login(&token::staff(&["south", "east"])).await;
    assert_eq!(staff.list("store.list", json!({}), "store").await, json!(["south"]));
}

async fn the_topic_names_what_is_running_now(site: Site) {
    let [a, b] = site.two_nodes().await;
    let north = b.login(&token::board(&["north"])).await.watch("store:north").await;
    assert_has(north.first_state(), &json!({"campaigns": []}));
    let shows = async |rows: &[(&str, &str)]| {
        let rows: Vec<_> =
            rows.iter().map(|(id, status)| json!({"campaign": id, "status": status})).collect();
        north.shows(json!({"campaigns": rows})).await;
    };

    let later =
        Queue::create_with(&a, json!({"campaign": "later", "starts_at_ms": now_ms() + HOUR_MS})).await;
    let other = Queue::create_with(&a, json!({"campaign": "other", "stores": ["North"]})).await;
    let local = Queue::create_with(&a, json!({"stores": ["north"], "queue": {"quota": 1}})).await;
    shows(&[("spring", "open")]).await;
    local.edit(json!({"title": "🧋"})).await.ok();
    north.shows(json!({"campaigns": [{"title": "🧋", "kind": "queue"}]})).await;
    later.edit(json!({"starts_at_ms": now_ms() + 700})).await.ok();
    shows(&[("later", "open"), ("spring", "open")]).await;
    later.op("campaign.pause").await.ok();
    shows(&[("later", "paused"), ("spring", "open")]).await;
    local.join("amy").await.ok();
    local.release(1, "last").await.ok();
    shows(&[("later", "paused")]).await;
    later.edit(json!({"stores": ["south"]})).await.ok();
    other.edit(json!({"stores": ["north"]})).await.ok();
    shows(&[("other", "open")]).await;
}

async fn boards_and_staff_watch_only_their_stores(site: Site) {
    let node = site.node().await;
    let cases = [
        (token::shopper("amy"), None),
        (token::admin(), None),
        (token::staff(&["north"]), None),
        (token::staff(&["south"]), Some("forbidden")),
        (token::board(&["south"]), Some("forbidden")),
    ];
    for (token, refusal) in cases {
        for op in ["get", "sub"] {
            let reply = node.login(&token).await.call(op, json!({"topic": "store:north"})).await;
            assert_eq!(reply.code(), refusal, "{reply:?}");
        }
    }
}
