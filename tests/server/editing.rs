//! Editing a campaign while it runs.

use serde_json::json;

use crate::support::clock::{HOUR_MS, now_ms};
use crate::support::{Queue, Site, on_every_database, on_sqlite};

on_every_database!(an_edit_is_a_merge_patch_that_reaches_every_node, racing_edits_lose_nothing);
on_sqlite!(
    an_edit_is_checked_like_a_new_campaign,
    an_edit_that_would_break_a_running_campaign_is_refused,
    a_quota_equal_to_the_winners_ends_the_campaign,
    the_kind_of_boost_may_change_until_there_is_a_ticket,
);

async fn an_edit_is_a_merge_patch_that_reaches_every_node(site: Site) {
    let [a, b] = site.two_nodes().await;
    let spec = json!({"rules_text": "Old", "goods": ["tea", "cake"], "queue": {"boost": {"places": 1}}});
    let on_a = Queue::create_with(&a, spec).await;
    let on_b = on_a.through(&b).await.patient();
    let invite = on_b.line_up(&["a", "b", "amy"]).await.remove(2);
    let board = b.watch("amy", "board:spring").await;

    let changes = json!({"rules_text": null, "goods": ["🧋"], "queue": {"quota": 7, "boost": {"places": 2}}});
    let edited = on_a.edit(changes).await;
    edited.has(
        json!({"title": "排队免单", "goods": ["🧋"], "queue": {"quota": 7, "release": {"mode": "manual"}}}),
    );
    assert!(edited.ok()["rules_text"].is_null(), "{edited:?}");
    board.shows(json!({"remaining": 7})).await;
    assert_eq!(on_b.op("campaign.get").await.ok(), edited.ok());

    site.redis.flush().await;
    on_b.boost("friend", &invite).await.has(json!({"from_rank": 3, "to_rank": 1}));
}

async fn racing_edits_lose_nothing(site: Site) {
    let [a, b] = site.two_nodes().await;
    let on_a = Queue::create(&a, json!({})).await;
    let on_b = on_a.through(&b).await;
    for quota in 1..=5 {
        let (title, rules) = (json!({"title": quota.to_string()}), json!({"queue": {"quota": quota}}));
        let replies = tokio::join!(on_a.edit(title.clone()), on_b.edit(rules.clone()));
        replies.0.has(title.clone());
        replies.1.has(rules.clone());
        let current = on_a.op("campaign.get").await;
        current.has(title);
        current.has(rules);

        let edit = |text| json!({"version": current.ok()["version"], "changes": {"rules_text": format!("{text}{quota}")}});
        let replies =
            tokio::join!(on_a.op_with("campaign.edit", edit("a")), on_b.op_with("campaign.edit", edit("b")));
        let mut codes = [replies.0.code(), replies.1.code()];
        codes.sort();
        assert_eq!(codes, [None, Some("conflict")]);
    }
}

async fn an_edit_is_checked_like_a_new_campaign(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({})).await;
    let before = queue.op("campaign.get").await.ok();
    let cases = [
        (json!({"titel": "Typo"}), "titel"),
        (json!({"title": null}), "title"),
        (json!({"campaign": "summer"}), "campaign"),
        (json!({"queue": null}), "queue"),
        (json!({"queue": {"quota": 0}}), "quota"),
        (json!({"queue": {"release": {"mode": "at_close"}}}), "ends_at_ms"),
        (json!({"queue": {"release": {"min_boosts": 1}}}), "min_boosts"),
        (json!([]), "changes"),
    ];
    for (changes, cause) in cases {
        queue.edit(changes).await.refused_naming("bad_request", cause);
    }
    assert_eq!(queue.op("campaign.get").await.ok(), before);
    Queue::existing(&node, "missing").await.edit(json!({"title": "New"})).await.refused("not_found");
}

async fn an_edit_that_would_break_a_running_campaign_is_refused(site: Site) {
    let node = site.node().await;
    let spec = json!({"starts_at_ms": now_ms() - HOUR_MS, "queue": {"boost": {"seconds": 60}}});
    let queue = Queue::create_with(&node, spec).await;
    queue.line_up(&["amy", "bob", "cat"]).await;
    queue.release(2, "first").await.ok();
    let before = queue.op("campaign.get").await.ok();
    for changes in [
        json!({"queue": {"quota": 1}}),
        json!({"starts_at_ms": now_ms() + HOUR_MS}),
        json!({"ends_at_ms": now_ms() - 1000}),
        json!({"queue": {"boost": {"seconds": null, "places": 1}}}),
        json!({"queue": {"boost": null}}),
    ] {
        queue.edit(changes).await.refused("conflict");
    }
    assert_eq!(queue.op("campaign.get").await.ok(), before);

    queue.op("campaign.end").await.ok();
    queue.edit(json!({"title": "Too late"})).await.refused("conflict");
}

async fn a_quota_equal_to_the_winners_ends_the_campaign(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({})).await;
    queue.line_up(&["amy", "bob"]).await;
    queue.release(1, "first").await.ok();
    queue.edit_rules(json!({"quota": 1})).await.has(json!({"status": "ended"}));
    queue.has_statuses(&[("amy", "won"), ("bob", "missed")]).await;
    queue.join("cat").await.refused("sold_out");
}

async fn the_kind_of_boost_may_change_until_there_is_a_ticket(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({"boost": {"places": 1}})).await;
    queue.edit_rules(json!({"boost": {"places": null, "seconds": 3600}})).await.ok();
    let invite = queue.line_up(&["a", "b", "amy"]).await.remove(2);
    queue.boost("friend", &invite).await.has(json!({"from_rank": 3, "to_rank": 1}));
}
