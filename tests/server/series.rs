//! A series: one campaign a store each local day.

use serde_json::{Value, json};

use crate::support::clock::assert_reached;
use crate::support::queue::users;
use crate::support::{Client, Queue, Series, Site, merged, on_every_database, on_sqlite, until};

on_every_database!(
    each_store_gets_one_campaign_for_the_hours_that_are_running,
    wins_are_capped_and_orders_used_once_across_the_series,
    an_edit_reaches_only_campaigns_not_yet_made,
    an_ended_series_makes_no_more,
);
on_sqlite!(
    one_day_gives_way_to_the_next,
    days_and_hours_are_those_of_the_time_zone,
    a_long_store_id_still_gets_a_campaign,
    bad_series_are_refused_by_name,
    a_rewards_date_that_has_passed_stops_no_edit_or_repeat,
);

const DAY_S: i64 = 86_400;

/// The ids of the series' campaigns, sorted.
async fn campaigns(admin: &Client, series: &str) -> Vec<String> {
    let ids = admin.list("campaign.list", json!({"series": series}), "campaign").await;
    let mut ids: Vec<String> = serde_json::from_value(ids).unwrap();
    ids.sort();
    ids
}

async fn each_store_gets_one_campaign_for_the_hours_that_are_running(site: Site) {
    let [a, b] = site.two_nodes().await;
    let (admin, other) = (a.admin().await, b.admin().await);
    let details =
        json!({"rules_text": "🧋", "goods": ["tea"], "reward": {"kind": "free_order", "up_to_fen": 2500}});
    let series = Series::running(merged(details.clone(), json!({"stores": users("s", 40)})));
    let create = async |admin: &Client| admin.call("series.create", series.fields.clone()).await.ok();
    let (first, repeat) = tokio::join!(create(&admin), create(&other));
    assert_eq!(first, repeat);
    admin
        .call("series.create", merged(series.fields.clone(), json!({"title": "Other"})))
        .await
        .refused("conflict");

    let mut expected: Vec<_> = users("s", 40).iter().map(|store| series.campaign(store)).collect();
    expected.sort();
    assert_eq!(campaigns(&other, "daily").await, expected);
    let starts_at_ms = series.opens.timestamp().as_millisecond();
    let campaign = Queue::existing(&b, &series.campaign("s7")).await.op("campaign.get").await;
    campaign.has(json!({"series": "daily", "status": "open", "title": "每日免单", "stores": ["s7"]}));
    campaign.has(json!({"starts_at_ms": starts_at_ms, "ends_at_ms": starts_at_ms + 7_200_000}));
    campaign.has(details.clone());

    other
        .call("series.get", json!({"series": "daily"}))
        .await
        .has(merged(details, json!({"status": "running"})));
    other.call("series.get", json!({"series": "Daily"})).await.refused("not_found");
    assert_eq!(other.list("series.list", json!({}), "series").await, json!(["daily"]));
}

async fn one_day_gives_way_to_the_next(site: Site) {
    let [a, b] = site.two_nodes().await;
    let (admin, store) = (a.admin().await, b.watch("amy", "store:north").await);
    let series = Series::opening_in(4, DAY_S, json!({"stores": ["north"], "max_wins_per_user": 1}));
    let series = series.create(&admin).await;
    let (old, new) =
        (series.campaign_on(&series.opens.yesterday().unwrap(), "north"), series.campaign("north"));
    let queue = Queue::existing(&a, &old).await;
    queue.line_up(&["winner", "amy"]).await;
    queue.release(1, "first").await.ok();
    store.shows(json!({"campaigns": [{"campaign": old}]})).await;

    store.shows(json!({"campaigns": [{"campaign": new, "status": "open"}]})).await;
    assert_reached(series.opens.timestamp().as_millisecond());
    queue.status("amy").await.has(json!({"status": "missed"}));
    site.redis.flush().await;
    let queue = Queue::existing(&b, &new).await.patient();
    queue.join("winner").await.refused("not_eligible");
    queue.join("amy").await.has(json!({"number": 1}));
    assert_eq!(campaigns(&admin, "daily").await, [old, new]);
}

