//! What the logs hold, and what they never do.

use serde_json::{Value, json};

use crate::support::{Queue, Site, http, on_every_database, token};

on_every_database!(even_trace_logs_hold_no_tokens_or_phone_numbers);

async fn even_trace_logs_hold_no_tokens_or_phone_numbers(site: Site) {
    const PHONE: &str = "13800138000";
    let mut node = site.node_with(&["--log-level", "trace"]).await;
    Queue::create(&node, json!({})).await;
    let claims = json!({"sub": "amy", "phone": PHONE});
    let (good, admin) = (token::sign(claims.clone()), token::admin());
    let forged = token::sign_with("another secret, also 32 bytes or more", claims);

    node.login(&good).await.call("queue.join", json!({"campaign": "spring"})).await.ok();
    node.connect().await.auth(&forged).await.refused("unauthenticated");
    http::post(node.address, &forged, "ping", json!({})).await.with_status(401).refused("unauthenticated");
    let join = |actor| json!({"campaign": "spring", "as": actor});
    http::post(node.address, &admin, "queue.join", join(json!({"user": "bob", "phone": PHONE})))
        .await
        .with_status(403)
        .refused("risk_blocked");
    let again = join(json!({"user": "amy", "phone": PHONE}));
    http::post(node.address, &admin, "queue.join", again).await.reply().ok();
    let mistyped = join(json!({"user": "cat", "phone": PHONE.parse::<u64>().unwrap()}));
    node.login(&admin).await.call("queue.join", mistyped).await.refused("bad_request");

    let output = node.process.end_with("TERM").await;
    assert!(!output.stderr.is_empty());
    let signatures = [&good, &admin, &forged].map(|token| token.rsplit('.').next().unwrap());
    for private in signatures.into_iter().chain([PHONE, token::SECRET]) {
        // Libraries that trace their traffic write it as hex.
        let hex: String = private.bytes().map(|byte| format!("{byte:02x}")).collect();
        for line in output.stderr.lines().chain(output.stdout.lines()) {
            assert!(!line.contains(private) && !line.contains(&hex), "{line}");
        }
    }
}

#[tokio::test]
async fn json_logs_are_one_object_a_line_and_stay_off_stdout() {
    let site = Site::on_sqlite().await;
    let mut node = site.node_with(&["--log-format", "json"]).await;
    let output = node.process.end_with("TERM").await;

    assert_eq!(output.stdout, format!("listening on {}\n", node.address));
    assert!(!output.stderr.is_empty());
    for line in output.stderr.lines() {
        assert!(serde_json::from_str::<Value>(line).is_ok_and(|entry| entry["level"].is_string()), "{line}");
    }
}

#[tokio::test]
async fn an_uneventful_run_logs_no_warning() {
    let site = Site::on_sqlite().await;
    let mut node = site.node_with(&["--log-level", "warn"]).await;
    node.shopper("amy").await.ping().await.ok();
    assert_eq!(node.process.end_with("TERM").await.stderr, "");
}
