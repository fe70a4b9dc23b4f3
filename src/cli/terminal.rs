//! `token`, `call` and `watch`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use serde_json::json;

use super::{client::Client, output::say};
use crate::{
    clock,
    edge::{Identity, Role},
    protocol::{Avatar, Nickname, StoreId, Text, UserId},
    settings::{DEFAULT_DATA_DIR, secrets},
};

#[derive(Args)]
struct Claims {
    /// The role: shopper unless given
    #[arg(long)]
    role: Option<Role>,
    /// A shopper's nickname
    #[arg(long)]
    name: Option<Nickname>,
    /// The address of a shopper's picture
    #[arg(long, value_name = "URL")]
    avatar: Option<Avatar>,
    /// The chat group that a shopper came from
    #[arg(long)]
    chat: Option<Text<0, 256>>,
    /// Lets a shopper send red packets
    #[arg(long)]
    leader: bool,
    /// A shopper's device, for the risk rules
    #[arg(long)]
    device: Option<Text<0, 256>>,
    /// A shopper's phone number, for the risk rules
    #[arg(long)]
    phone: Option<Text<0, 32>>,
    /// A store that staff or a board may reach; repeat it for more
    #[arg(long)]
    store: Vec<StoreId>,
    /// Seconds until the token expires
    #[arg(long, value_name = "S", default_value_t = 86_400)]
    ttl_s: u32,
    /// Where the server keeps its secret, unless RALLYCAST_SECRET is set
    #[arg(long, value_name = "FOLDER", env = "RALLYCAST_DATA_DIR", default_value = DEFAULT_DATA_DIR)]
    data_dir: PathBuf,
}

#[derive(Args)]
pub struct Mint {
    /// The user's id
    user: UserId,
    #[command(flatten)]
    claims: Claims,
}

#[derive(Args)]
struct Connection {
    /// The server's WebSocket address
    #[arg(long, env = "RALLYCAST_URL", default_value = "ws://127.0.0.1:8080/v1/ws")]
    url: String,
    /// A token to use, in place of signing one
    #[arg(long, env = "RALLYCAST_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// The user to act as; an admin unless given
    #[arg(long)]
    user: Option<UserId>,
    #[command(flatten)]
    claims: Claims,
}

#[derive(Args)]
pub struct Call {
    /// The operation, such as queue.join
    op: String,
    /// Its fields
    #[arg(default_value = "{}")]
    json: String,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Args)]
pub struct Watch {
    /// The topic, such as board:spring
    topic: String,
    /// For `me`: replay the events after this seq
    #[arg(long, value_name = "SEQ")]
    after: Option<u64>,
    #[command(flatten)]
    connection: Connection,
}

impl Claims {
    fn sign(self, user: UserId, default_role: Role) -> Result<String> {
        let expires_at_s = clock::now_ms() / 1000 + i64::from(self.ttl_s);
        let identity = Identity::new(user, self.role.unwrap_or(default_role), expires_at_s.into());
        secrets::find(&self.data_dir)?.sign(&Identity {
            name: self.name,
            avatar: self.avatar,
            chat: self.chat,
            leader: self.leader,
            device: self.device,
            phone: self.phone,
            stores: self.store,
            ..identity
        })
    }
}

impl Connection {
    async fn open(self) -> Result<Client> {
        let token = match (self.user, self.token) {
            (Some(user), _) => self.claims.sign(user, Role::Shopper)?,
            (None, Some(token)) => token,
            (None, None) => self.claims.sign("terminal".parse().map_err(anyhow::Error::msg)?, Role::Admin)?,
        };
        Client::connect(&self.url, &token).await
    }
}

impl Mint {
    pub fn run(self) -> Result<()> {
        say!("{}", self.claims.sign(self.user, Role::Shopper)?).map(drop)
    }
}

impl Call {
    pub async fn run(self) -> Result<()> {
        let fields = serde_json::from_str(&self.json).context("the fields are not valid JSON")?;
        let result = self.connection.open().await?.call(&self.op, fields).await?;
        say!("{result}").map(drop)
    }
}

impl Watch {
    pub async fn run(self) -> Result<()> {
        let mut client = self.connection.open().await?;
        let mut frame = client.call("sub", json!({"topic": self.topic, "after": self.after})).await?;
        frame["topic"] = self.topic.into();
        while say!("{frame}")? {
            frame = client.next_frame().await?;
        }
        Ok(())
    }
}
