use serde_json::json;

use super::shop::{self, Shop};
use crate::support::{Site, on_every_database, until};

on_every_database!(damage_to_group_money_or_stock_is_found);

async fn finds_fault(shop: &Shop, damage: &str) {
    assert_eq!(shop.call("audit", json!({})).await.ok()["balanced"], false, "{damage}");
}

async fn damage_to_group_money_or_stock_is_found(site: Site) {
    let (_node, shop) = shop::start(&site, json!({"size": 2})).await;
    let (formed, _) = shop.gather(&["amy", "bob"]).await;
    let (open, _) = shop.gather(&["cat"]).await;
    let (failed, _) = shop.gather(&["dan"]).await;
    shop.join("eve", &open).await.ok();
    shop.cancel(&failed).await.ok();
    shop.refund("bob", &formed).await.ok();
    shop.balances(1000, 1000, 2000).await;
    // The audit passes over a payment that is still being applied.
    let applying = "SELECT COUNT(*) FROM jobs WHERE lane = 'payment_paid'";
    until("every payment is applied", async || site.database.integer(applying).await == 0).await;

    let (seat_of, group) = (|user| format!("user_id = '{user}'"), |id| format!("id = '{id}'"));
    for (table, column, sound, damaged, row) in [
        ("group_campaigns", "taken", "4", "3", "last_seat = 5".into()),
        ("seats", "units", "1", "2", seat_of("cat")),
        ("seats", "amount_fen", "1000", "999", seat_of("amy")),
        ("seats", "amount_fen", "1000", "999", seat_of("cat")),
        ("seats", "status", "'held'", "'paid'", seat_of("eve")),
        ("seats", "status", "'paid'", "'left'", seat_of("cat")),
        ("seats", "refund_reason", "''", "'member_refunded'", seat_of("amy")),
        ("buying_groups", "status", "'formed'", "'open'", group(&formed)),
        ("buying_groups", "status", "'open'", "'formed'", group(&open)),
        ("buying_groups", "status", "'failed'", "'formed'", group(&failed)),
        ("buying_groups", "size", "2", "1", group(&formed)),
    ] {
        let set = |value| format!("UPDATE {table} SET {column} = {value} WHERE {row}");
        site.database.execute(&set(damaged)).await;
        finds_fault(&shop, &set(damaged)).await;
        site.database.execute(&set(sound)).await;
        shop.balances(1000, 1000, 2000).await;
    }
    site.database.execute("DELETE FROM rewards WHERE user_id = 'amy'").await;
    finds_fault(&shop, "a member without a pickup code").await;
}
