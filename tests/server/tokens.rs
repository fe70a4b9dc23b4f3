//! Authentication, expiry and renewal.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jsonwebtoken::{Algorithm, EncodingKey, Header, get_current_timestamp};
use serde_json::{Value, json};

use crate::support::{Node, Queue, Site, http, on_sqlite, token};

on_sqlite!(renewal_keeps_the_socket_and_its_subscriptions);

/// Long enough to log in with on a busy machine, short enough to wait out.
const BRIEF_S: i64 = 3;

#[tokio::test]
async fn auth_answers_with_the_user_and_the_role() {
    let site = Site::on_sqlite().await;
    let node = site.node().await;
    let full = json!({
        "sub": "amy", "name": "小美", "avatar": "amy.png", "device": "d1", "phone": "13800138000",
        "chat": "c1", "leader": true, "iat": 1, "iss": "the merchant",
    });
    let cases = [
        (token::sign(full), "amy", "shopper"),
        (token::board(&["s1"]), "screen", "board"),
        (token::staff(&["s1"]), "clerk", "staff"),
        (token::admin(), "root", "admin"),
    ];
    for (token, user, role) in cases {
        node.connect().await.auth(&token).await.has(json!({"user": user, "role": role}));
    }
}

#[tokio::test]
async fn nothing_is_served_before_auth() {
    let site = Site::on_sqlite().await;
    let node = site.node().await;
    let client = node.connect().await;
    client.call("queue.join", json!({"campaign": "spring"})).await.refused("unauthenticated");
    for op in ["sub", "get"] {
        client.call(op, json!({"topic": "board:spring"})).await.refused("unauthenticated");
    }
}

#[tokio::test]
async fn a_request_may_be_pipelined_behind_auth() {
    let site = Site::on_sqlite().await;
    let node = site.node().await;
    let (client, token) = (node.connect().await, token::admin());
    let (auth, list) = tokio::join!(biased; client.auth(&token), client.call("parked.list", json!({})));
    auth.ok();
    list.ok();
}

#[tokio::test]
async fn bad_tokens_are_refused_on_the_socket_and_over_http() {
    let site = Site::on_sqlite().await;
    let node = site.node().await;
    let encode = |part: Value| URL_SAFE_NO_PAD.encode(part.to_string());
    let admin = json!({"sub": "amy", "role": "admin", "exp": get_current_timestamp() + 3600});
    let key = EncodingKey::from_secret(token::SECRET.as_bytes()).unwrap();
    let genuine = token::shopper("amy");
    let parts: Vec<_> = genuine.split('.').collect();
    let tokens = [
        "nonsense".to_owned(),
        format!("{}.{}.", encode(json!({"alg": "none", "typ": "JWT"})), encode(admin.clone())),
        format!("{}.{}.{}", parts[0], encode(admin.clone()), parts[2]),
        format!("{}.{}.", parts[0], parts[1]),
        jsonwebtoken::encode(&Header::new(Algorithm::HS512), &admin, &key).unwrap(),
        jsonwebtoken::encode(&Header::default(), &json!({"sub": "never expires"}), &key).unwrap(),
        token::sign_with("another secret, also 32 bytes or more", admin),
        token::expiring("amy", -2),
        token::sign(json!({})),
        token::sign(json!({"sub": ""})),
        token::sign(json!({"sub": 7})),
        token::sign(json!({"sub": "amy\0"})),
        token::sign(json!({"sub": "x".repeat(129)})),
        token::sign(json!({"sub": "amy", "role": "owner"})),
    ];
    let client = node.connect().await;
    for token in tokens {
        client.auth(&token).await.refused("unauthenticated");
        http::post(node.address, &token, "ping", json!({})).await.with_status(401).refused("unauthenticated");
    }
    client.auth(&genuine).await.ok();
}

#[tokio::test]
async fn a_token_that_expires_in_the_far_future_is_served() {
    let site = Site::on_sqlite().await;
    let node = site.node().await;
    let amy = node.login(&token::sign(json!({"sub": "amy", "exp": i64::MAX}))).await;
    amy.ping().await.ok();
}

#[tokio::test]
async fn the_shopper_secret_signs_shoppers_only() {
    const LOGIN_SECRET: &str = "the login service's secret, 32 bytes or more";
    let site = Site::on_sqlite().await;
    let mut serve = site.serve();
    serve.env("RALLYCAST_SHOPPER_SECRET", LOGIN_SECRET);
    let node = Node::start(serve).await;

    let client = node.connect().await;
    for role in ["board", "staff", "admin"] {
        let token = token::sign_with(LOGIN_SECRET, json!({"sub": "amy", "role": role, "stores": []}));
        client.auth(&token).await.refused("unauthenticated");
    }
    client.auth(&token::sign_with(LOGIN_SECRET, json!({"sub": "amy"}))).await.has(json!({"role": "shopper"}));
    client.auth(&token::shopper("amy")).await.ok();
}

#[tokio::test]
async fn a_refused_renewal_leaves_the_socket_as_it_was_until_its_token_expires() {
    let site = Site::on_sqlite().await;
    let node = site.node().await;
    let amy = node.login(&token::expiring("amy", BRIEF_S)).await;

    amy.auth(&token::shopper("bob")).await.refused("forbidden");
    amy.auth(&token::sign(json!({"sub": "amy", "role": "admin"}))).await.refused("forbidden");
    amy.auth("nonsense").await.refused("unauthenticated");
    amy.call("parked.list", json!({})).await.refused("forbidden");
    amy.is_closed_with(4101, "token_expired", true).await;
}

async fn renewal_keeps_the_socket_and_its_subscriptions(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({})).await;
    let brief = token::expiring("amy", BRIEF_S);
    let (renewed, lapsing) = (node.login(&brief).await, node.login(&brief).await);
    let ticket = renewed.watch("ticket:spring").await;

    renewed.auth(&token::shopper("amy")).await.has(json!({"user": "amy"}));
    lapsing.is_closed_with(4101, "token_expired", true).await;
    queue.join("amy").await.ok();
    ticket.shows(json!({"rank": 1})).await;
    renewed.ping().await.ok();
}
