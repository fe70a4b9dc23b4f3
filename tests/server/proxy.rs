//! Behind a real nginx.

use futures_util::future::join_all;
use serde_json::json;

use crate::support::nginx::Nginx;
use crate::support::queue::users;
use crate::support::wait::poll;
use crate::support::{Client, Queue, Site, on_every_database, token, until};

on_every_database!(everyone_converges_after_the_proxy_drops_every_socket);

#[tokio::test]
async fn heartbeats_keep_a_quiet_socket_open_past_the_read_timeout() {
    let site = Site::on_sqlite().await;
    let (beating, control) = tokio::join!(site.node_with(&["--heartbeat-s", "1"]), site.node());
    let proxies = tokio::join!(Nginx::start(&beating, 3), Nginx::start(&control, 3));
    let kept = Client::login(proxies.0.address, &token::shopper("amy")).await;
    let dropped = Client::login(proxies.1.address, &token::shopper("amy")).await;

    assert_eq!(dropped.closed().await, None, "nginx cuts a socket whose heartbeat is too slow");
    let pings = kept.pings();
    until("one more heartbeat has come through", async || kept.pings() > pings).await;
    kept.ping().await.ok();
}

async fn everyone_converges_after_the_proxy_drops_every_socket(site: Site) {
    // No room to spare, so they only all get back in if each dead socket gives up its slot.
    let node = site.node_with(&["--max-sockets", "101"]).await;
    let mut nginx = Nginx::start(&node, 60).await;
    let queue = Queue::create(&node, json!({})).await;
    let (shoppers, address) = (users("u", 100), nginx.address);
    queue.join("first").await.ok();
    queue.line_up(&shoppers).await;
    let arrive = || {
        join_all(shoppers.iter().map(async |user| {
            let client = poll(async || Client::try_login(address, &token::shopper(user)).await).await;
            client.expect("room for a socket").watch("ticket:spring").await
        }))
    };
    let before = arrive().await;

    nginx.crash_and_restart().await;
    join_all(before.iter().map(|watch| watch.client.closed())).await;
    let (after, released) = tokio::join!(arrive(), queue.release(1, "first"));
    released.ok();
    for (watch, rank) in after.iter().zip(1..) {
        watch.shows(json!({"rank": rank})).await;
    }
}
