//! Keeps the reference pages true and whole. `proto-docs/README.md` explains the notation of the examples.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;

use jsonwebtoken::get_current_timestamp;
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;

use crate::support::node::rallycast;
use crate::support::process::{Process, free_address, program, run};
use crate::support::wait::poll;
use crate::support::{Client, Node, Site, http, token};

const ANY: &str = "…";
const SIGNING_SECRET: &str = "whsec_b25seSB0aGUgdGVzdHMgc2lnbiB3aXRoIHRoaXMga2V5";

type Variables = HashMap<String, Value>;

struct Page {
    name: String,
    text: String,
}

/// One frame of an example, or one half of an HTTP exchange.
struct Step {
    place: String,
    actor: String,
    is_sent: bool,
    /// `POST /v1/<op>` or a status; empty on a socket.
    http: String,
    json: Value,
}

fn pages() -> Vec<Page> {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("proto-docs")).unwrap().flatten();
    let read = |file: fs::DirEntry| Page {
        name: file.file_name().into_string().unwrap(),
        text: fs::read_to_string(file.path()).unwrap(),
    };
    files.filter(|file| file.path().extension().is_some_and(|ending| ending == "md")).map(read).collect()
}

impl Page {
    fn steps(&self) -> Vec<Step> {
        let (mut lines, mut in_example) = (Vec::<(usize, String)>::new(), false);
        for (line, number) in self.text.lines().zip(1..) {
            if line.starts_with("```") {
                in_example = line == "```exchange";
            } else if in_example && line.starts_with(' ') {
                lines.last_mut().expect("a line to continue").1 += line.trim_start();
            } else if in_example {
                lines.push((number, line.to_owned()));
            }
        }
        let parse = |(number, line): (usize, String)| {
            let place = format!("proto-docs/{}:{number}", self.name);
            Step::parse(&place, &line).unwrap_or_else(|| panic!("{place}: cannot read {line}"))
        };
        lines.into_iter().map(parse).collect()
    }
}

impl Step {
    fn parse(place: &str, line: &str) -> Option<Self> {
        let (head, json) = line.split_at(line.find('{')?);
        let (actor, http) = head.split_once(['→', '←'])?;
        Some(Self {
            place: place.to_owned(),
            actor: actor.trim().to_owned(),
            is_sent: head.contains('→'),
            http: http.trim().to_owned(),
            json: serde_json::from_str(&quote_placeholders(json)).ok()?,
        })
    }
}

/// Makes JSON of an example: placeholders become strings, and a trailing `…` becomes a field.
fn quote_placeholders(example: &str) -> String {
    let quote = |piece: &str| match piece.starts_with(['$', '…']) && !piece.contains('"') {
        true => format!("\"{}\"{}", piece.trim_end_matches([',', '}', ']']), &piece[piece.len() - 1..]),
        false => piece.to_owned(),
    };
    let example = example.replace(",…}", ",\"…\":0}");
    example.split_inclusive([':', ',', '[', ']', '}']).map(quote).collect()
}

/// Compares a frame with an example, and adds the values of the placeholders that are new.
fn matches(actual: &Value, example: &Value, variables: &mut Variables) -> bool {
    match (actual, example) {
        (_, Value::String(text)) if text == ANY => true,
        (_, Value::String(name)) if name.starts_with('$') => {
            variables.entry(name.clone()).or_insert_with(|| actual.clone()) == actual
        }
        (_, Value::String(_)) => *actual == filled(example, variables),
        (Value::Object(actual), Value::Object(example)) => {
            (example.contains_key(ANY) || actual.len() == example.len())
                && example.iter().filter(|(name, _)| *name != ANY).all(|(name, example)| {
                    actual.get(name).is_some_and(|actual| matches(actual, example, variables))
                })
        }
        (Value::Array(actual), Value::Array(example)) => {
            actual.len() == example.len() && actual.iter().zip(example).all(|(a, e)| matches(a, e, variables))
        }
        _ => actual == example,
    }
}

