//! The shares as grabbers get them.

use serde_json::json;

use super::shop::{Shop, amount_fen};
use crate::support::queue::{pipelined, users};
use crate::support::{Site, on_sqlite};

on_sqlite!(shares_are_within_bounds_and_sum_to_the_total, the_mean_lucky_share_is_level_across_positions);

async fn shares(shop: &Shop, split: &str, total_fen: i64, count: usize) -> Vec<i64> {
    let packet = shop.open(json!({"split": split, "total_fen": total_fen, "count": count})).await;
    let mut shares = Vec::new();
    for user in users("user", count) {
        shares.push(amount_fen(&shop.grab(&user, &packet).await));
    }
    assert_eq!(shares.iter().sum::<i64>(), total_fen);
    assert!(shares.iter().all(|share| (1..=20_000).contains(share)), "{shares:?}");
    shares
}

async fn shares_are_within_bounds_and_sum_to_the_total(site: Site) {
    let (_node, shop) = Shop::sandbox(&site, &[]).await;
    assert_eq!(shares(&shop, "equal", 100, 18).await, [vec![15], vec![5; 17]].concat());
    assert_eq!(shares(&shop, "equal", 59_999, 3).await, [20_000, 20_000, 19_999]);
    for split in ["equal", "lucky"] {
        for (total_fen, count) in [(100, 18), (7, 7), (1, 1), (100_000, 5), (99_990, 5)] {
            shares(&shop, split, total_fen, count).await;
        }
    }
    shop.balanced_totals().await;
}

async fn the_mean_lucky_share_is_level_across_positions(site: Site) {
    const PACKETS: i64 = 200;
    let (_node, shop) = Shop::sandbox(&site, &[]).await;
    let packets = pipelined(0..PACKETS, async |_| shares(&shop, "lucky", 800, 4).await).await;
    for position in 0..4 {
        let drawn = || packets.iter().map(|shares| shares[position]);
        // A share's deviation is at most about 155 fen, so the margin is over six standard errors.
        let mean_fen = drawn().sum::<i64>() / PACKETS;
        assert!((130..=270).contains(&mean_fen), "grab {position} gets {mean_fen} fen on average");
        assert!(drawn().any(|share| share < 130) && drawn().any(|share| share > 270));
    }
}
