//! The Redis that the server starts for itself.

use std::fs;

use serde_json::json;
use tokio::io::AsyncReadExt;
use tokio::net::UnixStream;

use crate::support::process::{run, signal};
use crate::support::{Queue, Site, on_sqlite, within};

on_sqlite!(it_is_restarted_and_refilled_each_time_it_dies, a_second_server_on_the_same_folder_is_refused);

fn pid(site: &Site) -> u32 {
    fs::read_to_string(site.data_dir().join("redis.pid")).unwrap().trim().parse().unwrap()
}

/// Runs `cause`, and waits for Redis to hang up on a connection that was open before.
async fn dies_of(site: &Site, cause: impl AsyncFnOnce()) {
    let mut connection = UnixStream::connect(site.data_dir().join("redis.sock")).await.unwrap();
    cause().await;
    let read = within("Redis to die", connection.read_u8()).await;
    assert!(read.is_err(), "{read:?}");
}

#[tokio::test]
async fn it_dies_with_the_server_however_the_server_dies() {
    let site = Site::on_sqlite().await;
    for signal in ["TERM", "KILL"] {
        let mut node = site.node_with_private_redis().await;
        dies_of(&site, async || drop(node.process.end_with(signal).await)).await;
    }
}

async fn it_is_restarted_and_refilled_each_time_it_dies(site: Site) {
    let mut node = site.node_with_private_redis().await;
    let queue = Queue::create(&node, json!({})).await.patient();
    queue.join("u1").await.ok();
    let board = node.watch("amy", "board:spring").await;

    for number in 2..=3 {
        dies_of(&site, async || signal(pid(&site), "KILL")).await;
        queue.join(&format!("u{number}")).await.has(json!({"number": number, "rank": number}));
        board.shows(json!({"waiting": number})).await;
    }
    dies_of(&site, async || node.kill().await).await;
}

async fn a_second_server_on_the_same_folder_is_refused(site: Site) {
    let node = site.node_with_private_redis().await;
    let queue = Queue::create(&node, json!({})).await;
    let first_pid = pid(&site);

    run(&mut site.serve()).await.failure(site.data_dir().to_str().unwrap());
    queue.join("amy").await.ok();
    assert_eq!(pid(&site), first_pid);
}

#[tokio::test]
async fn a_missing_redis_server_is_named() {
    let site = Site::on_sqlite().await;
    run(site.serve().env("PATH", site.data_dir())).await.failure("redis-server");
}
