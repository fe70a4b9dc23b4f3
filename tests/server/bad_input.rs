//! Bad frames and bad fields get an error that names the cause, and change nothing.

use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::frame::Frame;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};

use crate::support::{Client, Queue, Site, assert_has, merged, on_every_database, on_sqlite, socket};

on_every_database!(a_user_id_may_have_128_bytes_and_no_more);
on_sqlite!(bad_fields_are_refused_by_name);

async fn bad_fields_are_refused_by_name(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({})).await;
    queue.join("amy").await.ok();
    let join = |change| ("queue.join", merged(json!({"campaign": "spring", "as": "bob"}), change));
    let release =
        |change| ("queue.release", merged(json!({"campaign": "spring", "count": 1, "key": "k"}), change));
    let cases = [
        (("queue.join", json!({"as": "bob"})), "campaign"),
        (join(json!({"campaign": 7})), "campaign"),
        (join(json!({"campaign": null})), "campaign"),
        (join(json!({"campaign": ["spring"]})), "campaign"),
        (join(json!({"campaign": "spring\0"})), "campaign"),
        (join(json!({"priority": true})), "priority"),
        (join(json!({"as": 7})), "as"),
        (join(json!({"as": ""})), "as"),
        (join(json!({"as": "bob\0"})), "as"),
        (join(json!({"as": "bob\n"})), "as"),
        (join(json!({"as": {"name": "Bob"}})), "user"),
        (join(json!({"as": {"user": "bob", "nmae": "Bob"}})), "nmae"),
        (join(json!({"as": {"user": "bob", "name": "B\0b"}})), "name"),
        (join(json!({"as": {"user": "bob", "name": "b".repeat(10_000)}})), "name"),
        (("queue.boost", json!({"invite": 7, "as": "bob"})), "invite"),
        (("queue.release", json!({"campaign": "spring", "count": 1})), "key"),
        (release(json!({"key": ""})), "key"),
        (release(json!({"key": "k\0"})), "key"),
        (release(json!({"key": "k".repeat(10_000)})), "key"),
        (release(json!({"count": 0})), "count"),
        (release(json!({"count": -1})), "count"),
        (release(json!({"count": 1.5})), "count"),
        (release(json!({"count": "1"})), "count"),
        (release(json!({"count": 1e300})), "count"),
        (release(json!({"count": u64::MAX})), "count"),
        (("sub", json!({})), "topic"),
        (("sub", json!({"topic": 7})), "topic"),
        (("sub", json!({"topic": "board:spring", "since": 1})), "since"),
        (("sub", json!({"topic": "me", "as": "amy", "after": -1})), "after"),
        (("ping", json!({"loud": true})), "loud"),
        (("auth", json!({"token": 7})), "token"),
    ];
    let admin = node.admin().await;
    for ((op, fields), cause) in cases {
        admin.call(op, fields).await.refused_naming("bad_request", cause);
    }
    queue.has_order(&["amy"]).await;
}

async fn a_user_id_may_have_128_bytes_and_no_more(site: Site) {
    let node = site.node().await;
    Queue::create(&node, json!({})).await;
    let admin = node.admin().await;
    let longest = "🧋".repeat(32);
    admin.call("queue.join", json!({"campaign": "spring", "as": longest})).await.ok();
    admin.call("queue.join", json!({"campaign": "spring", "as": longest + "x"})).await.refused("bad_request");
}