async fn days_and_hours_are_those_of_the_time_zone(site: Site) {
    let node = site.node().await;
    let admin = node.admin().await;
    // These are 25 hours apart, so they never share a date.
    for (id, zone) in [("east", "Pacific/Kiritimati"), ("west", "Pacific/Pago_Pago")] {
        let make = async |suffix: &str, field: &str, days: i64| {
            let id = format!("{id}-{suffix}");
            let mut series = Series::running(json!({"series": id, "stores": ["north"], "time_zone": zone}));
            series.fields[field] = (series.opens.date() + jiff::Span::new().days(days)).to_string().into();
            let series = series.create(&admin).await;
            campaigns(&admin, &id).await == [series.campaign("north")]
        };
        assert!(make("begun", "first_day", 0).await && make("ending", "last_day", 0).await);
        assert!(!make("unbegun", "first_day", 1).await && !make("over", "last_day", -1).await);
    }
    Series::opening_in(3600, 3600, json!({})).create(&admin).await;
    assert_eq!(campaigns(&admin, "daily").await, [""; 0]);
}

async fn wins_are_capped_and_orders_used_once_across_the_series(site: Site) {
    let [a, b] = site.two_nodes().await;
    let changes = json!({"stores": users("s", 4), "max_wins_per_user": 2, "queue": {"min_spend_fen": 1}});
    let series = Series::running(changes).create(&a.admin().await).await;
    let queue = async |node, store| Queue::existing(node, &series.campaign(store)).await.patient();
    let queues = [queue(&a, "s0").await, queue(&b, "s1").await, queue(&a, "s2").await, queue(&b, "s3").await];
    let order = |id: &str| json!({"id": id, "amount_fen": 1});
    for queue in &queues[..3] {
        queue.join_with("amy", order(&queue.id)).await.ok();
    }
    queues[2].join_with("Amy", order("other")).await.ok();
    for queue in &queues[..2] {
        queue.release(1, "first").await.has(json!({"released": 1}));
    }
    queues[0].op("campaign.end").await.ok();

    for _ in 0..2 {
        queues[3].join_with("amy", order("new")).await.refused("not_eligible");
        queues[3].join_with("bob", order(&queues[0].id)).await.refused("not_eligible");
        site.redis.flush().await;
    }
    queues[2].release(1, "first").await.has(json!({"released": 1}));
    queues[2].has_statuses(&[("amy", "missed"), ("Amy", "won")]).await;
    queues[3].join_with("Amy", order("new")).await.ok();
}

async fn an_edit_reaches_only_campaigns_not_yet_made(site: Site) {
    let node = site.node().await;
    let admin = node.admin().await;
    let series = Series::running(json!({"stores": ["north"]})).create(&admin).await;
    let edit = async |changes: Value| {
        admin.call("series.edit", json!({"series": "daily", "changes": changes})).await
    };
    let changes = json!({"stores": ["north", "south"], "queue": {"quota": 7}});
    edit(changes.clone()).await.has(changes);
    edit(json!({"opens_at": "25:00"})).await.refused_naming("bad_request", "opens_at");

    until("the new store has a campaign", async || campaigns(&admin, "daily").await.len() == 2).await;
    for (store, quota) in [("north", 100), ("south", 7)] {
        assert_eq!(Queue::existing(&node, &series.campaign(store)).await.board().await["remaining"], quota);
    }
}

async fn an_ended_series_makes_no_more(site: Site) {
    let node = site.node().await;
    let admin = node.admin().await;
    // The next day's campaigns fall due in a moment, the witness's last.
    let create = async |id, in_s| {
        Series::opening_in(in_s, DAY_S, json!({"series": id, "stores": ["north"]})).create(&admin).await
    };
    create("daily", 303).await;
    for _ in 0..2 {
        admin.call("series.end", json!({"series": "daily"})).await.has(json!({"status": "ended"}));
    }
    let witness = create("witness", 304).await.campaign("north");
    until("the witness has a next day", async || campaigns(&admin, "witness").await.contains(&witness)).await;
    Queue::existing(&node, &witness).await.op("campaign.get").await.has(json!({"status": "scheduled"}));

    let [running] = campaigns(&admin, "daily").await.try_into().unwrap();
    Queue::existing(&node, &running).await.join("amy").await.ok();
}

