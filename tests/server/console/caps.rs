use futures_util::future::join_all;
use serde_json::{Value, json};

use super::ledger_text;
use crate::groups::shop as groups;
use crate::money::shop::{SANDBOX, Shop, text};
use crate::support::{Backend, Queue, Reply, Site, http, merged, on_every_database, on_sqlite, token, until};

on_every_database!(caps_hold_across_nodes_and_a_wipe, lists_reach_every_node);
on_sqlite!(
    a_missing_value_is_not_shared_and_a_phone_is_one_however_typed,
    a_refusal_uses_up_nothing,
    an_address_is_forwarded_only_by_a_trusted_proxy,
    phones_and_devices_are_kept_nowhere
);

/// Calls as `user`, who has the `marks`: a device, a phone or an ip.
pub async fn act(backend: &Backend, user: &str, marks: Value, op: &str, fields: &Value) -> Reply {
    backend.call(op, merged(fields.clone(), json!({"as": merged(marks, json!({"user": user}))}))).await
}

pub async fn join(backend: &Backend, user: &str, marks: Value) -> Reply {
    act(backend, user, marks, "queue.join", &json!({"campaign": "spring"})).await
}

async fn caps_hold_across_nodes_and_a_wipe(site: Site) {
    let flags = [&SANDBOX[..], &["--grabs-per-address", "3"]].concat();
    let ((first, shop), second) =
        tokio::join!(Shop::sandbox(&site, &flags[SANDBOX.len()..]), site.node_with(&flags));
    let backends = [Backend::of(&first).await.patient(), Backend::of(&second).await.patient()];
    let risk = json!({"joins": {"address": 3}, "boosts": {"address": 3}});
    let queue = Queue::create_with(&first, json!({"risk": risk, "queue": {"boost": {"places": 1}}})).await;
    groups::Shop::create(&first, json!({"risk": risk, "group": {"price_fen": 0}})).await;
    let acts = [
        ("queue.join", json!({"campaign": "spring"}), 1),
        ("queue.boost", json!({"invite": queue.join("owner").await.invite()}), 2),
        ("group.open", json!({"campaign": "fruit", "key": "k"}), 1),
        ("packet.grab", shop.open(json!({"count": 20})).await.named(), 1),
    ];

    for is_wiped in [false, true] {
        for (op, fields, per_device) in &acts {
            for (mark, value, cap) in
                [("device", "d1", *per_device), ("phone", "13800138000", 1), ("ip", "203.0.113.7", 3)]
            {
                let attempt = async |index: usize| {
                    act(
                        &backends[index % 2],
                        &format!("{mark}-{is_wiped}-{index}"),
                        json!({mark: value}),
                        op,
                        fields,
                    )
                    .await
                };
                let (admitted, refused): (Vec<_>, _) =
                    join_all((0..6).map(attempt)).await.into_iter().partition(|reply| reply.code().is_none());
                assert_eq!(admitted.len(), if is_wiped { 0 } else { cap }, "{op} by {mark}: {refused:?}");
                refused.iter().for_each(|reply| reply.refused("risk_blocked"));
            }
        }
        site.redis.flush().await;
    }
    for (op, fields, _) in &acts {
        act(&backends[1], "honest", json!({"device": "d2", "phone": "13900139000"}), op, fields).await.ok();
    }
}

async fn a_missing_value_is_not_shared_and_a_phone_is_one_however_typed(site: Site) {
    let node = site.node().await;
    let (queue, backend) = (Queue::create(&node, json!({})).await, Backend::of(&node).await);
    let missing = [
        json!({}),
        json!({"device": null, "phone": null}),
        json!({"device": "", "phone": ""}),
        json!({"device": " ", "phone": "n/a"}),
        json!({"device": "undefined", "phone": "00000000000"}),
        json!({"ip": "203.0.113.7"}),
    ];
    for (index, marks) in missing.iter().chain(&missing).enumerate() {
        join(&backend, &format!("u{index}"), marks.clone()).await.ok();
    }

    let amy = node.login(&token::sign(json!({"sub": "amy", "phone": "13800138000", "device": "d1"}))).await;
    amy.call("queue.join", json!({"campaign": "spring"})).await.ok();
    for phone in ["+86 138-0013-8000", "008613800138000", "8613800138000", "１３８００１３８０００"]
    {
        join(&backend, "bob", json!({"phone": phone})).await.refused_naming("risk_blocked", "phone");
    }
    join(&backend, "bob", json!({"device": "d1"})).await.refused_naming("risk_blocked", "device");
    join(&backend, "bob", json!({"phone": "13800138001", "device": "13800138000"})).await.ok();

    queue.leave("amy").await.ok();
    join(&backend, "cat", json!({"device": "d1"})).await.refused("risk_blocked");
    amy.call("queue.join", json!({"campaign": "spring"})).await.has(json!({"status": "waiting"}));
    Queue::create_named(&node, "summer", json!({})).await;
    act(&backend, "cat", json!({"device": "d1"}), "queue.join", &json!({"campaign": "summer"})).await.ok();
    queue.edit(json!({"risk": {"joins": {"device": 0}}})).await.ok();
    join(&backend, "cat", json!({"device": "d1"})).await.ok();
}

