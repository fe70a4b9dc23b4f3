//! The connections to Redis. The client's own resending and reconnecting stay off: a resent
//! script would run twice, and it does not notice a link that stalls without an error.

use std::{path::PathBuf, sync::Arc, time::Duration};

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use fred::{
    prelude::{
        Builder, Client, ClientLike, Config, EventInterface, LuaInterface, PubsubInterface, ServerConfig,
    },
    types::{ConnectHandle, KeyspaceEvent, Message, Value},
};
use serde::de::DeserializeOwned;
use tokio::{
    sync::{broadcast, watch},
    time::{sleep, timeout},
};

use super::Script;

const COMMAND_TIMEOUT: Duration = Duration::from_secs(3);
const PING_INTERVAL: Duration = Duration::from_secs(1);
const RECONNECT_DELAY: Duration = Duration::from_millis(100);
/// How long a command waits for a link that is down.
const OUTAGE_GRACE: Duration = Duration::from_secs(1);
const HINT_BACKLOG: usize = 4096;

pub enum RedisAddress {
    Url(String),
    Socket(PathBuf),
}

struct Connection {
    client: Client,
    task: ConnectHandle,
}

impl Connection {
    async fn open(builder: &Builder) -> Result<Self> {
        let client = builder.build()?;
        let task = timeout(COMMAND_TIMEOUT, client.init()).await.context("it does not answer")??;
        Ok(Self { client, task })
    }

    async fn ping(&self) -> Result<()> {
        if self.task.is_finished() {
            bail!("the connection was closed");
        }
        Ok(self.client.ping::<Value>(None).await.map(drop)?)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.task.abort();
    }
}

struct Connections {
    commands: Connection,
    hints: Connection,
}

pub struct Link {
    builder: Builder,
    channels: Vec<String>,
    keyspace_pattern: String,
    current: watch::Sender<Option<Arc<Connections>>>,
}

impl Link {
    pub async fn connect(
        address: RedisAddress,
        channels: Vec<String>,
        keyspace_pattern: String,
    ) -> Result<Self> {
        let mut builder = Builder::from_config(match address {
            RedisAddress::Url(url) => Config::from_url(&url)?,
            RedisAddress::Socket(path) => {
                Config { server: ServerConfig::new_unix_socket(path), ..Config::default() }
            }
        });
        builder.with_connection_config(|config| {
            config.max_command_attempts = 1;
            // The client's handling of ASK can hand a reply to the wrong caller.
            config.max_redirections = 0;
            config.tcp.nodelay = Some(true);
        });
        builder.with_performance_config(|config| {
            config.default_command_timeout = COMMAND_TIMEOUT;
            config.broadcast_channel_capacity = HINT_BACKLOG;
        });
        let link = Self { builder, channels, keyspace_pattern, current: watch::Sender::new(None) };
        link.reconnect().await?;
        Ok(link)
    }

    async fn reconnect(&self) -> Result<()> {
        let commands = Connection::open(&self.builder).await?;
        let hints = Connection::open(&self.builder).await?;
        hints.client.subscribe(self.channels.clone()).await?;
        hints.client.psubscribe(self.keyspace_pattern.as_str()).await?;
        self.current.send_replace(Some(Arc::new(Connections { commands, hints })));
        Ok(())
    }

    pub fn is_up(&self) -> bool {
        self.current.borrow().is_some()
    }

    async fn connections(&self) -> Result<Arc<Connections>> {
        let mut current = self.current.subscribe();
        let up = timeout(OUTAGE_GRACE, current.wait_for(Option::is_some)).await;
        up.ok().and_then(|up| up.ok()?.clone()).context("Redis is unreachable")
    }

    /// Passes on what is published, and replaces the connections whenever they fail.
    pub async fn supervise(&self, hear: impl Fn(&str, &str)) {
        loop {
            if let Ok(connections) = self.connections().await {
                let hints = &connections.hints.client;
                let hear_message =
                    |message: Message| hear(&message.channel, &message.value.as_str().unwrap_or_default());
                let hear_event = |event: KeyspaceEvent| hear(&event.key.as_str_lossy(), &event.operation);
                let cause = tokio::select! {
                    cause = relay(hints.message_rx(), hear_message) => cause,
                    cause = relay(hints.keyspace_event_rx(), hear_event) => cause,
                    Err(cause) = ping_until_failure(&connections) => cause,
                };
                tracing::warn!(cause = format!("{cause:#}"), "lost the link to Redis");
            }
            self.current.send_replace(None);
            while self.reconnect().await.is_err() {
                sleep(RECONNECT_DELAY).await;
            }
            tracing::info!("the link to Redis is back");
        }
    }

    /// After an error, the script may or may not have run.
    pub async fn eval<Reply: DeserializeOwned>(
        &self,
        script: &'static Script,
        keys: Vec<String>,
        arguments: Vec<Value>,
    ) -> Result<Reply> {
        let client = &self.connections().await?.commands.client;
        let reply: Bytes = match client.evalsha(script.sha(), keys.clone(), arguments.clone()).await {
            Err(error) if error.details().starts_with("NOSCRIPT") => {
                client.eval(script.source, keys, arguments).await?
            }
            reply => reply?,
        };
        rmp_serde::from_slice(&reply).context("cannot read a script's reply")
    }

    /// Hints may be lost: a poll stands behind each of them.
    pub async fn publish(&self, channel: String, hint: String) {
        if let Ok(connections) = self.connections().await {
            connections.commands.client.publish::<Value, _, _>(channel, hint).await.ok();
        }
    }
}

async fn relay<T: Clone>(mut messages: broadcast::Receiver<T>, hear: impl Fn(T)) -> anyhow::Error {
    loop {
        match messages.recv().await {
            Ok(message) => hear(message),
            Err(broadcast::error::RecvError::Lagged(_)) => {}
            Err(closed) => return closed.into(),
        }
    }
}

async fn ping_until_failure(connections: &Connections) -> Result<()> {
    let mut errors = connections.commands.client.error_rx();
    loop {
        if let Ok(Ok((error, _))) = timeout(PING_INTERVAL, errors.recv()).await {
            return Err(error.into());
        }
        tokio::try_join!(connections.commands.ping(), connections.hints.ping())?;
    }
}
