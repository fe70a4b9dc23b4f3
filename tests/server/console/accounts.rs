use futures_util::future::join_all;
use serde_json::{Value, json};

use super::ledger_text;
use crate::money::shop::{SANDBOX, packet, text};
use crate::support::node::rallycast;
use crate::support::process::run;
use crate::support::{Node, Reply, Site, http, merged, on_every_database, on_sqlite};

on_every_database!(
    the_command_makes_the_first_admin_and_lets_one_back_in,
    wrong_passwords_make_a_login_wait_on_every_node,
    admins_name_the_leaders
);
on_sqlite!(
    each_change_of_rights_closes_sockets_on_every_node,
    refusals_tell_nothing_and_secrets_are_not_kept,
    an_address_has_a_limit_of_its_own
);

const PASSWORD: &str = "correct horse 电池";

async fn call_openly(node: &Node, op: &str, fields: Value) -> Reply {
    http::request(node.address, &format!("POST /v1/{op}"), &[], fields.to_string().as_bytes()).await.reply()
}

async fn sign_in(node: &Node, login: &str, password: &str) -> Reply {
    call_openly(node, "staff.sign_in", json!({"login": login, "password": password})).await
}

async fn set_password(node: &Node, code: &str) -> Reply {
    call_openly(node, "staff.set_password", json!({"code": code, "password": PASSWORD})).await
}

/// Gives the code that sets the password.
async fn invite(node: &Node, login: &str) -> String {
    let account = json!({"login": login, "name": "小王", "role": "staff", "stores": ["north"]});
    text(&node.admin().await.call("staff.create", account).await.ok()["code"])
}

/// Gives a token.
async fn hire(node: &Node, login: &str) -> String {
    text(&set_password(node, &invite(node, login).await).await.ok()["token"])
}

async fn make_admin(site: &Site) -> String {
    let mut command = rallycast(&["admin", "Boss", "--database-url", &site.database.url, "--data-dir"]);
    let link = run(command.arg(site.data_dir())).await.success();
    link.split_once("/console#setup=").expect("a link").1.to_owned()
}

async fn the_command_makes_the_first_admin_and_lets_one_back_in(site: Site) {
    let code = make_admin(&site).await;
    let node = site.node().await;
    let short = json!({"code": code, "password": "123456789"});
    call_openly(&node, "staff.set_password", short).await.refused_naming("bad_request", "password");
    let account = json!({"login": "boss", "role": "admin", "disabled": false, "has_password": true});
    set_password(&node, &code).await.has(json!({"account": account}));
    set_password(&node, &code).await.refused("unauthenticated");

    let boss = node.connect().await;
    let token = text(&sign_in(&node, "BOSS", PASSWORD).await.ok()["token"]);
    boss.auth(&token).await.has(json!({"user": "account:boss", "role": "admin"}));
    boss.auth(&text(&boss.call("staff.renew", json!({})).await.ok()["token"])).await.ok();
    for change in [json!({"disabled": true}), json!({"role": "staff"})] {
        boss.call("staff.edit", merged(json!({"login": "boss"}), change)).await.refused("conflict");
    }
    boss.call("staff.create", json!({"login": "bOSS", "name": "B", "role": "staff"}))
        .await
        .refused("conflict");
    boss.call("staff.create", json!({"login": "tv", "name": "B", "role": "board"}))
        .await
        .refused("bad_request");
    let (stale, _) = (invite(&node, "wang").await, invite(&node, "chen").await);
    assert_eq!(boss.list("staff.list", json!({}), "login").await, json!(["boss", "chen", "wang"]));
    site.database
        .execute("UPDATE staff_accounts SET code_expires_at_ms = code_expires_at_ms - 86400000")
        .await;
    set_password(&node, &stale).await.refused("unauthenticated");

    let code = make_admin(&site).await;
    boss.is_closed_with(4104, "revoked", false).await;
    sign_in(&node, "boss", PASSWORD).await.refused("unauthenticated");
    set_password(&node, &code).await.ok();
}

async fn wrong_passwords_make_a_login_wait_on_every_node(site: Site) {
    let nodes = site.two_nodes().await;
    hire(&nodes[0], "wang").await;
    // A failure that lies ahead keeps a wait from running out on a slow machine.
    let shift = async |ms: i64| {
        site.database.execute(&format!("UPDATE sign_in_failures SET at_ms = at_ms + ({ms})")).await;
    };
    for login in ["wang", "nobody"] {
        for guess in join_all((0..5).map(|index| sign_in(&nodes[index % 2], login, "a wrong guess"))).await {
            guess.refused("unauthenticated");
        }
    }
    shift(600_000).await;
    for (node, login) in [(&nodes[0], "wang"), (&nodes[1], "WANG"), (&nodes[1], "nobody")] {
        let refusal = sign_in(node, login, PASSWORD).await;
        refusal.refused("rate_limited");
        assert!(refusal.frame["error"]["retry_after_s"].as_u64() > Some(0), "{refusal:?}");
    }
    shift(-601_000).await;
    sign_in(&nodes[1], "wang", PASSWORD).await.ok();
    assert_eq!(site.database.integer("SELECT COUNT(*) FROM sign_in_failures").await, 1);

    site.database.execute("UPDATE sign_in_failures SET failures = 12").await;
    let wait_s = sign_in(&nodes[0], "nobody", PASSWORD).await.frame["error"]["retry_after_s"].as_u64();
    assert!((Some(65)..=Some(128)).contains(&wait_s), "{wait_s:?}");
}