fn filled(example: &Value, variables: &Variables) -> Value {
    match example {
        Value::String(name) if name.starts_with('$') => {
            variables.get(name).unwrap_or_else(|| panic!("{name} is sent before it is received")).clone()
        }
        Value::String(topic) if topic.contains(":$") => {
            let (kind, name) = topic.split_once(':').unwrap();
            format!("{kind}:{}", filled(&name.into(), variables).as_str().unwrap()).into()
        }
        Value::Object(fields) => {
            fields.iter().map(|(name, value)| (name, filled(value, variables))).collect()
        }
        Value::Array(items) => items.iter().map(|item| filled(item, variables)).collect(),
        _ => example.clone(),
    }
}

fn token_of(actor: &str) -> String {
    match actor {
        "admin" => token::admin(),
        "staff" => token::staff(&["north"]),
        user => token::sign(
            json!({"sub": user, "name": user[..1].to_uppercase() + &user[1..], "leader": user == "leader"}),
        ),
    }
}

struct Actor {
    client: Client,
    /// The positions of the frames that an example has already shown.
    shown: BTreeSet<usize>,
}

impl Actor {
    /// A reply is found by its id, so that a wrong one fails at once. A push is any that matches.
    async fn receive(&mut self, step: &Step, variables: &Variables) -> Value {
        let is_meant = |frame: &Value| match step.json.get("id") {
            Some(id) => frame.get("id") == Some(id),
            None => matches(frame, &step.json, &mut variables.clone()),
        };
        let unshown =
            || self.client.frames().into_iter().enumerate().filter(|(at, _)| !self.shown.contains(at));
        let Some((position, frame)) = poll(async || unshown().find(|(_, frame)| is_meant(frame))).await
        else {
            let frames: Value = unshown().map(|(_, frame)| frame).collect();
            panic!("{}: never arrived. The other frames: {frames}", step.place);
        };
        self.shown.insert(position);
        frame
    }
}

struct Replay {
    node: Node,
    actors: HashMap<String, Actor>,
    variables: Variables,
    response: Option<http::Response>,
}

impl Replay {
    fn on(node: Node) -> Self {
        let today = jiff::Timestamp::now().in_tz("Asia/Shanghai").unwrap().date();
        let variables = Variables::from([
            ("$yesterday".into(), json!(today.yesterday().unwrap())),
            ("$tomorrow".into(), json!(today.tomorrow().unwrap())),
            ("$amy_token".into(), token_of("amy").into()),
            ("$in_an_hour_ms".into(), ((get_current_timestamp() + 3600) * 1000).into()),
        ]);
        Self { node, actors: HashMap::new(), variables, response: None }
    }

    async fn send(&mut self, step: &Step) {
        let (request, token) = (filled(&step.json, &self.variables), token_of(&step.actor));
        if let Some(op) = step.http.strip_prefix("POST /v1/") {
            self.response = Some(http::post(self.node.address, &token, op, request).await);
            return;
        }
        if !self.actors.contains_key(&step.actor) {
            let client = if request["op"] == "auth" {
                self.node.connect().await
            } else {
                self.node.login(&token).await
            };
            let shown = (0..client.frames().len()).collect();
            self.actors.insert(step.actor.clone(), Actor { client, shown });
        }
        self.actors[&step.actor].client.send(Message::text(request.to_string()));
    }

    async fn expect(&mut self, step: &Step) {
        let frame = if step.http.is_empty() {
            self.actors
                .get_mut(&step.actor)
                .expect("a socket that has sent")
                .receive(step, &self.variables)
                .await
        } else {
            let response = self.response.take().expect("an HTTP request");
            assert_eq!(response.status.to_string(), step.http, "{}: {}", step.place, response.body);
            response.reply().frame
        };
        assert!(matches(&frame, &step.json, &mut self.variables), "{}: got {frame}", step.place);
    }
}

async fn describe_api() -> Value {
    let site = Site::on_sqlite().await;
    let node = site.node().await;
    node.admin().await.call("api.describe", json!({})).await.ok()
}

