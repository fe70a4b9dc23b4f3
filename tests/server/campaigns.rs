//! Creating, reading and listing campaigns.

use serde_json::json;

use crate::support::clock::{HOUR_MS, now_ms};
use crate::support::queue::{campaign, users};
use crate::support::{Queue, Site, assert_has, merged, on_every_database, on_sqlite, token};

on_every_database!(
    creating_again_is_a_repeat_or_a_conflict,
    racing_creations_have_one_winner,
    the_largest_rules_are_accepted,
    campaigns_keep_to_themselves,
    a_campaign_reads_back_as_it_was_written,
    lists_are_newest_first_filtered_and_paged
);
on_sqlite!(
    a_new_campaign_is_open_and_empty_on_every_node,
    bad_rules_are_refused_by_name,
    an_unknown_campaign_is_not_found_until_it_is_created
);

async fn a_new_campaign_is_open_and_empty_on_every_node(site: Site) {
    let [a, b] = site.two_nodes().await;
    let created = a.admin().await.call("campaign.create", campaign("spring", json!({"quota": 7}))).await;
    created.has(json!({"campaign": "spring", "title": "排队免单", "queue": {"quota": 7}}));

    let empty = json!({"status": "open", "waiting": 0, "remaining": 7, "next": [], "winners": []});
    assert_has(&Queue::existing(&b, "spring").await.board().await, &empty);
}

async fn creating_again_is_a_repeat_or_a_conflict(site: Site) {
    let node = site.node().await;
    let (admin, fields) = (node.admin().await, campaign("spring", json!({"quota": 7})));
    let first = admin.call("campaign.create", fields.clone()).await.ok();
    let queue = Queue::existing(&node, "spring").await;
    queue.join("amy").await.ok();

    assert_eq!(admin.call("campaign.create", fields.clone()).await.ok(), first);
    for change in [json!({"title": "Other"}), json!({"queue": {"quota": 8}}), json!({"stores": ["s1"]})] {
        admin.call("campaign.create", merged(fields.clone(), change)).await.refused("conflict");
    }
    assert_has(&queue.board().await, &json!({"waiting": 1, "remaining": 7}));
}

async fn racing_creations_have_one_winner(site: Site) {
    let [a, b] = site.two_nodes().await;
    let (on_a, on_b) = (a.admin().await, b.admin().await);
    for round in 0..10 {
        let id = format!("race{round}");
        let replies = tokio::join!(
            on_a.call("campaign.create", campaign(&id, json!({"quota": 1}))),
            on_b.call("campaign.create", campaign(&id, json!({"quota": 2}))),
        );
        let quota = match (replies.0.code(), replies.1.code()) {
            (None, Some("conflict")) => 1,
            (Some("conflict"), None) => 2,
            _ => panic!("{replies:?}"),
        };
        assert_eq!(Queue::existing(&a, &id).await.board().await["remaining"], quota);
    }
}

async fn bad_rules_are_refused_by_name(site: Site) {
    let node = site.node().await;
    let admin = node.admin().await;
    let release = |release| json!({"queue": {"release": release}});
    let cases = [
        (json!({"stores": []}), "stores"),
        (json!({"stores": users("s", 1001)}), "stores"),
        (json!({"goods": [7]}), "goods"),
        (json!({"rules_text": "a\0b"}), "rules_text"),
        (json!({"ends_at_ms": now_ms() - 1000}), "ends_at_ms"),
        (json!({"starts_at_ms": now_ms() + 2 * HOUR_MS, "ends_at_ms": now_ms() + HOUR_MS}), "ends_at_ms"),
        (json!({"starts_at_ms": u64::MAX}), "starts_at_ms"),
        (release(json!({"mode": "auto"})), "auto"),
        (release(json!({"mode": "auto", "min_wait_s": 0})), "auto"),
        (release(json!({"mode": "at_close"})), "ends_at_ms"),
        (release(json!({"per_minute": 1})), "per_minute"),
        (release(json!({"mode": "auto", "per_minute": 0})), "per_minute"),
        (release(json!({"mode": "auto", "per_minute": 600_001})), "per_minute"),
        (release(json!({"min_wait_s": 2_592_001})), "min_wait_s"),
        (release(json!({"min_boosts": 1})), "min_boosts"),
        (json!({"queue": {"boost": {"places": 1}, "release": {"min_boosts": 11}}}), "min_boosts"),
        (json!({"queue": {"min_spend_fen": -1}}), "min_spend_fen"),
        (json!({"queue": {"idle_timeout_s": 0}}), "idle_timeout_s"),
        (json!({"queue": {"idle_timeout_s": 86_401}}), "idle_timeout_s"),
        (json!({"campaign": ""}), "campaign"),
        (json!({"campaign": "a b"}), "campaign"),
        (json!({"campaign": "{spring}"}), "campaign"),
        (json!({"campaign": "x".repeat(65)}), "campaign"),
        (json!({"title": 7}), "title"),
        (json!({"title": "a\0b"}), "title"),
        (json!({"stores": "s1"}), "stores"),
        (json!({"stores": ["s\0"]}), "stores"),
        (json!({"queue": null}), "queue"),
        (json!({"queue": {"qouta": 5}}), "qouta"),
        (json!({"queue": {"quota": 0}}), "quota"),
        (json!({"queue": {"quota": -1}}), "quota"),
        (json!({"queue": {"quota": 1.5}}), "quota"),
        (json!({"queue": {"quota": "5"}}), "quota"),
        (json!({"queue": {"quota": 100_000_001}}), "quota"),
        (json!({"queue": {"quota": u64::MAX}}), "quota"),
        (json!({"queue": {"release": {"mode": "lottery"}}}), "mode"),
        (json!({"queue": {"release": {"per_hour": 1}}}), "per_hour"),
        (json!({"queue": {"boost": {}}}), "boost"),
        (json!({"queue": {"boost": {"seconds": 1, "places": 1}}}), "boost"),
        (json!({"queue": {"boost": {"places": 0}}}), "places"),
        (json!({"queue": {"boost": {"seconds": 0}}}), "seconds"),
        (json!({"queue": {"boost": {"seconds": u64::MAX}}}), "seconds"),
        (json!({"queue": {"boost": {"places": 1, "max_per_tiket": 1}}}), "max_per_tiket"),
        (json!({"queue": {"boost": {"places": 1, "max_per_ticket": 60_001}}}), "max_per_ticket"),
        (json!({"queue": {"boost": {"places": 1, "max_per_helper": 1_000_001}}}), "max_per_helper"),
    ];
    for (change, cause) in cases {
        let fields = merged(campaign("spring", json!({})), change);
        admin.call("campaign.create", fields).await.refused_naming("bad_request", cause);
    }
    assert_eq!(site.database.integer("SELECT COUNT(*) FROM campaigns").await, 0);
}

