//! The scripts of `examples/` work with the real server.

use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::support::process::{Process, free_address, program};
use crate::support::{Node, Site, http, token};

const SIGNING_SECRET: &str = "whsec_b25seSB0aGUgdGVzdHMgc2lnbiB3aXRoIHRoaXMga2V5";

/// Runs a script of `examples/`, which listens at `address`.
async fn start_example(script: &str, address: SocketAddr, variables: &[(&str, &str)]) -> Process {
    let mut command = Command::new(program("node", &[]));
    command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(script));
    let mut example =
        Process::spawn(command.env("PORT", address.port().to_string()).envs(variables.to_vec()));
    example.prints("listening on ").await;
    example
}

#[tokio::test]
async fn a_packet_is_paid_withdrawn_and_refunded_through_the_example_cashier() {
    let (site, address) = (Site::on_sqlite().await, free_address());
    let secret = ("RALLYCAST_CASHIER_SECRET", SIGNING_SECRET);
    let mut serve = site.serve();
    serve.args(["--cashier", "http", "--cashier-url", &format!("http://{address}")]).envs([secret]);
    let node = Node::start(serve).await;
    let callback_url = format!("http://{}/v1/cashier/callback", node.address);
    let mut cashier = start_example("cashier.mjs", address, &[secret, ("CALLBACK_URL", &callback_url)]).await;
    assert_eq!(http::request(address, "POST /payout.create", &[], b"{}").await.status, 401);

    let leader = node.login(&token::sign(json!({"sub": "lee", "leader": true}))).await;
    let amy = node.shopper("amy").await;
    let create = json!({"key": "1", "total_fen": 500, "count": 2, "split": "equal", "expires_in_s": 5});
    let created = leader.call("packet.create", create).await.ok();
    let packet = leader.watch(&format!("packet:{}", created["packet"].as_str().unwrap())).await;
    let pay_url = created["payment"]["params"]["pay_url"].as_str().unwrap();
    http::request(address, &pay_url.replace(&format!("http://{address}"), "POST "), &[], b"").await;
    packet.shows(json!({"status": "open"})).await;

    amy.call("packet.grab", json!({"packet": created["packet"]})).await.has(json!({"amount_fen": 250}));
    amy.call("wallet.withdraw", json!({"key": "1", "amount_fen": 200})).await.ok();
    let heard = json!([{"type": "packet_grabbed"}, {"type": "withdrawal", "status": "succeeded"}]);
    amy.watch_me(0).await.hears(heard).await;
    leader.watch_me(0).await.hears(json!([{"type": "refunded", "amount_fen": 250}])).await;

    for kind in ["payment", "payout", "refund"] {
        assert_eq!(cashier.prints(&format!("{kind} callback: ")).await, "200");
    }
    let totals = json!({"received_fen": 500, "wallets_fen": 50, "paid_out_fen": 200, "refunded_fen": 250});
    node.admin().await.call("audit", json!({})).await.has(json!({"balanced": true, "totals": totals}));
}

#[tokio::test]
async fn the_sms_example_texts_a_winner() {
    let (site, address) = (Site::on_sqlite().await, free_address());
    let secret = ("RALLYCAST_WEBHOOK_SECRET", SIGNING_SECRET);
    let mut sms = start_example("sms.mjs", address, &[secret]).await;
    let mut serve = site.serve();
    serve.args(["--webhook", &format!("http://{address} won")]).envs([secret]);
    let node = Node::start(serve).await;

    let (admin, queue) = (node.admin().await, json!({"quota": 1, "release": {"mode": "manual"}}));
    admin.call("campaign.create", json!({"campaign": "tea", "title": "Tea", "queue": queue})).await.ok();
    admin.call("queue.join", json!({"campaign": "tea", "as": "amy"})).await.ok();
    admin.call("queue.release", json!({"campaign": "tea", "count": 1, "key": "1"})).await.ok();
    assert_eq!(sms.prints("SMS to amy: ").await, "恭喜，您的 1 号获得免单！");
}
