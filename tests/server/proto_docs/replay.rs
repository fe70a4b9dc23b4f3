//! Plays each page's examples against a fresh server.

use std::collections::{BTreeSet, HashMap};

use jsonwebtoken::get_current_timestamp;
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;

use super::notation::{Page, Step, Variables, filled, matches, pages};
use crate::support::wait::poll;
use crate::support::{Client, Node, Site, http, token};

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