async fn a_refusal_uses_up_nothing(site: Site) {
    let node = site.node().await;
    let (queue, backend) =
        (Queue::create(&node, json!({"boost": {"places": 1}})).await, Backend::of(&node).await);
    queue.op("campaign.pause").await.ok();
    join(&backend, "early", json!({"device": "d1"})).await.refused("not_open");
    queue.op("campaign.resume").await.ok();
    let invite =
        json!({"invite": join(&backend, "amy", json!({"device": "d1", "phone": "111"})).await.invite()});
    join(&backend, "bob", json!({"device": "d2", "phone": "111"})).await.refused("risk_blocked");
    join(&backend, "cat", json!({"device": "d2"})).await.ok();

    let phone = || json!({"phone": "222"});
    act(&backend, "dan", phone(), "invite.get", &invite).await.has(json!({"can_boost": true}));
    act(&backend, "eve", phone(), "queue.boost", &invite).await.ok();
    act(&backend, "dan", phone(), "invite.get", &invite).await.has(json!({"reason": "risk_blocked"}));
}

async fn an_address_is_forwarded_only_by_a_trusted_proxy(site: Site) {
    let (direct, proxied, exempt) = tokio::join!(
        site.node(),
        site.node_with(&["--trusted-proxy", "127.0.0.1"]),
        site.node_with(&["--exempt-net", "127.0.0.0/8"])
    );
    Queue::create_with(&direct, json!({"risk": {"joins": {"address": 1}}})).await;
    let cases = [
        (&direct, "203.0.113.1", None),
        (&direct, "203.0.113.2", Some("risk_blocked")),
        (&exempt, "203.0.113.2", None),
        (&exempt, "203.0.113.2", None),
        (&proxied, "203.0.113.1", None),
        (&proxied, "203.0.113.9, 203.0.113.1", Some("risk_blocked")),
        (&proxied, "2001:db8::1", None),
        (&proxied, "2001:db8::2", Some("risk_blocked")),
    ];
    for (index, (node, forwarded, refusal)) in cases.into_iter().enumerate() {
        let headers =
            [http::bearer(&token::shopper(&format!("u{index}"))), format!("X-Forwarded-For: {forwarded}")];
        let response =
            http::request(node.address, "POST /v1/queue.join", &headers, br#"{"campaign":"spring"}"#).await;
        assert_eq!(response.reply().code(), refusal, "case {index}");
    }
}

async fn lists_reach_every_node(site: Site) {
    let mut nodes = site.two_nodes().await;
    Queue::create(&nodes[0], json!({})).await;
    let (admin, near, far) =
        (nodes[0].admin().await, Backend::of(&nodes[0]).await, Backend::of(&nodes[1]).await.patient());
    let set = async |kind: &str, value: &str, list: &str| {
        admin.call("risk.set", json!({"kind": kind, "value": value, "list": list})).await.ok()
    };
    set("device", "kiosk-01", "allow").await;
    set("user", "vip", "allow").await;
    for (user, marks) in [
        ("amy", json!({"device": "kiosk-01", "phone": "111"})),
        ("bob", json!({"device": "kiosk-01"})),
        ("vip", json!({"phone": "111"})),
    ] {
        join(&near, user, marks).await.ok();
    }
    join(&near, "cat", json!({"device": "kiosk-01", "phone": "111"})).await.refused("risk_blocked");

    set("phone", "+86 138 0013 8000", "block").await;
    set("address", "203.0.113.7", "block").await;
    set("device", "kiosk-01", "block").await;
    let entry = set("user", "amy", "block").await["entry"].take();
    until("the other node blocks amy", async || {
        join(&far, "amy", json!({})).await.code() == Some("risk_blocked")
    })
    .await;
    admin.call("risk.unset", json!({"entry": entry})).await.ok();
    until("the other node admits amy", async || join(&far, "amy", json!({})).await.code().is_none()).await;

    nodes[1].kill().await;
    nodes[1].restart().await;
    for marks in
        [json!({"phone": "13800138000"}), json!({"ip": "203.0.113.7"}), json!({"device": "kiosk-01"})]
    {
        join(&far, "vip", marks).await.refused("risk_blocked");
    }
    let mut labels = Vec::from_iter(
        admin.list("risk.list", json!({}), "label").await.as_array().unwrap().iter().map(text),
    );
    labels.sort();
    assert_eq!(labels, ["****8000", "****k-01", "203.0.113.7", "vip"]);
    for (kind, value) in [("address", "somewhere"), ("phone", "n/a")] {
        admin
            .call("risk.set", json!({"kind": kind, "value": value, "list": "block"}))
            .await
            .refused("bad_request");
    }
}

async fn phones_and_devices_are_kept_nowhere(site: Site) {
    const PHONE: &str = "13800138000";
    const DEVICE: &str = "device-7f3a9c";
    let (mut node, shop) = Shop::sandbox(&site, &["--log-level", "trace"]).await;
    let queue = Queue::create(&node, json!({"boost": {"places": 1}})).await;
    groups::Shop::create(&node, json!({})).await;
    let marks = json!({"phone": PHONE, "device": DEVICE});
    for (op, fields) in [
        ("queue.join", json!({"campaign": "spring"})),
        ("queue.boost", json!({"invite": queue.join("owner").await.invite()})),
        ("group.open", json!({"campaign": "fruit", "key": "k"})),
        ("packet.grab", shop.open(json!({})).await.named()),
    ] {
        act(&shop.backend, "plain-amy", marks.clone(), op, &fields).await.ok();
        act(&shop.backend, "bob", marks.clone(), op, &fields).await.refused("risk_blocked");
    }
    for (kind, value) in [("phone", PHONE), ("device", DEVICE)] {
        shop.backend.call("risk.set", json!({"kind": kind, "value": value, "list": "block"})).await.ok();
    }

    let (redis, ledger) = (site.redis.snapshot_text().await, ledger_text(&site).await);
    assert!(redis.contains("plain-amy") && ledger.contains("plain-amy"));
    for kept in [redis, ledger, node.process.end_with("TERM").await.stderr] {
        assert!(!kept.contains(PHONE) && !kept.contains(DEVICE));
    }
}
