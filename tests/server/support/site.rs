//! One test's installation: a database and a Redis, on which it starts nodes.

use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use super::database::{Database, Dialect};
use super::node::{Node, rallycast};
use super::process::free_address;
use super::redis::Redis;

pub struct Site {
    pub database: Database,
    pub redis: Redis,
    folder: TempDir,
}

impl Site {
    pub async fn new(dialect: Dialect) -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { database: Database::create(dialect, folder.path()).await, redis: Redis::start().await, folder }
    }

    /// For tests in which the database plays no part.
    pub async fn on_sqlite() -> Self {
        Self::new(Dialect::Sqlite).await
    }

    pub fn data_dir(&self) -> PathBuf {
        self.folder.path().join("data")
    }

    /// `rallycast serve` on this site's database, with a private Redis unless the caller names one.
    pub fn serve(&self) -> Command {
        let mut command = rallycast(&["serve", "--listen", &free_address().to_string()]);
        command.args(["--database-url", &self.database.url]).arg("--data-dir").arg(self.data_dir());
        // So that the suite covers both ways of sending.
        command.args(["--io-uring", &self.database.url.starts_with("sqlite").to_string()]);
        command
    }

    pub async fn node(&self) -> Node {
        self.node_with(&[]).await
    }

    pub async fn two_nodes(&self) -> [Node; 2] {
        tokio::join!(self.node(), self.node()).into()
    }

    pub async fn node_with(&self, flags: &[&str]) -> Node {
        self.node_on(&self.redis.url(), flags).await
    }

    pub async fn node_on(&self, redis_url: &str, flags: &[&str]) -> Node {
        let mut command = self.serve();
        command.args(["--redis-url", redis_url]).args(flags);
        Node::start(command).await
    }

    pub async fn node_with_private_redis(&self) -> Node {
        Node::start(self.serve()).await
    }
}
