//! A protocol v1 client that pipelines requests and remembers every frame that it receives.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;

use futures_util::{SinkExt, StreamExt};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::{mpsc, oneshot};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_util::task::AbortOnDropHandle;

use super::reply::{Reply, assert_has, merged};
use super::socket;
use super::wait::{poll, until, within};
use super::watch::Watch;

/// Clones share one socket. Dropping the last cuts it without a goodbye, as a phone does.
#[derive(Clone)]
pub struct Client {
    outgoing: mpsc::UnboundedSender<Message>,
    inbox: Arc<Mutex<Inbox>>,
    _task: Arc<AbortOnDropHandle<()>>,
}

#[derive(Default)]
struct Inbox {
    frames: Vec<Value>,
    last_id: u64,
    awaited: HashMap<u64, oneshot::Sender<Value>>,
    pings: usize,
    pongs: usize,
    close_code: Option<u16>,
    closed: bool,
}

impl Client {
    pub async fn connect(address: SocketAddr) -> Self {
        Self::over(socket::open(address, None).await.unwrap())
    }

    pub async fn login(address: SocketAddr, token: &str) -> Self {
        let client = Self::connect(address).await;
        client.auth(token).await.ok();
        client
    }

    /// Gives `None` if the server is down or turns the client away.
    pub async fn try_login(address: SocketAddr, token: &str) -> Option<Self> {
        let client = Self::over(socket::open(address, None).await.ok()?);
        let reply = client.try_call("auth", json!({"token": token})).await?;
        reply.code().is_none().then_some(client)
    }

    pub fn over<S: AsyncRead + AsyncWrite + Unpin + Send + 'static>(socket: WebSocketStream<S>) -> Self {
        let (outgoing, queued) = mpsc::unbounded_channel();
        let inbox = Arc::<Mutex<Inbox>>::default();
        let task = tokio::spawn(pump(socket, queued, inbox.clone()));
        Self { outgoing, inbox, _task: Arc::new(AbortOnDropHandle::new(task)) }
    }

    pub async fn auth(&self, token: &str) -> Reply {
        self.call("auth", json!({"token": token})).await
    }

    pub async fn ping(&self) -> Reply {
        self.call("ping", json!({})).await
    }

    pub async fn call(&self, op: &str, fields: Value) -> Reply {
        let reply = self.try_call(op, fields).await;
        reply.unwrap_or_else(|| panic!("the socket closed during {op}, after {:?}", self.frames().last()))
    }

    /// Gives `None` if the socket closes first.
    pub async fn try_call(&self, op: &str, fields: Value) -> Option<Reply> {
        let (sender, reply) = oneshot::channel();
        {
            let mut inbox = self.inbox.lock();
            if inbox.closed {
                return None;
            }
            inbox.last_id += 1;
            let id = inbox.last_id;
            inbox.awaited.insert(id, sender);
            self.send(Message::text(merged(fields, json!({"id": id, "op": op})).to_string()));
        }
        within(&format!("the reply to {op}"), reply).await.ok().map(Reply::new)
    }

    /// One field of every item of a list, read two items a page.
    pub async fn list(&self, op: &str, fields: Value, field: &str) -> Value {
        let (mut values, mut fields) = (Vec::new(), merged(fields, json!({"limit": 2})));
        loop {
            let page = self.call(op, fields.clone()).await.ok();
            let items = page["items"].as_array().unwrap();
            values.extend(items.iter().map(|item| item[field].clone()));
            if page["next"].is_null() {
                assert!(items.len() <= 2, "{page}");
                return values.into();
            }
            assert!(items.len() == 2 && page["next"] != fields["after"], "{page}");
            fields["after"] = page["next"].clone();
        }
    }

    pub async fn watch(&self, topic: &str) -> Watch {
        Watch::open(self, json!({"topic": topic})).await
    }

    /// The user's durable events, starting with a replay of those later than `after`.
    pub async fn watch_me(&self, after: u64) -> Watch {
        Watch::open(self, json!({"topic": "me", "after": after})).await
    }

    pub fn send(&self, message: Message) {
        // A closed socket shows in what the test waits for next.
        let _ = self.outgoing.send(message);
    }

    /// Sends a message as it is, and takes the next frame as its reply.
    pub async fn exchange(&self, message: Message) -> Reply {
        let seen = self.frames().len();
        self.send(message.clone());
        let frame = poll(async || self.frames().get(seen).cloned()).await;
        Reply::new(frame.unwrap_or_else(|| panic!("no reply to {message}")))
    }

    pub fn frames(&self) -> Vec<Value> {
        self.frames_where(|_| true)
    }

    pub fn frames_where(&self, wanted: impl Fn(&Value) -> bool) -> Vec<Value> {
        self.inbox.lock().frames.iter().filter(|frame| wanted(frame)).cloned().collect()
    }

    pub fn pings(&self) -> usize {
        self.inbox.lock().pings
    }

    pub fn pongs(&self) -> usize {
        self.inbox.lock().pongs
    }

    pub fn is_closed(&self) -> bool {
        self.inbox.lock().closed
    }

    /// Waits for the end, and gives the close frame's code if one came.
    pub async fn closed(&self) -> Option<u16> {
        until("the socket closes", async || self.is_closed()).await;
        self.inbox.lock().close_code
    }

    /// Asserts that the server explains itself in a last frame and then closes with the same code.
    pub async fn is_closed_with(&self, code: u16, reason: &str, reconnect: bool) {
        let close_code = self.closed().await;
        let last = self.frames().pop().unwrap_or_default();
        assert_has(&last, &json!({"close": {"code": code, "reason": reason, "reconnect": reconnect}}));
        assert!(last["error"]["code"].is_string() && last["error"]["message"].is_string(), "{last}");
        assert_eq!(close_code, Some(code));
    }
}

impl Inbox {
    fn receive(&mut self, message: Message) {
        match message {
            Message::Text(text) => {
                let frame: Value = serde_json::from_str(&text).expect("the server sends JSON");
                if let Some(caller) = frame["id"].as_u64().and_then(|id| self.awaited.remove(&id)) {
                    let _ = caller.send(frame.clone());
                }
                self.frames.push(frame);
            }
            Message::Ping(_) => self.pings += 1,
            Message::Pong(_) => self.pongs += 1,
            Message::Close(frame) => self.close_code = frame.map(|frame| frame.code.into()),
            other => panic!("the server sent {other:?}"),
        }
    }
}

async fn pump<S: AsyncRead + AsyncWrite + Unpin>(
    socket: WebSocketStream<S>,
    mut queued: mpsc::UnboundedReceiver<Message>,
    inbox: Arc<Mutex<Inbox>>,
) {
    let (mut sink, mut stream) = socket.split();
    let write = async {
        while let Some(message) = queued.recv().await {
            // After a failed write the server's last frames may still be waiting to be read.
            let _ = sink.send(message).await;
        }
    };
    let read = async {
        while let Some(Ok(message)) = stream.next().await {
            inbox.lock().receive(message);
        }
    };
    tokio::select! {
        () = write => {}
        () = read => {}
    }
    let mut inbox = inbox.lock();
    inbox.closed = true;
    inbox.awaited.clear();
}
