//! Who may do what: roles, stores and `as`.

use serde_json::json;

use crate::support::queue::campaign;
use crate::support::{Queue, Series, Site, Watch, assert_has, merged, on_sqlite, token};

on_sqlite!(
    each_role_is_kept_to_its_own_operations,
    only_an_admin_may_act_as_someone,
    an_admin_acts_and_watches_as_a_shopper,
    staff_and_boards_reach_only_their_stores
);

async fn each_role_is_kept_to_its_own_operations(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({"boost": {"places": 1}})).await;
    let invite = queue.line_up(&["amy", "bob"]).await.remove(1);
    let (shopper, board, staff) = (token::shopper("amy"), token::board(&[]), token::staff(&[]));
    let admin = token::admin();
    let not_shoppers = vec![&board, &staff, &admin];
    let (not_staff, not_admins) = (vec![&shopper, &board], vec![&shopper, &board, &staff]);
    let spring = |fields| merged(json!({"campaign": "spring"}), fields);
    let cases = [
        ("campaign.edit", spring(json!({"changes": {"title": "Mine"}})), &not_admins),
        ("campaign.list", json!({}), &not_staff),
        ("campaign.pause", spring(json!({})), &not_admins),
        ("campaign.resume", spring(json!({})), &not_admins),
        ("campaign.end", spring(json!({})), &not_admins),
        ("store.put", json!({"store": "north", "name": "North"}), &not_admins),
        ("store.list", json!({}), &not_staff),
        ("series.create", Series::running(json!({})).fields, &not_admins),
        ("series.edit", json!({"series": "daily", "changes": {}}), &not_admins),
        ("series.end", json!({"series": "daily"}), &not_admins),
        ("board.pair", json!({"stores": ["north"], "name": "Till", "key": "k"}), &not_staff),
        ("board.list", json!({}), &not_staff),
        ("board.revoke", json!({"board": "screen"}), &not_staff),
        ("queue.list", spring(json!({})), &not_staff),
        ("queue.find", spring(json!({"number": 1})), &not_staff),
        ("queue.move", spring(json!({"number": 2, "to_rank": 1})), &not_staff),
        ("queue.disqualify", spring(json!({"number": 1})), &not_staff),
        ("queue.clear", spring(json!({"key": "k"})), &not_staff),
        ("queue.helpers", spring(json!({})), &not_shoppers),
        ("invite.get", json!({"invite": invite}), &not_shoppers),
        ("campaign.create", campaign("summer", json!({})), &not_admins),
        ("parked.list", json!({}), &not_admins),
        ("queue.release", json!({"campaign": "spring", "count": 1, "key": "k"}), &not_staff),
        ("queue.join", json!({"campaign": "spring"}), &not_shoppers),
        ("queue.status", json!({"campaign": "spring"}), &not_shoppers),
        ("queue.leave", json!({"campaign": "spring"}), &not_shoppers),
        ("queue.boost", json!({"invite": invite}), &not_shoppers),
        ("sub", json!({"topic": "ticket:spring"}), &not_shoppers),
        ("get", json!({"topic": "ticket:spring"}), &not_shoppers),
        ("sub", json!({"topic": "me"}), &not_shoppers),
    ];
    for (op, fields, tokens) in cases {
        for token in tokens {
            node.login(token).await.call(op, fields.clone()).await.refused("forbidden");
        }
    }
    queue.has_order(&["amy", "bob"]).await;
    assert_eq!(site.database.integer("SELECT COUNT(*) FROM campaigns").await, 1);
}

async fn only_an_admin_may_act_as_someone(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({})).await;
    queue.join("amy").await.ok();
    for token in [token::shopper("bob"), token::board(&[]), token::staff(&[])] {
        let client = node.login(&token).await;
        client.call("queue.leave", json!({"campaign": "spring", "as": "amy"})).await.refused("forbidden");
        client
            .call("queue.join", json!({"campaign": "spring", "as": {"user": "cat"}}))
            .await
            .refused("forbidden");
        client.call("get", json!({"topic": "ticket:spring", "as": "amy"})).await.refused("forbidden");
        client.call("sub", json!({"topic": "me", "as": "amy"})).await.refused("forbidden");
    }
    queue.has_order(&["amy"]).await;
}

async fn an_admin_acts_and_watches_as_a_shopper(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({})).await;
    let admin = node.admin().await;
    let ticket = Watch::open(&admin, json!({"topic": "ticket:spring", "as": "amy"})).await;
    let me = Watch::open(&admin, json!({"topic": "me", "as": "amy"})).await;

    let bob = json!({"user": "bob", "name": "Robert", "phone": "13800138000", "device": "d1", "chat": "c1"});
    for actor in [json!("amy"), bob] {
        admin.call("queue.join", json!({"campaign": "spring", "as": actor})).await.ok();
    }
    assert_has(&queue.board().await, &json!({"next": [{"name": "*"}, {"name": "R*"}]}));
    node.shopper("bob")
        .await
        .call("queue.status", json!({"campaign": "spring"}))
        .await
        .has(json!({"rank": 2}));

    queue.release(1, "first").await.ok();
    ticket.shows(json!({"status": "won", "number": 1})).await;
    me.hears(json!([{"type": "won"}])).await;
}

async fn staff_and_boards_reach_only_their_stores(site: Site) {
    let node = site.node().await;
    let admin = node.admin().await;
    admin.call("campaign.create", campaign("everywhere", json!({}))).await.ok();
    let local = merged(campaign("local", json!({})), json!({"stores": ["north", "south"]}));
    admin.call("campaign.create", local).await.ok();

    let cases: [(&[&str], _, _); 5] = [
        (&["east", "south"], "local", None),
        (&["east"], "local", Some("forbidden")),
        (&["North"], "local", Some("forbidden")),
        (&[], "local", Some("forbidden")),
        (&["east"], "everywhere", None),
    ];
    for (stores, id, refusal) in cases {
        let (staff, board) =
            (node.login(&token::staff(stores)).await, node.login(&token::board(stores)).await);
        let topic = json!({"topic": format!("board:{id}")});
        let replies = [
            staff.call("queue.release", json!({"campaign": id, "count": 1, "key": "k"})).await,
            staff.call("campaign.get", json!({"campaign": id})).await,
            board.call("campaign.get", json!({"campaign": id})).await,
            staff.call("sub", topic.clone()).await,
            board.call("sub", topic.clone()).await,
            board.call("get", topic).await,
        ];
        for reply in replies {
            assert_eq!(reply.code(), refusal, "{stores:?} on {id}: {reply:?}");
        }
    }
}