async fn an_address_has_a_limit_of_its_own(site: Site) {
    let node = site.node().await;
    let replies = join_all((0..200).map(|_| sign_in(&node, "wang", "a wrong guess"))).await;
    let names_address = |reply: &&Reply| text(&reply.frame["error"]["message"]).contains("address");
    replies.iter().find(names_address).expect("a refusal for the address").refused("rate_limited");
}

async fn each_change_of_rights_closes_sockets_on_every_node(site: Site) {
    let mut nodes = site.two_nodes().await;
    let admin = nodes[0].admin().await;
    let kept = nodes[1].login(&hire(&nodes[1], "kept").await).await;
    admin.call("staff.edit", json!({"login": "kept", "name": "老王"})).await.has(json!({"name": "老王"}));
    let changes = [
        ("staff.edit", json!({"login": "a", "disabled": true})),
        ("staff.edit", json!({"login": "b", "stores": ["south"]})),
        ("staff.edit", json!({"login": "c", "role": "admin"})),
        ("staff.reset", json!({"login": "d"})),
    ];
    let mut voided = Vec::new();
    for (op, change) in changes {
        let token = hire(&nodes[0], &text(&change["login"])).await;
        let sockets = [nodes[0].login(&token).await, nodes[1].login(&token).await];
        admin.call(op, change).await.ok();
        for socket in sockets {
            socket.is_closed_with(4104, "revoked", false).await;
        }
        voided.push(token);
    }
    kept.ping().await.ok();

    admin.call("staff.edit", json!({"login": "a", "disabled": false})).await.ok();
    nodes[1].kill().await;
    nodes[1].restart().await;
    for (node, token) in nodes.iter().flat_map(|node| voided.iter().map(move |token| (node, token))) {
        node.connect().await.auth(token).await.refused("unauthenticated");
        http::post(node.address, token, "staff.renew", json!({}))
            .await
            .with_status(401)
            .refused("unauthenticated");
    }
    let moved = nodes[1].login(&text(&sign_in(&nodes[0], "b", PASSWORD).await.ok()["token"])).await;
    moved.call("get", json!({"topic": "store:south"})).await.ok();
    moved.call("get", json!({"topic": "store:north"})).await.refused("forbidden");
}

async fn refusals_tell_nothing_and_secrets_are_not_kept(site: Site) {
    let mut node = site.node_with(&["--log-level", "trace"]).await;
    let (admin, code) = (node.admin().await, invite(&node, "new").await);
    hire(&node, "wang").await;
    hire(&node, "gone").await;
    admin.call("staff.edit", json!({"login": "gone", "disabled": true})).await.ok();

    let wrong = sign_in(&node, "wang", "a wrong guess").await;
    wrong.refused("unauthenticated");
    for login in ["nobody", "gone", "new"] {
        assert_eq!(sign_in(&node, login, PASSWORD).await.frame, wrong.frame, "{login}");
    }
    let kept = ledger_text(&site).await + &node.process.end_with("TERM").await.stderr;
    assert!(kept.contains("$argon2id$"));
    for secret in [PASSWORD, "a wrong guess", &code] {
        assert!(!kept.contains(secret), "{secret}");
    }
}

async fn admins_name_the_leaders(site: Site) {
    let node = site.node_with(&SANDBOX).await;
    let (admin, amy) = (node.admin().await, node.shopper("amy").await);
    for user in ["cat", "amy", "bob", "amy"] {
        admin.call("leader.add", json!({"user": user, "name": "团长"})).await.ok();
    }
    assert_eq!(admin.list("leader.list", json!({}), "user").await, json!(["amy", "bob", "cat"]));
    amy.call("leader.get", json!({})).await.has(json!({"leader": true}));
    amy.call("packet.create", packet(json!({}))).await.ok();

    admin.call("leader.remove", json!({"user": "amy"})).await.ok();
    amy.call("leader.get", json!({})).await.has(json!({"leader": false}));
    amy.call("packet.create", packet(json!({}))).await.refused("forbidden");
}
