//! A link between a node and Redis on which replies can be held back or lost.

use std::net::SocketAddr;

use tokio::io::{self, AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

use super::redis::Redis;
use super::wait::within;

pub struct Relay {
    address: SocketAddr,
    mode: watch::Sender<Mode>,
    _task: AbortOnDropHandle<()>,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Open,
    /// The first connection to send this text will get no more replies.
    Armed(&'static str),
    /// Redis has answered that connection, so the command has run.
    Holding,
    /// That connection closes without its replies.
    Losing,
}

impl Relay {
    pub async fn to(redis: &Redis) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, target) = (listener.local_addr().unwrap(), redis.address);
        let mode = watch::Sender::new(Mode::Open);
        let shared = mode.clone();
        let task = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((node, _)) = listener.accept().await {
                connections.spawn(carry(node, target, shared.clone()));
            }
        });
        Self { address, mode, _task: AbortOnDropHandle::new(task) }
    }

    pub fn url(&self) -> String {
        format!("redis://{}", self.address)
    }

    pub fn hold_reply_to(&self, text: &'static str) {
        self.mode.send_replace(Mode::Armed(text));
    }

    pub async fn holding(&self) {
        let mut mode = self.mode.subscribe();
        within("a reply to hold", mode.wait_for(|mode| *mode == Mode::Holding)).await.unwrap();
    }

    pub fn deliver(&self) {
        self.mode.send_replace(Mode::Open);
    }

    pub fn lose(&self) {
        self.mode.send_replace(Mode::Losing);
    }
}

async fn carry(mut node: TcpStream, target: SocketAddr, mode: watch::Sender<Mode>) -> io::Result<()> {
    let mut redis = TcpStream::connect(target).await?;
    node.set_nodelay(true)?;
    redis.set_nodelay(true)?;
    let (mut request, mut reply) = (vec![0; 1 << 16], vec![0; 1 << 16]);
    let mut hold_next_reply = false;
    loop {
        tokio::select! {
            read = node.read(&mut request) => {
                let bytes @ [_, ..] = &request[..read?] else { return Ok(()) };
                if let Mode::Armed(text) = *mode.borrow() {
                    hold_next_reply |= String::from_utf8_lossy(bytes).contains(text);
                }
                redis.write_all(bytes).await?;
            }
            read = redis.read(&mut reply) => {
                let bytes @ [_, ..] = &reply[..read?] else { return Ok(()) };
                if std::mem::take(&mut hold_next_reply) && !hold(&mode).await {
                    return Ok(());
                }
                node.write_all(bytes).await?;
            }
        }
    }
}

/// Waits for the test's verdict, and tells whether the reply is to be delivered.
async fn hold(mode: &watch::Sender<Mode>) -> bool {
    mode.send_replace(Mode::Holding);
    mode.subscribe().wait_for(|mode| *mode != Mode::Holding).await.is_ok_and(|mode| *mode == Mode::Open)
}
