//! A merchant's cashier that keeps books of its own, and fails on demand or at random.
//! It signs and verifies with the Standard Webhooks reference library, not with the server's code.

use std::collections::{HashMap, VecDeque};
use std::net::SocketAddr;
use std::process::Command;
use std::sync::Arc;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use rand::RngExt;
use rand::rngs::StdRng;
use serde_json::{Value, json};
use standardwebhooks::Webhook;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

use super::clock::{now_ms, pass};
use super::reply::merged;
use super::{Node, Site, http, until};

pub const SECRET: &str = "whsec_YSBjYXNoaWVyJ3Mgc2VjcmV0IGZvciB0ZXN0cw==";
pub const OTHER_SECRET: &str = "whsec_c29tZSBvdGhlciBjYXNoaWVyJ3Mgc2VjcmV0";

/// Clones share one server. Dropping the last fails the test if Rallycast broke the contract.
#[derive(Clone)]
pub struct Cashier {
    pub url: String,
    books: Arc<Mutex<Books>>,
    _server: Arc<Server>,
}

/// What goes wrong with one call.
#[derive(Clone)]
pub enum Fault {
    /// The connection closes before the cashier acts.
    DropRequest,
    /// The cashier acts, and then the connection closes.
    DropReply,
    /// The cashier acts, and replies this many milliseconds later.
    Delay(i64),
    /// The cashier does not act, and gives this well-signed reply.
    Says(Value),
    /// The same, with a flaw for which the reply must not be believed.
    Flawed(Flaw, Value),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Flaw {
    Unsigned,
    OtherSecret,
    OtherId,
    Status(u16),
}

struct Server {
    books: Arc<Mutex<Books>>,
    _task: AbortOnDropHandle<()>,
}

#[derive(Default)]
struct Books {
    /// Payments by id, and refunds and payouts by number.
    orders: HashMap<String, Order>,
    calls: Vec<(String, Value)>,
    next_faults: HashMap<String, VecDeque<Fault>>,
    lasting_faults: HashMap<String, Fault>,
    unruly: Option<StdRng>,
    breaches: Vec<String>,
}

struct Order {
    /// `payment`, `refund` or `payout`.
    kind: String,
    request: Value,
    status: &'static str,
}

impl Cashier {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/till", listener.local_addr().unwrap());
        let books = Arc::<Mutex<Books>>::default();
        let task = AbortOnDropHandle::new(tokio::spawn(serve(listener, books.clone())));
        Self { url, books: books.clone(), _server: Arc::new(Server { books, _task: task }) }
    }

    /// `rallycast serve` on the site's database and Redis, with this cashier.
    pub fn serve(&self, site: &Site, flags: &[&str]) -> Command {
        let mut command = site.serve();
        command.args(["--redis-url", &site.redis.url(), "--cashier", "http", "--cashier-url", &self.url]);
        command.args(flags).env("RALLYCAST_CASHIER_SECRET", SECRET);
        command
    }

    pub async fn node(&self, site: &Site, flags: &[&str]) -> Node {
        Node::start(self.serve(site, flags)).await
    }

    pub fn fail_next(&self, action: &str, faults: impl IntoIterator<Item = Fault>) {
        self.books.lock().next_faults.entry(action.into()).or_default().extend(faults);
    }

    pub fn fail_always(&self, action: &str, fault: Fault) {
        self.books.lock().lasting_faults.insert(action.into(), fault);
    }

    pub fn mend(&self, action: &str) {
        self.books.lock().lasting_faults.remove(action);
    }

    /// From now on drops some first tries, and delays other calls so that replies overtake each other.
    pub fn turn_unruly(&self, rng: StdRng) {
        self.books.lock().unruly = Some(rng);
    }

