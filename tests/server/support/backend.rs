//! A merchant's backend: an admin's socket to one node, which acts for shoppers with `as`.

use std::net::SocketAddr;

use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::client::Client;
use super::node::Node;
use super::reply::{Reply, merged};
use super::token;
use super::wait::poll;

pub struct Backend {
    pub address: SocketAddr,
    admin: Mutex<Client>,
    patient: bool,
}

impl Backend {
    pub async fn of(node: &Node) -> Self {
        Self { address: node.address, admin: node.admin().await.into(), patient: false }
    }

    pub async fn through(&self, node: &Node) -> Self {
        Self { patient: self.patient, ..Self::of(node).await }
    }

    /// Reconnects, and repeats a request whose outcome is unknown. Only tests with a fault want this:
    /// anywhere else `unavailable` is a bug.
    pub fn patient(self) -> Self {
        Self { patient: true, ..self }
    }

    pub async fn call_as(&self, user: &str, op: &str, fields: Value) -> Reply {
        self.call(op, merged(fields, json!({"as": {"user": user, "name": user}}))).await
    }

    pub async fn call(&self, op: &str, fields: Value) -> Reply {
        if !self.patient {
            let admin = self.admin.lock().await.clone();
            return admin.call(op, fields).await;
        }
        let mut attempts = 0;
        let reply = poll(async || {
            attempts += 1;
            let reply = self.reconnected().await?.try_call(op, fields.clone()).await?;
            (reply.code() != Some("unavailable")).then_some(reply)
        })
        .await;
        Reply {
            repeated: attempts > 1,
            ..reply.unwrap_or_else(|| panic!("{op} {fields} stayed unavailable"))
        }
    }

    async fn reconnected(&self) -> Option<Client> {
        let mut admin = self.admin.lock().await;
        if admin.is_closed() {
            *admin = Client::try_login(self.address, &token::admin()).await?;
        }
        Some(admin.clone())
    }
}
