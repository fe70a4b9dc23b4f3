use futures_util::future::join_all;
use serde_json::json;

use super::counter::{Counter, free_order, order};
use crate::support::clock::assert_reached;
use crate::support::queue::users;
use crate::support::{Site, merged, on_every_database, on_sqlite, token};

on_every_database!(
    a_reward_is_redeemed_once_and_can_be_reversed,
    void_and_expired_rewards_are_refused,
    a_fault_in_a_crowd_undoes_only_its_own_redemption
);
on_sqlite!(
    a_code_is_found_however_it_is_typed,
    the_discount_follows_the_offer,
    a_reward_is_good_only_in_its_stores
);

async fn a_reward_is_redeemed_once_and_can_be_reversed(site: Site) {
    let (counter, other) = tokio::join!(Counter::start(&site, json!({"reward": free_order()})), site.node());
    let reward = counter.win("amy").await;
    let clerks = [counter.clerk.clone(), other.login(&token::staff(&["north"])).await];
    let fields =
        |key: usize| json!({"code": reward["code"], "key": key.to_string(), "order": order("o1", 2000)});
    let replies = join_all((0..12).map(|key| clerks[key % 2].call("reward.redeem", fields(key)))).await;
    let won: Vec<_> = (0..12).filter(|&key| replies[key].code() != Some("already_redeemed")).collect();
    let [key] = won[..] else { panic!("{replies:?}") };
    let redemption = json!({"store": "north", "order": order("o1", 2000), "discount_fen": 2000});
    replies[key].has(json!({"status": "redeemed", "redemption": redemption}));
    assert_eq!(counter.clerk.call("reward.redeem", fields(key)).await.ok(), replies[key].ok());
    counter.redeem(&reward, &key.to_string(), json!({"order": order("o2", 2000)})).await.refused("conflict");
    counter
        .backend
        .call("reward.void", json!({"reward": reward["reward"]}))
        .await
        .refused("already_redeemed");

    let reverse =
        async || counter.clerk.call("reward.reverse", json!({"reward": reward["reward"], "key": "r"})).await;
    reverse().await.has(json!({"status": "available"}));
    counter.clerk.call("reward.redeem", fields(key)).await.ok();
    counter.find(&reward).await.has(json!({"status": "available"}));
    counter.redeem(&reward, "later", json!({})).await.ok();
    reverse().await.ok();
    counter.find(&reward).await.has(json!({"status": "redeemed"}));
    let changes = json!([{"status": "redeemed"}, {"status": "available"}, {"status": "redeemed"}]);
    counter.backend.has_events("reward_changed", changes).await;
}

async fn void_and_expired_rewards_are_refused(site: Site) {
    let counter = Counter::start(&site, json!({"reward": merged(free_order(), json!({"valid_s": 1}))})).await;
    let (void, expiring) = (counter.grant("amy", free_order()).await, counter.win("amy").await);
    let amy = counter.node.shopper("amy").await;
    let listed = async |status| amy.list("reward.list", json!({"status": status}), "reward").await;
    let expired = json!({"status": "expired"});
    counter.backend.awaits("reward.find", json!({"code": expiring["code"]}), expired).await;
    assert_reached(expiring["expires_at_ms"].as_i64().unwrap());
    assert_eq!(listed("available").await, json!([void["reward"]]));

    for _ in 0..2 {
        counter
            .backend
            .call("reward.void", json!({"reward": void["reward"]}))
            .await
            .has(json!({"status": "void"}));
    }
    counter.redeem(&void, "a", json!({})).await.refused("expired");
    counter.redeem(&expiring, "b", json!({})).await.refused("expired");
    assert_eq!(listed("void").await, json!([void["reward"]]));
    assert_eq!(listed("expired").await, json!([expiring["reward"]]));
    assert_eq!(listed("available").await, json!([]));
}