/// The fields and the enumerated values of a JSON Schema, at every depth.
fn collect_names<'a>(schema: &'a Value, names: &mut BTreeSet<&'a str>) {
    let children: Vec<_> = match schema {
        Value::Object(keywords) => keywords.values().collect(),
        Value::Array(items) => items.iter().collect(),
        _ => return,
    };
    names.extend(schema["properties"].as_object().into_iter().flatten().map(|(name, _)| name.as_str()));
    names.extend(schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str));
    names.extend(schema["const"].as_str());
    children.into_iter().for_each(|child| collect_names(child, names));
}

#[tokio::test]
async fn the_examples_are_what_the_server_says() {
    for steps in pages().iter().map(Page::steps).filter(|steps| !steps.is_empty()) {
        let site = Site::on_sqlite().await;
        let mut replay = Replay::on(site.node_with(&["--cashier", "sandbox"]).await);
        for step in &steps {
            if step.is_sent { replay.send(step).await } else { replay.expect(step).await }
        }
    }
}

#[tokio::test]
async fn every_operation_and_topic_has_an_example() {
    let steps: Vec<_> = pages().iter().flat_map(Page::steps).collect();
    let answered = steps.windows(2).filter(|pair| pair[0].is_sent && !pair[1].is_sent).map(|pair| &pair[0]);
    let (mut ops, mut topics) = (BTreeSet::new(), BTreeSet::new());
    for Step { http, json: request, .. } in answered {
        ops.extend(request["op"].as_str().or(http.strip_prefix("POST /v1/")));
        topics.extend(request["topic"].as_str().and_then(|topic| topic.split(':').next()));
    }

    let api = describe_api().await;
    for operation in api["operations"].as_array().unwrap() {
        assert!(ops.contains(operation["op"].as_str().unwrap()), "{} has no example", operation["op"]);
    }
    for topic in api["topics"].as_array().unwrap() {
        assert!(
            topics.contains(topic["topic"].as_str().unwrap()),
            "the topic {} has no example",
            topic["topic"]
        );
    }
}

#[tokio::test]
async fn every_field_and_enumerated_value_is_named() {
    let text: String = pages().into_iter().map(|page| page.text).collect();
    let code = text.split('`').skip(1).step_by(2);
    let named: BTreeSet<_> =
        code.flat_map(|span| span.split(|c: char| !c.is_alphanumeric() && c != '_')).collect();

    let (api, mut names) = (describe_api().await, BTreeSet::new());
    collect_names(&api, &mut names);
    assert!(names.contains("quota") && names.contains("at_close"), "{names:?}");
    assert_eq!(Vec::from_iter(names.difference(&named)), [] as [&&str; 0], "no page names these");
}

#[tokio::test]
async fn the_configuration_page_has_every_flag_with_its_default() {
    let rows =
        include_str!("../../docs/configuration.md").lines().filter_map(|line| line.strip_prefix("| `--"));
    let documented: HashMap<_, _> = rows.map(|row| row.split_once("` | ").unwrap()).collect();

    let mut flags = BTreeSet::new();
    for command in ["serve", "token", "call", "watch"] {
        let help = run(&mut rallycast(&[command, "--help"])).await.success();
        for entry in help.split("\n      --").skip(1) {
            let words: Vec<_> = entry.split_whitespace().collect();
            let row = documented.get(words[0]).unwrap_or_else(|| panic!("--{} is not on the page", words[0]));
            let default = words.iter().skip_while(|word| **word != "[default:").nth(1);
            let shown = row.strip_prefix('`').and_then(|rest| rest.split('`').next());
            assert_eq!(
                shown,
                default.map(|word| word.trim_end_matches(']')),
                "the default of --{}",
                words[0]
            );
            flags.insert(words[0].to_owned());
        }
    }
    assert_eq!(flags, documented.into_keys().map(String::from).collect());
}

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

    let (leader, amy) = (node.login(&token_of("leader")).await, node.shopper("amy").await);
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
