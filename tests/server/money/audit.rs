//! The audit: quiet on sound books, even busy ones, and naming whatever is damaged.

use std::cell::Cell;
use std::process::Command;

use serde_json::json;

use super::shop::{SANDBOX, Shop};
use crate::support::node::rallycast;
use crate::support::process::run;
use crate::support::queue::{pipelined, users};
use crate::support::{Node, Site, assert_has, on_every_database, on_sqlite};

on_every_database!(each_kind_of_damaged_row_is_named, busy_books_balance_at_every_look);
on_sqlite!(damage_in_redis_is_named, the_command_checks_a_running_server_and_a_stopped_one);

async fn names(shop: &Shop, culprit: &str, damage: &str) {
    let audit = shop.audit().await;
    assert!(audit["balanced"] == false && audit["faults"].to_string().contains(culprit), "{damage}: {audit}");
}

async fn each_kind_of_damaged_row_is_named(site: Site) {
    let (_node, shop) = Shop::sandbox(&site, &[]).await;
    let ended = shop.fund("amy", 500).await;
    let open = shop.open(json!({})).await;
    shop.grab("bob", &open).await.ok();
    shop.withdraw("amy", "some", 200).await.ok();
    let totals = json!({"received_fen": 800, "held_fen": 200, "wallets_fen": 400, "paid_out_fen": 200});
    shop.settles_at(totals.clone()).await;

    let (bob, ended_id) = ("user:bob", ended.id.as_str());
    let is = |column: &str, value: &str| format!("{column} = '{value}'");
    let balance = ("accounts", "balance", is("id", bob));
    let entry = ("entries", "amount", is("account", bob));
    for (culprit, cells) in [
        (bob, vec![balance.clone()]),
        (bob, vec![entry.clone()]),
        ("posting", vec![balance, entry]),
        (&open.payment, vec![("accounts", "balance", is("id", &format!("payment:{}", open.payment)))]),
        (ended_id, vec![("payments", "amount_fen", is("id", &ended.payment))]),
        ("", vec![("transfers", "amount_fen", is("user_id", "amy"))]),
        (ended_id, vec![("grabs", "amount_fen", is("packet", ended_id))]),
        (ended_id, vec![("packets", "total_fen", is("id", ended_id))]),
        (ended_id, vec![("packets", "grabbed", is("id", ended_id))]),
        (&open.id, vec![("packets", "grabbed_fen", is("id", &open.id))]),
    ] {
        let shift = async |by: &str| {
            for (table, column, row) in &cells {
                site.database
                    .execute(&format!("UPDATE {table} SET {column} = {column} {by} WHERE {row}"))
                    .await;
            }
        };
        shift("+ 1").await;
        names(&shop, culprit, &format!("{cells:?}")).await;
        shift("- 1").await;
        shop.settles_at(totals.clone()).await;
    }

    for (culprit, table, row) in [
        (bob, "accounts", is("id", bob)),
        (bob, "entries", is("account", bob)),
        (ended_id, "grabs", is("packet", ended_id)),
        ("", "payments", is("id", &ended.payment)),
        ("", "packets", is("id", ended_id)),
        ("", "transfers", is("user_id", "amy")),
    ] {
        site.database.execute(&format!("CREATE TABLE kept AS SELECT * FROM {table} WHERE {row}")).await;
        site.database.execute(&format!("DELETE FROM {table} WHERE {row}")).await;
        names(&shop, culprit, &format!("a row lost from {table}")).await;
        site.database.execute(&format!("INSERT INTO {table} SELECT * FROM kept; DROP TABLE kept")).await;
        shop.settles_at(totals.clone()).await;
    }

    let stranded = shop.open(json!({})).await;
    let strand =
        format!("DELETE FROM jobs; UPDATE packets SET status = 'unpaid' WHERE id = '{}'", stranded.id);
    site.database.execute(&strand).await;
    names(&shop, &stranded.id, &strand).await;
}

async fn busy_books_balance_at_every_look(site: Site) {
    let ((_a, a), (_b, b)) = tokio::join!(Shop::sandbox(&site, &[]), Shop::sandbox(&site, &[]));
    let over = Cell::new(false);
    let trade = async {
        pipelined(0..10, async |round| {
            let packet = a.open(json!({"total_fen": 1000, "count": 10})).await;
            for user in users("user", 10) {
                a.grab(&user, &packet).await.ok();
                a.withdraw(&user, &round.to_string(), 60).await.ok();
            }
        })
        .await;
        over.set(true);
    };
    let look = async {
        while !over.get() {
            b.balanced_totals().await;
        }
    };
    tokio::join!(trade, look);
    b.settles_at(json!({"received_fen": 10_000, "wallets_fen": 4000, "paid_out_fen": 6000})).await;
}

async fn damage_in_redis_is_named(site: Site) {
    let (_node, shop) = Shop::sandbox(&site, &[]).await;
    let packet = shop.open(json!({})).await;
    shop.grab("amy", &packet).await.ok();
    for (part, command, words) in [("shares", "LSET", ["0", "101"]), ("grabs", "HSET", ["amy", "101"])] {
        let [key] = site.redis.keys(&format!("*:packet:{}:{part}", packet.id)).await.try_into().unwrap();
        site.redis.save_snapshot().await;
        site.redis.command(&[command, &key, words[0], words[1]]).await;
        names(&shop, &packet.id, part).await;
        site.redis.restore_snapshot().await;
        shop.balanced_totals().await;
    }
}

async fn the_command_checks_a_running_server_and_a_stopped_one(site: Site) {
    let mut serve = site.serve();
    serve.args(SANDBOX);
    let (mut node, shop) = Shop::in_sandbox(Node::start(serve).await).await;
    let audit = || -> Command {
        let mut command = rallycast(&["audit", "--database-url", &site.database.url, "--data-dir"]);
        command.arg(site.data_dir());
        command
    };
    let packet = shop.open(json!({"total_fen": 12_345})).await;
    shop.grab("amy", &packet).await.ok();
    let report = serde_json::from_str(&run(&mut audit()).await.success()).unwrap();
    assert_has(&report, &json!({"compared_with_redis": 1, "totals": {"received_fen": 12_345}}));
    shop.grab("bob", &packet).await.ok();

    node.process.end_with("TERM").await;
    run(&mut audit()).await.success();
    site.database.execute("UPDATE accounts SET balance = 1 WHERE id = 'user:amy'").await;
    let damaged = run(&mut audit()).await;
    assert!(damaged.code == Some(1) && damaged.stdout.contains("user:amy"), "{damaged:?}");
}
