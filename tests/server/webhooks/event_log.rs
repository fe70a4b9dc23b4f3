use std::cell::Cell;

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::{Backend, Queue, Site, on_every_database};

on_every_database!(a_reader_that_follows_the_log_while_it_is_written_misses_nothing);

async fn a_reader_that_follows_the_log_while_it_is_written_misses_nothing(site: Site) {
    const WINS_EACH: usize = 10;
    let nodes = site.two_nodes().await;
    let is_written = Cell::new(false);
    let write = async {
        join_all(nodes.iter().cycle().zip(0..6).map(async |(node, index)| {
            let reward = json!({"kind": "free_order", "up_to_fen": 100});
            let queue =
                Queue::create_with(node, json!({"campaign": format!("c{index}"), "reward": reward})).await;
            let backend = Backend::of(node).await;
            for user in (0..WINS_EACH).map(|number| format!("u{index}-{number}")) {
                queue.join(&user).await.ok();
                queue.release(1, &user).await.ok();
                let reward = backend.rewards(&user).await[0]["reward"].take();
                backend.call("reward.void", json!({"reward": reward})).await.ok();
            }
        }))
        .await;
        is_written.set(true);
    };
    let reader = Backend::of(&nodes[0]).await;
    let mut followed: Vec<Value> = Vec::new();
    let follow = async {
        loop {
            let was_written = is_written.get();
            let after = followed.last().map_or(json!(0), |item| item["seq"].clone());
            let page = reader.call("events.list", json!({"after": after, "limit": 7})).await.ok();
            followed.extend_from_slice(page["items"].as_array().unwrap());
            if was_written && page["next"].is_null() {
                break;
            }
        }
    };
    tokio::join!(write, follow);

    assert!(followed.iter().zip(1..).all(|(item, seq)| item["seq"] == seq));
    assert_eq!(followed, reader.items("events.list", json!({})).await);
    for kind in ["won", "reward", "reward_changed"] {
        assert_eq!(followed.iter().filter(|item| item["event"]["type"] == kind).count(), 6 * WINS_EACH);
    }
}
