//! The same operations over HTTP.

use serde_json::json;

use crate::support::http::{bearer, get, post, request};
use crate::support::queue::campaign;
use crate::support::{Queue, Site, on_sqlite, token, until};

on_sqlite!(
    a_whole_campaign_runs_over_http,
    http_and_the_socket_give_the_same_answers,
    without_redis_the_node_is_alive_but_not_ready
);

async fn a_whole_campaign_runs_over_http(site: Site) {
    let node = site.node().await;
    let call =
        async |token: String, op, fields| post(node.address, &token, op, fields).await.with_status(200);
    let spring = json!({"campaign": "spring"});
    call(token::admin(), "campaign.create", campaign("spring", json!({"boost": {"places": 1}}))).await.ok();
    let watch = node.watch("amy", "ticket:spring").await;

    call(token::admin(), "queue.join", json!({"campaign": "spring", "as": "bob"})).await.ok();
    let invite = call(token::shopper("amy"), "queue.join", spring.clone()).await.invite();
    call(token::shopper("cat"), "queue.boost", json!({"invite": invite})).await.has(json!({"to_rank": 1}));
    call(token::shopper("bob"), "queue.leave", spring).await.has(json!({"status": "left"}));
    let release = json!({"campaign": "spring", "count": 5, "key": "k"});
    call(token::staff(&[]), "queue.release", release).await.has(json!({"released": 1}));
    watch.shows(json!({"status": "won", "boosts": 1})).await;
}

async fn http_and_the_socket_give_the_same_answers(site: Site) {
    let node = site.node().await;
    let invite = Queue::create(&node, json!({"boost": {"places": 1}})).await.join("amy").await.invite();
    let (amy, admin) = (token::shopper("amy"), token::admin());
    let cases = [
        (&amy, "queue.join", json!({"campaign": "spring"}), 200),
        (&amy, "queue.status", json!({"campaign": "spring"}), 200),
        (&amy, "get", json!({"topic": "ticket:spring"}), 200),
        (&amy, "get", json!({"topic": "board:spring"}), 200),
        (&amy, "queue.join", json!({"campaign": "spring", "vip": true}), 400),
        (&amy, "queue.join", json!({"campaign": "spring", "as": "bob"}), 403),
        (&amy, "queue.release", json!({"campaign": "spring", "count": 1, "key": "k"}), 403),
        (&amy, "queue.join", json!({"campaign": "missing"}), 404),
        (&amy, "queue.jump", json!({}), 404),
        (&amy, "queue.boost", json!({"invite": invite}), 409),
        (&admin, "campaign.create", campaign("spring", json!({"quota": 1})), 409),
    ];
    for (token, op, fields, status) in cases {
        let over_http = post(node.address, token, op, fields.clone()).await.with_status(status);
        let on_socket = node.login(token).await.call(op, fields).await;
        // `seq` may move on between the two; the rest of an answer may not.
        let [over_http, on_socket] = [over_http, on_socket].map(|mut reply| {
            reply.frame["ok"].as_object_mut().map(|result| result.remove("seq"));
            [reply.frame["ok"].take(), reply.frame["error"].take()]
        });
        assert_eq!(over_http, on_socket, "{op}");
    }
}

async fn without_redis_the_node_is_alive_but_not_ready(mut site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({})).await.patient();
    queue.join("amy").await.ok();

    site.redis.kill().await;
    until("the node is not ready", async || get(node.address, "/readyz").await.status == 503).await;
    assert_eq!(get(node.address, "/healthz").await.status, 200);
    let join = post(node.address, &token::shopper("bob"), "queue.join", json!({"campaign": "spring"})).await;
    join.with_status(503).refused("unavailable");

    site.redis.restart().await;
    until("the node is ready", async || get(node.address, "/readyz").await.status == 200).await;
    queue.join("bob").await.has(json!({"number": 2, "rank": 2}));
}

#[tokio::test]
async fn a_request_needs_a_bearer_token() {
    let site = Site::on_sqlite().await;
    let node = site.node().await;
    for headers in [vec![], vec![format!("Authorization: Basic {}", token::admin())]] {
        request(node.address, "POST /v1/ping", &headers, b"{}")
            .await
            .with_status(401)
            .refused("unauthenticated");
    }
}

#[tokio::test]
async fn a_body_must_be_a_json_object_within_the_limit() {
    let site = Site::on_sqlite().await;
    let node = site.node_with(&["--max-frame-bytes", "1000"]).await;
    let headers = [bearer(&token::shopper("amy"))];
    let send = async |body: &[u8]| request(node.address, "POST /v1/ping", &headers, body).await;
    for body in [&b"{"[..], b"[]", b"7", b"{} {}", b"{\"\xff\":1}"] {
        send(body).await.with_status(400).refused("bad_request");
    }
    send(format!("{:1000}", "{}").as_bytes()).await.with_status(200).ok();
    assert!(send(format!("{:1001}", "{}").as_bytes()).await.with_status(413).code().is_some());
}

#[tokio::test]
async fn what_only_a_socket_can_do_is_refused() {
    let site = Site::on_sqlite().await;
    let node = site.node().await;
    let amy = token::shopper("amy");
    let responses = [
        post(node.address, &amy, "auth", json!({"token": amy})).await,
        post(node.address, &amy, "sub", json!({"topic": "me"})).await,
        post(node.address, &amy, "unsub", json!({"topic": "me"})).await,
        request(node.address, "GET /v1/ping", &[bearer(&amy)], b"").await,
        get(node.address, "/v1/ws").await,
    ];
    for response in responses {
        assert!((400..500).contains(&response.status) && response.reply().code().is_some(), "{response:?}");
    }
}