    /// Ends a payment, refund or payout in the cashier's books, and gives the callback without sending it.
    pub fn end(&self, id: &str, status: &'static str) -> Value {
        let mut books = self.books.lock();
        let order = books.orders.get_mut(id).unwrap_or_else(|| panic!("the cashier never heard of {id}"));
        order.status = status;
        let id_field = if order.kind == "payment" { "payment" } else { "number" };
        merged(order.outcome(id), json!({"type": order.kind, id_field: id}))
    }

    /// The ids of the orders of a kind that have not ended.
    pub fn pending(&self, kind: &str) -> Vec<String> {
        let books = self.books.lock();
        let pending =
            books.orders.iter().filter(|(_, order)| order.kind == kind && order.status == "pending");
        pending.map(|(id, _)| id.clone()).collect()
    }

    /// Waits until exactly one order of a kind is pending, and gives its id.
    pub async fn accepts(&self, kind: &str) -> String {
        until(&format!("the cashier has accepted a {kind}"), async || !self.pending(kind).is_empty()).await;
        let [id] = self.pending(kind).try_into().expect("only one is pending");
        id
    }

    /// The money that really moved in the orders of a kind.
    pub fn moved_fen(&self, kind: &str) -> i64 {
        let books = self.books.lock();
        let moved = |order: &&Order| order.kind == kind && matches!(order.status, "paid" | "succeeded");
        books.orders.values().filter(moved).map(|order| order.request["amount_fen"].as_i64().unwrap()).sum()
    }

    /// The bodies of the calls to an action so far, failed ones included.
    pub fn calls(&self, action: &str) -> Vec<Value> {
        let books = self.books.lock();
        books.calls.iter().filter(|(called, _)| called == action).map(|(_, body)| body.clone()).collect()
    }

    /// Waits for at least `count` calls to an action, and gives them all.
    pub async fn called(&self, action: &str, count: usize) -> Vec<Value> {
        until(&format!("{action} is called {count} times"), async || self.calls(action).len() >= count).await;
        self.calls(action)
    }
}

/// Sends a callback, and gives the HTTP status of the answer.
pub async fn call_back(node: SocketAddr, callback: &Value) -> u16 {
    let body = callback.to_string();
    let id = format!("msg_{}", rand::random::<u64>());
    post_callback(node, &signature(SECRET, &id, now_ms() / 1000, &body), &body).await
}

pub async fn post_callback(node: SocketAddr, headers: &[(&str, String)], body: &str) -> u16 {
    let headers: Vec<_> = headers.iter().map(|(name, value)| format!("{name}: {value}")).collect();
    http::request(node, "POST /v1/cashier/callback", &headers, body.as_bytes()).await.status
}

