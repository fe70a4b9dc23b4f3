//! The link to Redis: sends each command to the primary that serves its key, and follows
//! failovers and moving slots. It is up only while every primary that it needs is.

mod address;
mod connection;
mod fitness;
mod layout;
mod primary;

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, anyhow, bail};
use bytes::Bytes;
use fred::{
    bytes_utils::Str,
    error::Error,
    prelude::{FredResult, LuaInterface, PubsubInterface, ServerConfig},
    types::{Value, config::Server},
    util::redis_keyslot,
};
use futures_util::future::{select_all, try_join_all};
use serde::de::DeserializeOwned;
use tokio::{
    sync::{Notify, broadcast, watch},
    time::{Instant, sleep, timeout_at},
};

pub use address::{RedisAddress, RedisSettings};

use super::Script;
use crate::{beat, protocol::Outage};
use connection::{HINT_BACKLOG, Misconfigured};
use layout::Surveyor;
use primary::Primary;

const CHECK_INTERVAL: Duration = Duration::from_secs(1);
/// The least time between two checks, or two attempts to connect.
const RECHECK_DELAY: Duration = Duration::from_millis(100);
/// Commands wait out an outage or a moving slot for this long. Later in an outage they fail at once.
const GRACE: Duration = Duration::from_secs(1);
const REDIRECTION_DELAY: Duration = Duration::from_millis(25);
/// How long a primary that has left the routes may still answer what it was sent.
const PARTING_TIMEOUT: Duration = Duration::from_millis(500);

/// What a node listens to. Every key that it uses shares its slot with one of the channels.
pub struct Interests {
    pub channels: Vec<String>,
    pub expiry_pattern: String,
}

/// A channel and its message, or a key and what happened to it.
#[derive(Clone)]
struct Hint {
    name: Str,
    text: Str,
}

#[derive(Default)]
struct Routes {
    primaries: BTreeMap<Server, Arc<Primary>>,
    by_slot: HashMap<u16, Arc<Primary>>,
}

#[derive(Clone)]
enum State {
    Up(Arc<Routes>),
    Down { since: Instant },
}

pub struct Link {
    address: RedisAddress,
    interests: Interests,
    surveyor: Surveyor,
    state: watch::Sender<State>,
    hints: broadcast::Sender<Hint>,
    /// A slot is not where the routes say.
    redirected: Notify,
}

impl Link {
    /// Waits for up to `patience` while a failover may be under way.
    pub async fn connect(address: RedisAddress, interests: Interests, patience: Duration) -> Result<Self> {
        let slots = interests.channels.iter().map(|channel| slot_of(channel)).collect();
        let link = Self {
            surveyor: Surveyor::new(&address.config, slots),
            address,
            interests,
            state: watch::Sender::new(State::Down { since: Instant::now() }),
            hints: broadcast::Sender::new(HINT_BACKLOG),
            redirected: Notify::new(),
        };
        let deadline = Instant::now() + patience;
        loop {
            let refuse = |flaw: &str| Err(Misconfigured(flaw.into()).into());
            let Err(fault) = link.find_routes(&Routes::default(), refuse).await else { return Ok(link) };
            if fault.is::<Misconfigured>() || !link.surveyor.has_witnesses() || Instant::now() >= deadline {
                return Err(fault.context("cannot use Redis"));
            }
            sleep(RECHECK_DELAY).await;
        }
    }

    /// Checks every primary, and keeps the connections of `old` that are still needed.
    async fn find_routes(&self, old: &Routes, on_flaw: impl Fn(&str) -> Result<()>) -> Result<Arc<Routes>> {
        let layout = self.surveyor.survey().await?;
        let mut shares = BTreeMap::<&Server, Vec<&str>>::new();
        for channel in &self.interests.channels {
            shares.entry(layout.primary_of(slot_of(channel))?).or_default().push(channel);
        }
        let mut checks = Vec::new();
        for (&server, channels) in &shares {
            checks.push(self.reach(server, old.primaries.get(server), channels, &on_flaw));
        }
        let primaries = tokio::select! {
            primaries = try_join_all(checks) => primaries?,
            () = self.surveyor.await_change(&layout) => bail!("a primary that did not answer was replaced"),
        };
        let mut routes = Routes::default();
        for (primary, (server, channels)) in primaries.into_iter().zip(shares) {
            routes.by_slot.extend(channels.iter().map(|channel| (slot_of(channel), primary.clone())));
            routes.primaries.insert(server.clone(), primary);
        }
        let routes = Arc::new(routes);
        self.enter(State::Up(routes.clone()));
        Ok(routes)
    }