async fn a_long_store_id_still_gets_a_campaign(site: Site) {
    let node = site.node().await;
    let (admin, id) = (node.admin().await, "x".repeat(32));
    Series::running(json!({"series": id, "stores": users(&"s".repeat(63), 2)})).create(&admin).await;
    let ids = campaigns(&admin, &id).await;
    assert_eq!(ids.len(), 2);
    for id in ids {
        Queue::existing(&node, &id).await.join("amy").await.has(json!({"number": 1}));
    }
}

async fn bad_series_are_refused_by_name(site: Site) {
    let node = site.node().await;
    let admin = node.admin().await;
    let cases = [
        (json!({"series": "x".repeat(33)}), "series"),
        (json!({"stores": null}), "stores"),
        (json!({"stores": []}), "stores"),
        (json!({"opens_at": "9am"}), "opens_at"),
        (json!({"closes_at": "12:60"}), "closes_at"),
        (json!({"time_zone": "Mars/Olympus"}), "time_zone"),
        (json!({"first_day": "2030-02-30"}), "first_day"),
        (json!({"first_day": "2030-02-02", "last_day": "2030-02-01"}), "last_day"),
        (json!({"max_wins_per_user": 0}), "max_wins_per_user"),
        (json!({"max_wins": 1}), "max_wins"),
        (json!({"queue": {"release": {"mode": "auto"}}}), "auto"),
    ];
    for (change, cause) in cases {
        let fields = merged(Series::running(json!({})).fields, change);
        admin.call("series.create", fields).await.refused_naming("bad_request", cause);
    }
    assert_eq!(admin.list("series.list", json!({}), "series").await, json!([]));
}

async fn a_rewards_date_that_has_passed_stops_no_edit_or_repeat(site: Site) {
    let node = site.node().await;
    let admin = node.admin().await;
    let expiring =
        |at_ms: i64| json!({"reward": {"kind": "free_order", "up_to_fen": 1, "expires_at_ms": at_ms}});
    let soon_ms = jiff::Timestamp::now().as_millisecond() + 3000;
    let series = Series::running(merged(expiring(soon_ms), json!({"stores": ["north"]})));
    let requests = [
        ("series.create", series.fields.clone()),
        ("campaign.create", merged(crate::support::queue::campaign("spring", json!({})), expiring(soon_ms))),
        ("batch.issue", merged(json!({"key": "k", "title": "t", "text": "amy"}), expiring(soon_ms))),
    ];
    let ask_all = async || {
        let replies = requests.iter().map(|(op, fields)| admin.call(op, fields.clone()));
        futures_util::future::join_all(replies).await.iter().for_each(|reply| drop(reply.ok()));
    };
    ask_all().await;
    let expired =
        async || admin.list("reward.search", json!({"status": "expired"}), "user").await == json!(["amy"]);
    until("the reward has expired", expired).await;

    ask_all().await;
    let other_batch = merged(requests[2].1.clone(), json!({"key": "other"}));
    admin.call("batch.issue", other_batch).await.refused_naming("bad_request", "past");
    let spring = Queue::existing(&node, "spring").await;
    spring.edit(json!({"title": "Later"})).await.ok();
    spring.edit(expiring(soon_ms - 1)).await.refused_naming("bad_request", "past");

    let edit =
        async |changes| admin.call("series.edit", json!({"series": "daily", "changes": changes})).await;
    edit(json!({"stores": ["north", "south"]})).await.ok();
    let is_put_off = async || site.database.integer("SELECT due_at_ms FROM series").await > soon_ms;
    until("the series has given up for today", is_put_off).await;
    assert_eq!(campaigns(&admin, "daily").await, [series.campaign("north")]);
    edit(expiring(soon_ms + 1000 * DAY_S)).await.ok();
    until("the south has its campaign", async || campaigns(&admin, "daily").await.len() == 2).await;
}
