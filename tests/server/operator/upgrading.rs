//! Ledgers that are older, newer or half migrated.

use std::fs;

use serde_json::json;

use super::on_ledger;
use super::released::{self, handed_out};
use crate::support::database::Dialect;
use crate::support::process::run;
use crate::support::{Backend, Queue, Site, http, on_every_database, token};

on_every_database!(the_released_ledger_opens_whole, a_newer_ledger_is_refused_untouched);

async fn the_released_ledger_opens_whole(site: Site) {
    released::put_into(&site).await;
    let node = site.node_with(&["--cashier", "sandbox"]).await;
    let backend = Backend::of(&node).await;
    for answer in released::answers() {
        let reply = backend.call(answer["op"].as_str().unwrap(), answer["fields"].clone()).await;
        reply.has(answer["result"].clone());
    }

    // What was under way is finished: a packet and a group have expired since, and a batch was half issued.
    let totals = json!({
        "received_fen": 3770, "held_fen": 0, "wallets_fen": 500, "refunded_fen": 1190, "paid_out_fen": 100,
        "sales_fen": 1980,
    });
    backend.awaits("audit", json!({}), json!({"balanced": true, "totals": totals})).await;
    for (kind, status) in [("packet", "expired"), ("group", "failed")] {
        let topic = format!("{kind}:{}", handed_out(&format!("open_{kind}")));
        backend.call("get", json!({"topic": topic})).await.has(json!({"state": {"status": status}}));
    }
    backend.has_rewards("lou", json!([{"kind": "amount_off", "amount_fen": 500}])).await;

    node.connect().await.auth(&handed_out("board_token")).await.has(json!({"role": "board"}));
    node.connect().await.auth(&handed_out("revoked_board_token")).await.refused("unauthenticated");
    // The newest format's indexes lead to the old rows.
    let (clerk, admin) = (node.login(&token::staff(&["north"])).await, node.admin().await);
    let boards = admin.call("board.list", json!({})).await.ok()["items"].take();
    let boards =
        boards.as_array().unwrap().iter().filter(|board| board["stores"].to_string().contains("north"));
    let boards = Vec::from_iter(boards.map(|board| &board["board"]));
    assert!(!boards.is_empty());
    assert_eq!(clerk.list("board.list", json!({}), "board").await, json!(boards));
    let rewards = admin.list("reward.search", json!({}), "reward").await;
    let stored = site.database.integer("SELECT COUNT(*) FROM rewards").await;
    assert_eq!(rewards.as_array().unwrap().len() as i64, stored);

    let sign_in = json!({"login": "wang", "password": "correct horse"});
    http::post(node.address, "", "staff.sign_in", sign_in).await.with_status(200).ok();
    let redeem =
        json!({"code": handed_out("reward_code"), "key": "2", "order": {"id": "B-2", "amount_fen": 900}});
    clerk.call("reward.redeem", redeem).await.ok();

    let queue = Queue::existing(&node, "spring").await;
    queue.boost("friend", &handed_out("invite")).await.ok();
    queue.join("new").await.has(json!({"number": 7}));
    queue.release(2, "first").await.ok();
    queue.has_order(&["Amy", "cat", "小明", "amy ", "new"]).await;
    // One phone is on the block list, and the other has joined: both are stored as keyed hashes.
    for phone in ["13900139000", "13800138002"] {
        queue
            .op_with("queue.join", json!({"as": {"user": "other", "phone": phone}}))
            .await
            .refused("risk_blocked");
    }
    backend.call("parked.retry", json!({"entity": "queue:4"})).await.ok();
    Queue::existing(&node, "parked").await.patient().join("bob").await.has(json!({"rank": 2}));

    for key in ["1", "2"] {
        backend.call_as("amy", "wallet.withdraw", json!({"key": key, "amount_fen": 100})).await.ok();
    }
    let totals = json!({"wallets_fen": 400, "paid_out_fen": 200});
    backend.awaits("audit", json!({}), json!({"balanced": true, "totals": totals})).await;
}

async fn a_newer_ledger_is_refused_untouched(site: Site) {
    on_ledger(&site, &["admin", "wang"]).await.success();
    site.database.execute("UPDATE _sqlx_migrations SET version = 999 WHERE version = 4").await;
    let file =
        || site.database.url.starts_with("sqlite").then(|| fs::read(released::file_of(&site)).unwrap());
    // It also folds the log into the file.
    on_ledger(&site, &["audit"]).await.failure("has format 999");
    let before = file();

    run(&mut site.serve()).await.failure("run the newer version");
    on_ledger(&site, &["restore", "--in-place"]).await.failure("has format 999");
    assert_eq!(site.database.integer("SELECT COUNT(*) FROM _sqlx_migrations WHERE version = 4").await, 0);
    assert_eq!(site.database.integer("SELECT COUNT(*) FROM settings").await, 0);
    assert!(file() == before, "the file has changed");
}

#[tokio::test]
async fn a_mysql_migration_that_was_cut_short_is_finished() {
    let site = Site::new(Dialect::Mysql).await;
    on_ledger(&site, &["admin", "wang"]).await.success();
    // As a kill between two indexes of migration 4 leaves it. Every migration must bear repeating.
    site.database.execute("DROP INDEX orders_by_time ON orders").await;
    let newest = site.database.integer("SELECT MAX(version) FROM _sqlx_migrations").await;
    for version in 1..=newest {
        site.database
            .execute(&format!("UPDATE _sqlx_migrations SET success = FALSE WHERE version = {version}"))
            .await;
        on_ledger(&site, &["audit"]).await.success();
    }

    site.database.execute("SELECT id FROM orders USE INDEX (orders_by_time)").await;
    assert_eq!(site.database.integer("SELECT COUNT(*) FROM staff_accounts").await, 1);
}
