//! Clients that stop reading cost the server a bounded amount, and the others nothing.

use serde_json::json;

use crate::support::queue::{pipelined, users};
use crate::support::socket::{self, Socket};
use crate::support::{Client, Node, Queue, Site, on_sqlite, token, until};

on_sqlite!(
    a_stalled_watcher_skips_states_and_ends_up_right,
    a_stalled_watcher_is_closed_once_its_events_pile_up,
);

async fn stalled(node: &Node, user: &str, topic: &str) -> Socket {
    let mut socket = socket::narrow(node.address, &token::shopper(user)).await;
    socket::exchange(&mut socket, json!({"id": 0, "op": "sub", "topic": topic})).await.ok();
    socket
}

async fn a_stalled_watcher_skips_states_and_ends_up_right(site: Site) {
    const CHANGES: usize = 1000;
    let node = site.node().await;
    let queue = Queue::create(&node, json!({})).await;
    let socket = stalled(&node, "amy", "board:spring").await;
    let prompt = node.watch("bob", "board:spring").await;

    queue.line_up(&users("u", CHANGES)).await;
    prompt.shows(json!({"waiting": CHANGES})).await;

    let woken = Client::over(socket);
    let is_current = async || woken.frames().last().is_some_and(|push| push["state"]["waiting"] == CHANGES);
    until("the stalled watcher has the last state", is_current).await;
    assert!(woken.frames().len() < prompt.pushes().len(), "it was sent a backlog");
}

async fn a_stalled_watcher_is_closed_once_its_events_pile_up(site: Site) {
    const BOOSTS: usize = 5000;
    let mut node = site.node_with(&["--log-level", "debug"]).await;
    let queue = Queue::create(&node, json!({"boost": {"places": 1, "max_per_ticket": BOOSTS}})).await;
    let invite = queue.join("amy").await.invite();
    let socket = stalled(&node, "amy", "ticket:spring").await;
    let prompt = node.watch("amy", "ticket:spring").await;

    let boosts = pipelined(users("friend", BOOSTS), async |friend| queue.boost(&friend, &invite).await.ok());
    // The server holds a closing socket's last frames only briefly, so this cannot wait for the boosts.
    let wake = async {
        node.process.prints("slow_reader").await;
        Client::over(socket).is_closed_with(4103, "slow_reader", true).await;
    };
    tokio::join!(boosts, wake);
    prompt.shows(json!({"rank": 1, "boosts": BOOSTS})).await;
}
