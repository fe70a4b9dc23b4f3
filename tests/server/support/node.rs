//! The real `rallycast` binary, serving.

use std::net::SocketAddr;
use std::process::Command;

use super::client::Client;
use super::process::Process;
use super::watch::Watch;
use super::{http, token, until};

pub struct Node {
    pub address: SocketAddr,
    pub process: Process,
    command: Command,
}

/// The binary with the tests' secret, and with none of the developer's own settings.
pub fn rallycast(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rallycast"));
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("RALLYCAST_"))
    {
        command.env_remove(name);
    }
    command.env("RALLYCAST_SECRET", token::SECRET).args(args);
    command
}

impl Node {
    pub async fn start(mut command: Command) -> Self {
        let (address, process) = launch(&mut command).await;
        Self { address, process, command }
    }

    pub async fn kill(&mut self) {
        self.process.end_with("KILL").await;
    }

    /// Starts a node that has ended again, with the same settings.
    pub async fn restart(&mut self) {
        (self.address, self.process) = launch(&mut self.command).await;
    }

    pub async fn connect(&self) -> Client {
        Client::connect(self.address).await
    }

    pub async fn login(&self, token: &str) -> Client {
        Client::login(self.address, token).await
    }

    pub async fn shopper(&self, user: &str) -> Client {
        self.login(&token::shopper(user)).await
    }

    pub async fn admin(&self) -> Client {
        self.login(&token::admin()).await
    }

    /// A shopper's socket that watches one topic.
    pub async fn watch(&self, user: &str, topic: &str) -> Watch {
        self.shopper(user).await.watch(topic).await
    }
}

async fn launch(command: &mut Command) -> (SocketAddr, Process) {
    let mut process = Process::spawn(command);
    let address = process.prints("listening on ").await.parse().unwrap();
    until("the node is ready", async || http::get(address, "/readyz").await.status == 200).await;
    (address, process)
}