async fn the_largest_rules_are_accepted(site: Site) {
    let node = site.node().await;
    let boost = json!({"places": 1, "max_per_ticket": 60_000, "max_per_helper": 1_000_000});
    let queue =
        Queue::create_named(&node, &"x".repeat(64), json!({"quota": 100_000_000, "boost": boost})).await;
    let invites = queue.line_up(&["amy", "bob"]).await;
    queue.boost("friend", &invites[1]).await.has(json!({"to_rank": 1}));
    queue.release(1, "first").await.ok();
    assert_eq!(queue.board().await["remaining"], 99_999_999);
}

async fn campaigns_keep_to_themselves(site: Site) {
    let node = site.node_with(&["--partitions", "1"]).await;
    let rules = json!({"boost": {"places": 1, "max_per_helper": 1}});
    for id in ["spring", "Spring"] {
        let queue = Queue::create_named(&node, id, rules.clone()).await;
        let invites = queue.line_up(&["amy", "bob"]).await;
        queue.boost("friend", &invites[1]).await.has(json!({"from_rank": 2, "to_rank": 1}));
        queue.release(1, "same key").await.has(json!({"released": 1}));
        queue.status("bob").await.has(json!({"status": "won", "number": 2}));
    }
}

async fn an_unknown_campaign_is_not_found_until_it_is_created(site: Site) {
    let [a, b] = site.two_nodes().await;
    let (queue, amy) = (Queue::existing(&a, "spring").await, a.shopper("amy").await);
    queue.join("amy").await.refused("not_found");
    queue.status("amy").await.refused("not_found");
    queue.leave("amy").await.refused("not_found");
    queue.release(1, "first").await.refused("not_found");
    for (op, topic) in [("sub", "ticket:spring"), ("sub", "board:spring"), ("get", "board:spring")] {
        amy.call(op, json!({"topic": topic})).await.refused("not_found");
    }

    Queue::create(&b, json!({})).await;
    let ticket = amy.watch("ticket:spring").await;
    queue.join("amy").await.ok();
    ticket.shows(json!({"rank": 1})).await;
}

async fn a_campaign_reads_back_as_it_was_written(site: Site) {
    let [a, b] = site.two_nodes().await;
    let spec = json!({
        "title": "🧋 免单",
        "stores": users(&"s".repeat(58), 1000),
        "rules_text": "一人一杯 🧋\n'No' \"cash\" \\ value?",
        "goods": ["tea", "Tea"],
        "starts_at_ms": now_ms() - HOUR_MS,
        "ends_at_ms": now_ms() + HOUR_MS,
        "reward": {"kind": "free_order", "up_to_fen": 2500},
        "queue": {
            "release": {"mode": "auto", "per_minute": 600_000, "min_wait_s": 2_592_000, "min_boosts": 10},
            "boost": {"seconds": 60},
            "min_spend_fen": 1500,
            "idle_timeout_s": 86_400,
        },
    });
    Queue::create_with(&a, spec.clone()).await;
    let amy = b.shopper("amy").await;
    amy.call("campaign.get", json!({"campaign": "spring"}))
        .await
        .has(merged(spec, json!({"status": "open"})));
    amy.call("campaign.get", json!({"campaign": "Spring"})).await.refused("not_found");
}

async fn lists_are_newest_first_filtered_and_paged(site: Site) {
    let node = site.node().await;
    for (id, stores) in [("b", ["north", "south"]), ("d", ["south", "east"]), ("a", ["North", "east"])] {
        Queue::create_with(&node, json!({"campaign": id, "stores": stores})).await;
    }
    Queue::create_named(&node, "c", json!({})).await.op("campaign.pause").await.ok();
    Queue::existing(&node, "d").await.op("campaign.end").await.ok();

    let (admin, staff) = (node.admin().await, node.login(&token::staff(&["north"])).await);
    let cases = [
        (&admin, json!({}), json!(["c", "a", "d", "b"])),
        (&admin, json!({"status": "open"}), json!(["a", "b"])),
        (&admin, json!({"status": "ended"}), json!(["d"])),
        (&admin, json!({"store": "south"}), json!(["c", "d", "b"])),
        (&admin, json!({"store": "south", "status": "paused"}), json!(["c"])),
        (&admin, json!({"series": "none"}), json!([])),
        (&staff, json!({}), json!(["c", "b"])),
    ];
    for (client, filter, ids) in cases {
        assert_eq!(client.list("campaign.list", filter.clone(), "campaign").await, ids, "{filter}");
    }
    for limit in [0, 201] {
        admin.call("campaign.list", json!({"limit": limit})).await.refused_naming("bad_request", "limit");
    }
}
