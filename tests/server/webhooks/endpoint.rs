//! A merchant's endpoint, which checks each request with the Standard Webhooks library.

use std::net::SocketAddr;
use std::sync::Arc;

use bytes::Bytes;
use http_body_util::{BodyExt, Empty};
use hyper::{HeaderMap, Request, Response, body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use serde_json::Value;
use standardwebhooks::Webhook;
use tokio::{net::TcpListener, task::JoinSet};
use tokio_util::task::AbortOnDropHandle;

use crate::support::{Node, Site, until};

pub const SECRET: &str = "whsec_YSBzZWNyZXQgZm9yIHRoZSB0ZXN0cycgd2ViaG9va3M=";

pub struct Endpoint {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
    _task: AbortOnDropHandle<()>,
}

struct State {
    status: Option<u16>,
    requests: Vec<(String, HeaderMap, Bytes)>,
}

#[derive(Debug, PartialEq)]
pub struct Delivery {
    pub id: String,
    pub body: Value,
}

/// A node with the sandbox cashier and one `--webhook` for each of `webhooks`.
pub async fn node_with(site: &Site, webhooks: &[String], flags: &[&str]) -> Node {
    let mut command = site.serve();
    command.args(["--redis-url", &site.redis.url(), "--cashier", "sandbox"]).args(flags);
    command.args(webhooks.iter().flat_map(|webhook| ["--webhook", webhook]));
    command.env("RALLYCAST_WEBHOOK_SECRET", SECRET);
    Node::start(command).await
}

impl Endpoint {
    /// With no status it never answers.
    pub async fn answering(status: Option<u16>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let state = Arc::new(Mutex::new(State { status, requests: Vec::new() }));
        let address = listener.local_addr().unwrap();
        Self {
            address,
            state: state.clone(),
            _task: AbortOnDropHandle::new(tokio::spawn(serve(listener, state))),
        }
    }

    pub fn answer(&self, status: u16) {
        self.state.lock().status = Some(status);
    }

    pub fn url(&self) -> String {
        format!("http://{}/hook", self.address)
    }

    /// The value of `--webhook` for these types.
    pub fn taking(&self, types: &str) -> String {
        format!("{} {types}", self.url())
    }

    /// Every request so far, repeats included.
    pub fn deliveries(&self) -> Vec<Delivery> {
        let verified = |(target, headers, body): &(String, HeaderMap, Bytes)| {
            assert_eq!(target, "POST /hook");
            assert_eq!(headers["content-type"], "application/json");
            Webhook::new(SECRET).unwrap().verify(body, headers).unwrap();
            let id = headers["webhook-id"].to_str().unwrap().to_owned();
            Delivery { id, body: serde_json::from_slice(body).unwrap() }
        };
        self.state.lock().requests.iter().map(verified).collect()
    }

    /// Waits for `count` distinct events, and gives all that have come, in the order of the log.
    pub async fn receives(&self, count: usize) -> Vec<Value> {
        let distinct = || {
            let mut deliveries = self.deliveries();
            deliveries.sort_by_key(|delivery| delivery.body["data"]["seq"].as_u64());
            deliveries.dedup_by(|a, b| a.id == b.id);
            deliveries.into_iter().map(|delivery| delivery.body).collect::<Vec<_>>()
        };
        until(&format!("{count} events have come"), async || distinct().len() >= count).await;
        distinct()
    }
}

async fn serve(listener: TcpListener, state: Arc<Mutex<State>>) {
    let mut connections = JoinSet::new();
    while let Ok((stream, _)) = listener.accept().await {
        let state = state.clone();
        let service = service_fn(move |request| respond(request, state.clone()));
        connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

async fn respond(
    request: Request<Incoming>,
    state: Arc<Mutex<State>>,
) -> hyper::Result<Response<Empty<Bytes>>> {
    let (head, body) = request.into_parts();
    let request = (format!("{} {}", head.method, head.uri), head.headers, body.collect().await?.to_bytes());
    let status = {
        let mut state = state.lock();
        state.requests.push(request);
        state.status
    };
    let Some(status) = status else { return std::future::pending().await };
    Ok(Response::builder().status(status).header("location", "/elsewhere").body(Empty::new()).unwrap())
}