    /// A command that hangs on a former primary would hold up its partition's commits until it timed out.
    fn enter(&self, state: State) {
        let State::Up(old) = self.state.send_replace(state.clone()) else { return };
        for (server, primary) in &old.primaries {
            if !matches!(&state, State::Up(new) if new.primaries.contains_key(server)) {
                let primary = Arc::downgrade(primary);
                tokio::spawn(async move {
                    sleep(PARTING_TIMEOUT).await;
                    primary.upgrade().inspect(|primary| primary.commands.give_up());
                });
            }
        }
    }

    async fn reach(
        &self,
        server: &Server,
        known: Option<&Arc<Primary>>,
        channels: &[&str],
        on_flaw: impl Fn(&str) -> Result<()>,
    ) -> Result<Arc<Primary>> {
        let reaching = async {
            let primary = match known {
                Some(primary) => primary.clone(),
                None => {
                    let opening =
                        Primary::open(&self.address.config, server, &self.interests, self.hints.clone());
                    let primary = opening.await?;
                    primary.fitness.flaw.as_deref().map_or(Ok(()), on_flaw)?;
                    Arc::new(primary)
                }
            };
            // Only a cluster drops the subscriptions of a connection that stays open.
            let may_lack_some = known.is_none() || self.address.config.server.is_clustered();
            primary.check(if may_lack_some { channels } else { &channels[..1] }).await.map(|()| primary)
        };
        reaching.await.with_context(|| name_of(server))
    }

    /// Then it serves one node.
    pub fn is_private(&self) -> bool {
        self.address.private_id.is_some()
    }

    pub fn is_up(&self) -> bool {
        matches!(*self.state.borrow(), State::Up(_))
    }

    async fn routes(&self) -> Result<Arc<Routes>> {
        loop {
            let since = match &*self.state.borrow() {
                State::Up(routes) => return Ok(routes.clone()),
                State::Down { since } => *since,
            };
            let mut state = self.state.subscribe();
            if timeout_at(since + GRACE, state.wait_for(|state| matches!(state, State::Up(_)))).await.is_err()
            {
                bail!(Outage("Redis"));
            }
        }
    }

    /// Passes on what is published, and keeps the routes true.
    pub async fn supervise(&self, hear: impl Fn(&str, &str)) {
        tokio::join!(relay(self.hints.subscribe(), |hint| hear(&hint.name, &hint.text)), self.keep_up());
    }

    async fn keep_up(&self) {
        let mut logged_cause = String::new();
        loop {
            sleep(RECHECK_DELAY).await;
            let state = self.state.borrow().clone();
            let outcome = match &state {
                State::Up(routes) => self.watch_over(routes).await,
                State::Down { .. } => self.find_routes(&Routes::default(), warn_of).await,
            };
            match (state, outcome) {
                (State::Up(old), Ok(new)) if old.primaries.keys().eq(new.primaries.keys()) => {}
                (State::Up(_), Ok(new)) => tracing::info!(primaries = new.names(), "Redis has moved"),
                (State::Down { .. }, Ok(new)) => {
                    tracing::info!(primaries = new.names(), "the link to Redis is back")
                }
                (State::Up(_), Err(cause)) => {
                    self.enter(State::Down { since: Instant::now() });
                    logged_cause = format!("{cause:#}");
                    tracing::warn!(cause = logged_cause, "lost the link to Redis");
                }
                (State::Down { .. }, Err(cause)) if format!("{cause:#}") == logged_cause => {}
                (State::Down { .. }, Err(cause)) => {
                    logged_cause = format!("{cause:#}");
                    tracing::warn!(cause = logged_cause, "cannot reach Redis");
                }
            }
        }
    }

    /// Waits for the next check and makes it, unless a connection closes first.
    async fn watch_over(&self, routes: &Routes) -> Result<Arc<Routes>> {
        let checking = async {
            tokio::select! {
                () = self.redirected.notified() => {}
                () = beat::next(CHECK_INTERVAL) => {}
            }
            self.find_routes(routes, warn_of).await
        };
        let closings: Vec<_> = routes.primaries.values().map(|primary| Box::pin(primary.closed())).collect();
        tokio::select! {
            outcome = checking => outcome,
            (cause, index, _) = select_all(closings) => {
                Err(anyhow!("{}: {cause}", routes.primaries.keys().nth(index).map(name_of).unwrap_or_default()))
            }
        }
    }