/// The three headers that sign a body.
pub fn signature(secret: &str, id: &str, at_s: i64, body: &str) -> [(&'static str, String); 3] {
    let signature = Webhook::new(secret).unwrap().sign(id, at_s, body.as_bytes()).unwrap();
    [("webhook-id", id.into()), ("webhook-timestamp", at_s.to_string()), ("webhook-signature", signature)]
}

impl Drop for Server {
    fn drop(&mut self) {
        let breaches = &self.books.lock().breaches;
        assert!(breaches.is_empty() || std::thread::panicking(), "the contract was broken: {breaches:#?}");
    }
}

async fn serve(listener: TcpListener, books: Arc<Mutex<Books>>) {
    let mut connections = JoinSet::new();
    while let Ok((stream, _)) = listener.accept().await {
        let books = books.clone();
        let service = service_fn(move |request| answer(books.clone(), request));
        connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

/// An error closes the connection without a reply.
async fn answer(
    books: Arc<Mutex<Books>>,
    request: Request<Incoming>,
) -> anyhow::Result<Response<Full<Bytes>>> {
    let (head, body) = request.into_parts();
    let body = body.collect().await?.to_bytes();
    let signed = Webhook::new(SECRET)?.verify(&body, &head.headers);
    let (Ok(()), "POST", Some(action), Ok(body)) =
        (signed, head.method.as_str(), head.uri.path().strip_prefix("/till/"), serde_json::from_slice(&body))
    else {
        books.lock().breaches.push(format!("a bad request: {head:?} {body:?}"));
        anyhow::bail!("refused");
    };
    let fault = books.lock().receive(action, &body);
    let reply = match &fault {
        Some(Fault::DropRequest) => anyhow::bail!("dropped"),
        Some(Fault::Says(reply) | Fault::Flawed(_, reply)) => reply.clone(),
        _ => books.lock().act(action, body),
    };
    let mut flaw = None;
    match fault {
        Some(Fault::DropReply) => anyhow::bail!("dropped"),
        Some(Fault::Delay(delay_ms)) => pass(delay_ms).await,
        Some(Fault::Flawed(chosen, _)) => flaw = Some(chosen),
        _ => {}
    }
    Ok(respond(head.headers["webhook-id"].to_str()?, reply.to_string(), flaw))
}

fn respond(id: &str, body: String, flaw: Option<Flaw>) -> Response<Full<Bytes>> {
    let secret = if flaw == Some(Flaw::OtherSecret) { OTHER_SECRET } else { SECRET };
    let id = if flaw == Some(Flaw::OtherId) { "msg_earlier" } else { id };
    let mut response = Response::builder().header("content-type", "application/json");
    if let Some(Flaw::Status(status)) = flaw {
        // Following a redirect to here is a breach.
        response = response.status(status).header("location", "/elsewhere");
    }
    if flaw != Some(Flaw::Unsigned) {
        for (name, value) in signature(secret, id, now_ms() / 1000, &body) {
            response = response.header(name, value);
        }
    }
    response.body(body.into()).unwrap()
}

impl Books {
    /// Records a call, and chooses its fault.
    fn receive(&mut self, action: &str, body: &Value) -> Option<Fault> {
        let call = (action.to_owned(), body.clone());
        // Retries back off, so dropping them too would make a test's length a matter of luck.
        let first_try = !self.calls.contains(&call);
        self.calls.push(call);
        let random = self.unruly.as_mut().map(|rng| match rng.random_range(0..4) {
            0 if first_try => Fault::DropRequest,
            1 if first_try => Fault::DropReply,
            _ => Fault::Delay(rng.random_range(0..200)),
        });
        let next = self.next_faults.get_mut(action).and_then(VecDeque::pop_front);
        next.or_else(|| self.lasting_faults.get(action).cloned()).or(random)
    }

    fn act(&mut self, action: &str, body: Value) -> Value {
        let (kind, verb) = action.split_once('.').unwrap_or_default();
        let id = body[if kind == "payment" { "payment" } else { "number" }].as_str().unwrap_or_default();
        match (verb, self.orders.get_mut(id).filter(|order| order.kind == kind)) {
            ("create", known) if !id.is_empty() => {
                match known {
                    Some(order) if order.request == body => {}
                    Some(order) => self.breaches.push(format!("{} was repeated as {body}", order.request)),
                    None => {
                        let order = Order { kind: kind.into(), request: body.clone(), status: "pending" };
                        self.orders.insert(id.into(), order);
                    }
                }
                if kind == "payment" { json!({"params": {"prepay": id}}) } else { json!({}) }
            }
            ("query" | "close", None) => json!({"status": "unknown"}),
            ("query" | "close", Some(order)) => {
                if verb == "close" && order.status == "pending" {
                    order.status = "closed";
                }
                order.outcome(id)
            }
            _ => {
                self.breaches.push(format!("an unexpected call: {action} {body}"));
                Value::Null
            }
        }
    }
}

impl Order {
    fn outcome(&self, id: &str) -> Value {
        let transaction = format!("bank-{id}");
        match self.status {
            "paid" => {
                json!({"status": "paid", "amount_fen": self.request["amount_fen"], "transaction": transaction})
            }
            "succeeded" => json!({"status": "succeeded", "transaction": transaction}),
            "failed" => json!({"status": "failed", "cause": "the account is frozen"}),
            status => json!({"status": status}),
        }
    }
}
