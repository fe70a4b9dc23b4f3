//! The `token`, `call` and `watch` commands.

use std::process::Command;

use jsonwebtoken::{DecodingKey, Validation, get_current_timestamp};
use serde_json::{Value, json};

use crate::support::node::rallycast;
use crate::support::process::{Process, free_address, run};
use crate::support::queue::campaign;
use crate::support::reply::has;
use crate::support::{Node, Queue, Site, assert_has, on_sqlite, token, until};

on_sqlite!(call_prints_the_result_or_fails_with_the_error, watch_prints_a_frame_a_line);

fn client(node: &Node, args: &[&str]) -> Command {
    let mut command = rallycast(args);
    command.args(["--url", &format!("ws://{}/v1/ws", node.address)]);
    command
}

async fn prints_frame(process: &Process, expected: Value) {
    until(&format!("it prints {expected}"), async || {
        let stdout = process.stdout();
        let mut whole_lines = stdout.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        whole_lines.any(|line| has(&serde_json::from_str(line).unwrap(), &expected))
    })
    .await;
}

#[tokio::test]
async fn token_signs_the_claims_that_it_is_given() {
    let flags =
        ["--role", "staff", "--name", "小李", "--store", "north", "--store", "south", "--ttl-s", "600"];
    let started_s = get_current_timestamp();
    let token = run(rallycast(&["token", "lee"]).args(flags)).await.success();

    let key = DecodingKey::from_secret(token::SECRET.as_bytes()).unwrap();
    let claims: Value = jsonwebtoken::decode(&token, &key, &Validation::default()).unwrap().claims;
    assert_has(
        &claims,
        &json!({"sub": "lee", "role": "staff", "name": "小李", "stores": ["north", "south"]}),
    );
    assert!((started_s..=get_current_timestamp()).contains(&(claims["exp"].as_u64().unwrap() - 600)));
}

#[tokio::test]
async fn token_refuses_an_unknown_role() {
    run(&mut rallycast(&["token", "lee", "--role", "owner"])).await.failure("owner");
}

async fn call_prints_the_result_or_fails_with_the_error(site: Site) {
    let node = site.node().await;
    let call = async |args: &[&str]| run(&mut client(&node, &[&["call"], args].concat())).await;
    let result = async |args: &[&str]| serde_json::from_str::<Value>(&call(args).await.success()).unwrap();
    let spring = r#"{"campaign":"spring"}"#;

    result(&["ping"]).await;
    result(&["campaign.create", &campaign("spring", json!({})).to_string()]).await;
    assert_has(
        &result(&["queue.join", spring, "--user", "amy", "--name", "小美"]).await,
        &json!({"rank": 1}),
    );
    assert_has(
        &result(&["queue.join", spring, "--token", &token::shopper("bob")]).await,
        &json!({"rank": 2}),
    );
    let board = result(&["get", r#"{"topic":"board:spring"}"#]).await;
    assert_has(&board, &json!({"state": {"next": [{"name": "小*"}, {"name": "b*"}]}}));

    call(&["queue.join", spring, "--user", "lee", "--role", "staff"]).await.failure("forbidden");
    call(&["ping", "--token", "nonsense"]).await.failure("unauthenticated");
    call(&["ping", "{"]).await.failure("JSON");
}

#[tokio::test]
async fn call_names_a_server_that_it_cannot_reach() {
    let address = free_address().to_string();
    run(&mut rallycast(&["call", "ping", "--url", &format!("ws://{address}/v1/ws")])).await.failure(&address);
}

async fn watch_prints_a_frame_a_line(site: Site) {
    let node = site.node().await;
    let queue = Queue::create(&node, json!({})).await;
    queue.line_up(&["first", "amy"]).await;
    run(&mut client(&node, &["watch", "board:missing"])).await.failure("not_found");

    let mut ticket = Process::spawn(&mut client(&node, &["watch", "ticket:spring", "--user", "amy"]));
    ticket.prints(r#""rank":2"#).await;
    queue.release(2, "first").await.ok();
    prints_frame(&ticket, json!({"topic": "ticket:spring", "state": {"status": "won"}})).await;

    let me = Process::spawn(&mut client(&node, &["watch", "me", "--after", "0", "--user", "amy"]));
    prints_frame(&me, json!({"topic": "me", "event": {"type": "won", "number": 2}})).await;
}
