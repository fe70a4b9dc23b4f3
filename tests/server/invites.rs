//! What a friend sees of an invite, and what its owner sees of their friends.

use serde_json::json;

use crate::support::clock::now_ms;
use crate::support::{Queue, Site, on_every_database};

on_every_database!(an_invite_tells_what_a_boost_would_get, a_shopper_lists_who_helped_any_of_their_tickets);

async fn an_invite_tells_what_a_boost_would_get(site: Site) {
    let [a, b] = site.two_nodes().await;
    let boost = json!({"places": 1, "max_per_ticket": 2, "max_per_helper": 1});
    let on_a = Queue::create(&a, json!({"boost": boost})).await;
    let on_b = on_a.through(&b).await;
    let invites = on_a.line_up(&["小明", "bob"]).await;
    let preview =
        async |user, invite: &str| on_b.call_as(user, "invite.get", json!({"invite": invite})).await;
    let is_refused = async |user, invite: usize, reason: &str| {
        preview(user, &invites[invite]).await.has(json!({"can_boost": false, "reason": reason}));
        on_a.boost(user, &invites[invite]).await.refused(reason);
    };

    let first = preview("friend", &invites[0]).await;
    first.has(json!({"campaign": "spring", "title": "排队免单", "owner": "小*", "can_boost": true}));
    assert!(first.ok()["reason"].is_null() && !first.ok().to_string().contains("小明"), "{first:?}");
    preview("friend", "nonsense").await.refused("bad_invite");
    is_refused("小明", 0, "self_boost").await;
    on_a.boost("friend", &invites[0]).await.ok();
    is_refused("friend", 0, "already_boosted").await;
    is_refused("friend", 1, "limit_reached").await;
    on_a.boost("Friend", &invites[0]).await.ok();
    is_refused("other", 0, "limit_reached").await;
    on_a.leave("小明").await.ok();
    is_refused("other", 0, "not_waiting").await;
    on_a.op("campaign.pause").await.ok();
    is_refused("other", 1, "not_open").await;
    on_a.op("campaign.end").await.ok();
    is_refused("other", 1, "not_waiting").await;
}

async fn a_shopper_lists_who_helped_any_of_their_tickets(site: Site) {
    let node = site.node().await;
    let (queue, started_ms) = (Queue::create(&node, json!({"boost": {"places": 1}})).await, now_ms());
    for helpers in [&["Amy", "amy", "amy "][..], &["🧋 fan", "小明"]] {
        let invite = queue.join("owner").await.invite();
        for helper in helpers {
            queue.boost(helper, &invite).await.ok();
        }
        queue.leave("owner").await.ok();
    }

    let (owner, spring) = (node.shopper("owner").await, json!({"campaign": "spring"}));
    let column =
        async |field| owner.list("queue.helpers", spring.clone(), field).await.as_array().unwrap().clone();
    let rows = column("number").await.into_iter().zip(column("name").await);
    let mut rows: Vec<_> =
        rows.map(|(number, name)| format!("{number} {}", name.as_str().unwrap())).collect();
    rows.sort();
    assert_eq!(rows, ["1 A*", "1 a*", "1 a*", "2 小*", "2 🧋*"]);
    for at_ms in column("at_ms").await {
        assert!((started_ms..=now_ms()).contains(&at_ms.as_i64().unwrap()), "{at_ms}");
    }
    assert_eq!(node.shopper("Owner").await.list("queue.helpers", spring, "name").await, json!([]));
}
