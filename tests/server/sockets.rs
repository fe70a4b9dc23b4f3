//! A socket's life: the deadline to authenticate, heartbeats, and the graceful stop.

use futures_util::future::join_all;
use futures_util::{SinkExt, StreamExt};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::json;
use tokio::io::{self, AsyncReadExt, AsyncWriteExt};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::frame::Frame;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{CloseCode, Data, OpCode};
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Role};

use crate::support::clock::pass;
use crate::support::queue::users;
use crate::support::{Client, Queue, Site, on_every_database, socket, token, until, within};

on_every_database!(a_graceful_stop_in_a_rush_keeps_every_acknowledged_ticket);

#[tokio::test]
async fn a_socket_that_does_not_authenticate_in_time_is_closed() {
    let site = Site::on_sqlite().await;
    let node = site.node_with(&["--auth-timeout-s", "2"]).await;
    let amy = node.shopper("amy").await;
    let (mute, busy) = (node.connect().await, node.connect().await);

    let refused = async || busy.try_call("auth", json!({"token": "nonsense"})).await.is_some();
    until("failed attempts have not bought more time", async || !refused().await).await;
    busy.is_closed_with(4100, "auth_timeout", true).await;
    mute.is_closed_with(4100, "auth_timeout", true).await;
    amy.ping().await.ok();
}

#[tokio::test]
async fn a_silent_socket_is_closed_and_one_that_answers_pings_is_not() {
    let site = Site::on_sqlite().await;
    let node = site.node_with(&["--heartbeat-s", "1"]).await;
    let answering = node.shopper("amy").await;
    let mut silent = socket::narrow(node.address, &token::shopper("bob")).await;

    // Reading beneath the WebSocket layer sends no pongs. The frames are parsed afterwards.
    let mut bytes = Vec::new();
    within("the server to hang up", silent.get_mut().read_to_end(&mut bytes)).await.unwrap();
    let recording = io::join(std::io::Cursor::new(bytes), io::sink());
    let silent = Client::over(WebSocketStream::from_raw_socket(recording, Role::Client, None).await);
    silent.is_closed_with(4102, "silent", true).await;
    assert!(silent.pings() >= 2, "{} pings", silent.pings());

    until("the other has outlived it", async || answering.pings() > silent.pings() + 1).await;
    answering.ping().await.ok();
}

#[tokio::test]
async fn the_clients_ping_and_close_are_answered() {
    let site = Site::on_sqlite().await;
    let node = site.node().await;
    let amy = node.shopper("amy").await;
    amy.send(Message::Ping("hello".into()));
    until("a pong arrives", async || amy.pongs() == 1).await;
    amy.send(Message::Close(Some(CloseFrame { code: CloseCode::Normal, reason: "".into() })));
    assert_eq!(amy.closed().await, Some(1000));
}

#[tokio::test]
async fn a_request_that_is_sent_just_before_a_close_is_answered_before_the_close() {
    let site = Site::on_sqlite().await;
    let node = site.node().await;
    Queue::create(&node, json!({})).await;
    let mut raw = socket::narrow(node.address, &token::shopper("amy")).await;
    let join = json!({"id": 1, "op": "queue.join", "campaign": "spring"});
    raw.feed(Message::text(join.to_string())).await.unwrap();
    raw.close(None).await.unwrap();

    let first = within("a reply", raw.next()).await.unwrap().unwrap();
    assert!(first.to_text().unwrap().contains(r#""rank":1"#), "{first:?}");
    assert!(within("the close", raw.next()).await.unwrap().unwrap().is_close());
}

#[tokio::test]
async fn requests_are_all_answered_however_their_bytes_are_cut_up() {
    let site = Site::on_sqlite().await;
    let node = site.node().await;
    for seed in 0..8 {
        let (mut random, mut bytes, mut pings) = (StdRng::seed_from_u64(seed), Vec::new(), 0);
        let mut add = |mut frame: Frame| {
            frame.header_mut().mask = Some([1, 2, 3, 4]);
            frame.format(&mut bytes).unwrap();
        };
        for id in 1..=60 {
            // Spaces bring it to each of the sizes at which a frame's header or the server's buffer changes.
            let width = [0, 125, 126, 2040, 2048, 5000].choose(&mut random).unwrap();
            let mut text = format!("{:width$}", json!({"id": id, "op": "ping"}).to_string());
            let rest = (id > 40 && random.random_bool(0.5)).then(|| text.split_off(5));
            add(Frame::message(text, OpCode::Data(Data::Text), rest.is_none()));
            if random.random_bool(0.3) {
                add(Frame::ping("hello"));
                pings += 1;
            }
            rest.into_iter().for_each(|rest| add(Frame::message(rest, OpCode::Data(Data::Continue), true)));
        }

        let mut raw = socket::narrow(node.address, &token::shopper(&format!("u{seed}"))).await;
        let mut unsent = &bytes[..];
        while !unsent.is_empty() {
            let length = *[1, 2, 7, 131, 3000, 9000].choose(&mut random).unwrap();
            raw.get_mut().write_all(unsent.split_off(..length.min(unsent.len())).unwrap()).await.unwrap();
            pass(1).await;
        }
        let client = Client::over(raw);
        until("all is answered", async || (client.frames().len(), client.pongs()) == (60, pings)).await;
        assert_eq!(client.frames(), Vec::from_iter((1..=60).map(|id| json!({"id": id, "ok": {}}))));
    }
}

#[tokio::test]
async fn a_stop_signal_tells_every_socket_to_reconnect() {
    let site = Site::on_sqlite().await;
    for signal in ["TERM", "INT"] {
        let mut node = site.node().await;
        let clients = [node.shopper("amy").await, node.connect().await];
        let _stalled = socket::narrow(node.address, &token::shopper("bob")).await;

        node.process.end_with(signal).await.success();
        for client in clients {
            client.is_closed_with(1001, "shutting_down", true).await;
        }
    }
}

async fn a_graceful_stop_in_a_rush_keeps_every_acknowledged_ticket(site: Site) {
    let mut node = site.node_with_private_redis().await;
    let queue = Queue::create(&node, json!({})).await.patient();
    let admin = node.admin().await;
    let rush = join_all(users("u", 500).into_iter().map(async |user| {
        let reply = admin.try_call("queue.join", json!({"campaign": "spring", "as": user})).await?;
        (reply.code() != Some("unavailable")).then(|| (user, reply.number()))
    }));
    let stop = async {
        until("the rush is under way", async || admin.frames().len() > 1).await;
        node.process.end_with("TERM").await.success();
    };
    let (acknowledged, _) = tokio::join!(rush, stop);
    admin.is_closed_with(1001, "shutting_down", true).await;

    node.restart().await;
    for (user, number) in acknowledged.into_iter().flatten() {
        queue.status(&user).await.has(json!({"number": number, "rank": number}));
    }
}