    /// Sends again only after a redirection, which Redis gives before it runs anything. `ASK` is not
    /// followed: a script's keys are split between two primaries until its slot has moved.
    async fn send<T, Sending>(&self, key: &str, send: impl Fn(Arc<Primary>) -> Sending) -> Result<T>
    where
        Sending: Future<Output = FredResult<T>>,
    {
        let (slot, deadline) = (slot_of(key), Instant::now() + GRACE);
        loop {
            let primary = self.routes().await?.by_slot.get(&slot).cloned();
            match send(primary.with_context(|| format!("{key} is in no partition"))?).await {
                Err(error) if is_redirection(&error) && Instant::now() < deadline => {
                    self.redirected.notify_one();
                    sleep(REDIRECTION_DELAY).await;
                }
                reply => return Ok(reply?),
            }
        }
    }

    /// After an error, the script may or may not have run.
    pub async fn eval<Reply: DeserializeOwned>(
        &self,
        script: &'static Script,
        keys: Vec<String>,
        arguments: Vec<Value>,
    ) -> Result<Reply> {
        let (keys, arguments) = (&keys, &arguments);
        let eval = |primary: Arc<Primary>| async move {
            let (connection, client) = (&primary.commands, &primary.commands.client);
            match connection.run(client.evalsha(script.sha(), keys.clone(), arguments.clone())).await {
                Err(error) if error.details().starts_with("NOSCRIPT") => {
                    connection.run(client.eval(script.source, keys.clone(), arguments.clone())).await
                }
                reply => reply,
            }
        };
        let reply: Bytes = self.send(&keys[0], eval).await?;
        rmp_serde::from_slice(&reply).context("cannot read a script's reply")
    }

    /// Returns how many nodes got it, this one included. Hints may be lost: a poll stands behind each of them.
    pub async fn publish(&self, channel: String, hint: String) -> Option<usize> {
        let (channel, hint) = (channel.as_str(), hint.as_str());
        let publish = |primary: Arc<Primary>| async move {
            primary.commands.run(primary.commands.client.spublish(channel, hint)).await
        };
        self.send(channel, publish).await.ok()
    }

    /// Such as `Redis 7.0.15 at 10.0.0.1:6379, through Sentinel`.
    pub async fn describe(&self) -> Result<String> {
        let routes = self.routes().await?;
        let product = &routes.first().fitness.product;
        Ok(match self.address.config.server {
            _ if self.is_private() => format!("a private {product}"),
            ServerConfig::Sentinel { .. } => format!("{product} at {}, through Sentinel", routes.names()),
            ServerConfig::Clustered { .. } => format!("{product} as a cluster, at {}", routes.names()),
            _ => format!("{product} at {}", routes.names()),
        })
    }

    /// Equal on two nodes only if they see the same keys. It may differ although they do.
    pub async fn identity(&self) -> Result<String> {
        let routes = self.routes().await?;
        let server = self.address.private_id.as_ref().unwrap_or(&routes.first().fitness.run_id);
        Ok(format!("{server}/{}/{}", self.address.database(), self.address.prefix))
    }
}

impl Routes {
    fn first(&self) -> &Primary {
        self.primaries.values().next().expect("every channel has a primary")
    }

    fn names(&self) -> String {
        self.primaries.keys().map(name_of).collect::<Vec<_>>().join(", ")
    }
}

/// The client gives a Unix socket the port 0.
fn name_of(server: &Server) -> String {
    if server.port == 0 { server.host.to_string() } else { server.to_string() }
}

fn slot_of(key: &str) -> u16 {
    redis_keyslot(key.as_bytes())
}

fn is_redirection(error: &Error) -> bool {
    matches!(error.details().split(' ').next(), Some("MOVED" | "ASK" | "TRYAGAIN"))
}

fn warn_of(flaw: &str) -> Result<()> {
    tracing::warn!(flaw, "a node would refuse to start on this Redis");
    Ok(())
}

async fn relay<T: Clone>(mut messages: broadcast::Receiver<T>, hear: impl Fn(T)) {
    loop {
        match messages.recv().await {
            Ok(message) => hear(message),
            Err(broadcast::error::RecvError::Lagged(_)) => {}
            Err(broadcast::error::RecvError::Closed) => return,
        }
    }
}