#[tokio::test]
async fn an_unreadable_frame_is_refused_with_a_null_id_and_the_socket_stays_open() {
    let site = Site::on_sqlite().await;
    let node = site.node().await;
    let amy = node.shopper("amy").await;
    let deep =
        format!(r#"{{"id":7,"op":"queue.join","campaign":{}{}}}"#, "[".repeat(20_000), "]".repeat(20_000));
    let texts = [
        "",
        "{",
        "hello",
        "null",
        "[1, \"ping\"]",
        "\0",
        r#"{"op":"ping"}"#,
        r#"{"id":{},"op":"ping"}"#,
        &deep,
    ];
    let binary = Message::binary(&br#"{"id":1,"op":"ping"}"#[..]);
    for message in texts.map(Message::text).into_iter().chain([binary]) {
        let reply = amy.exchange(message).await;
        reply.refused("bad_request");
        assert_has(&reply.frame, &json!({"id": null}));
    }
    amy.ping().await.ok();
}

#[tokio::test]
async fn a_bad_request_with_a_readable_id_is_answered_under_that_id() {
    let site = Site::on_sqlite().await;
    let node = site.node().await;
    let amy = node.shopper("amy").await;
    let cases = [
        (r#"{"id":7}"#, "bad_request", "op"),
        (r#"{"id":7,"op":5}"#, "bad_request", "op"),
        (r#"{"id":7,"op":"queue.jump"}"#, "not_found", "queue.jump"),
    ];
    for (text, code, cause) in cases {
        let reply = amy.exchange(Message::text(text)).await;
        reply.refused_naming(code, cause);
        assert_eq!(reply.frame["id"], 7);
    }
}

#[tokio::test]
async fn a_topic_that_cannot_exist_is_refused() {
    let site = Site::on_sqlite().await;
    let node = site.node().await;
    let amy = node.shopper("amy").await;
    for topic in ["", "weather:today", "board", "board:", "board:a b", "board:a\0", "ticket:a:bob", "me:bob"]
    {
        let reply = amy.call("sub", json!({"topic": topic})).await;
        assert!(matches!(reply.code(), Some("bad_request" | "not_found")), "{topic:?}: {reply:?}");
    }
}

#[tokio::test]
async fn a_frame_may_fill_the_limit_and_one_byte_more_closes_the_socket() {
    let site = Site::on_sqlite().await;
    for (flags, limit) in [(&[][..], 65_536), (&["--max-frame-bytes", "1000"], 1000)] {
        let node = site.node_with(flags).await;
        let amy = node.shopper("amy").await;
        amy.exchange(Message::text(padded_ping(limit))).await.ok();
        amy.send(Message::text(padded_ping(limit + 1)));
        amy.is_closed_with(1009, "frame_too_large", false).await;
    }
}

#[tokio::test]
async fn fragments_are_joined_and_count_together_against_the_limit() {
    let site = Site::on_sqlite().await;
    let node = site.node_with(&["--max-frame-bytes", "1000"]).await;
    let amy = node.shopper("amy").await;
    let halves = |mut text: String| {
        let second = text.split_off(text.len() / 2);
        [(text, Data::Text, false), (second, Data::Continue, true)]
            .map(|(half, kind, last)| Message::Frame(Frame::message(half, OpCode::Data(kind), last)))
    };
    let [first, second] = halves(padded_ping(1000));
    amy.send(first);
    amy.exchange(second).await.ok();

    halves(padded_ping(1002)).into_iter().for_each(|half| amy.send(half));
    amy.is_closed_with(1009, "frame_too_large", false).await;
}

#[tokio::test]
async fn breaking_the_websocket_protocol_closes_the_socket() {
    let site = Site::on_sqlite().await;
    let node = site.node().await;
    let unmasked: &[u8] = b"\x81\x02{}";
    let reserved_opcode = b"\x83\x80\0\0\0\0";
    let not_utf8 = b"\x81\x81\0\0\0\0\xff";
    for bytes in [unmasked, reserved_opcode, not_utf8] {
        let mut socket = socket::open(node.address, None).await.unwrap();
        socket.get_mut().write_all(bytes).await.unwrap();
        Client::over(socket).is_closed_with(1002, "protocol_error", false).await;
    }
}

fn padded_ping(bytes: usize) -> String {
    let ping = r#"{"id":99,"op":"ping"}"#;
    ping.to_owned() + &" ".repeat(bytes - ping.len())
}