async fn a_fault_in_a_crowd_undoes_only_its_own_redemption(site: Site) {
    let counter = Counter::start(&site, json!({"reward": free_order()})).await;
    counter.queue.line_up(&users("u", 100)).await;
    counter.queue.release(100, "all").await.ok();
    let rewards = counter.backend.call("reward.search", json!({"limit": 100})).await.ok()["items"].take();
    let rewards = rewards.as_array().unwrap();
    // The database is to reject one redemption.
    let sql = "INSERT INTO redemptions (id, reward, fingerprint, staff, store, order_id, order_fen, discount_fen, at_ms) \
               VALUES ('old', 'gone', '', '', '', 'o50', 0, 0, 0)";
    site.database.execute(sql).await;
    site.database.execute("CREATE UNIQUE INDEX one_an_order ON redemptions (order_id)").await;

    let redeem = async |(index, reward): (usize, _)| {
        let id = format!("o{index}");
        let reply = counter
            .backend
            .call(
                "reward.redeem",
                merged(json!({"key": id, "store": "north", "order": order(&id, 900)}), reward),
            )
            .await;
        reply.code().map(|code| (index, code.to_owned()))
    };
    let codes = rewards.iter().map(|reward| json!({"code": reward["code"]}));
    let failures = Vec::from_iter(join_all(codes.enumerate().map(redeem)).await.into_iter().flatten());
    assert_eq!(failures, [(50, "unavailable".into())]);
    let left = counter.backend.items("reward.search", json!({"status": "available"})).await;
    assert_eq!(left, [rewards[50].clone()]);
    assert_eq!(counter.backend.events("reward_changed").await.len(), 99);
}

async fn a_code_is_found_however_it_is_typed(site: Site) {
    let counter = Counter::start(&site, json!({"reward": free_order()})).await;
    let full_width = |c: char| char::from_u32(u32::from(c) + 0xFEE0).unwrap();
    let mut seen = String::new();
    while !(seen.contains('0') && seen.contains('1')) {
        let user = format!("u{}", seen.len());
        let code = counter.win(&user).await["code"].as_str().unwrap().to_owned();
        for typed in [
            code.to_lowercase(),
            code.replace('-', ""),
            format!(" {}\n", code.replace('-', "\u{3000}")),
            code.replace('-', "—"),
            code.chars().map(full_width).collect(),
            code.replace('0', "O").replace('1', "l"),
            code.replace('0', "o").replace('1', "I"),
        ] {
            counter.find(&json!({"code": typed})).await.has(json!({"code": code, "user": user}));
        }
        seen += &code;
    }
    for wrong in ["AAAA-AAAA-AAAA", &seen[..13], "券"] {
        counter.redeem(&json!({"code": wrong}), "k", json!({})).await.refused("not_found");
    }
}

async fn the_discount_follows_the_offer(site: Site) {
    let counter = Counter::start(&site, json!({})).await;
    let amount_off = json!({"kind": "amount_off", "amount_fen": 500, "min_spend_fen": 2000});
    let cases = [
        (free_order(), 5000, 3000),
        (amount_off.clone(), 2000, 500),
        (json!({"kind": "amount_off", "amount_fen": 500}), 300, 300),
        (json!({"kind": "percent_off", "percent": 15}), 999, 149),
        (json!({"kind": "percent_off", "percent": 50, "up_to_fen": 800}), 5000, 800),
    ];
    for (index, (offer, amount_fen, discount_fen)) in cases.into_iter().enumerate() {
        let id = format!("u{index}");
        let reward = counter.grant(&id, offer).await;
        let redeemed = counter.redeem(&reward, &id, json!({"order": order(&id, amount_fen)})).await;
        redeemed.has(json!({"redemption": {"discount_fen": discount_fen}}));
    }
    let reward = counter.grant("amy", amount_off).await;
    counter.redeem(&reward, "k", json!({"order": order("small", 1999)})).await.refused("not_eligible");
    counter.find(&reward).await.has(json!({"status": "available"}));
}

async fn a_reward_is_good_only_in_its_stores(site: Site) {
    let counter =
        Counter::start(&site, json!({"reward": merged(free_order(), json!({"stores": ["south"]}))})).await;
    let reward = counter.win("amy").await;
    counter.redeem(&reward, "k", json!({})).await.refused("wrong_store");
    counter.redeem(&reward, "k", json!({"store": "south"})).await.refused("forbidden");

    let manager = counter.node.login(&token::staff(&["north", "south"])).await;
    let fields = json!({"code": reward["code"], "key": "k"});
    manager.call("reward.redeem", fields.clone()).await.refused_naming("bad_request", "store");
    manager.call("reward.redeem", merged(fields, json!({"store": "south"}))).await.ok();
    let reverse = json!({"reward": reward["reward"], "key": "r"});
    counter.clerk.call("reward.reverse", reverse.clone()).await.refused("forbidden");
    manager.call("reward.reverse", reverse).await.has(json!({"status": "available"}));
}
