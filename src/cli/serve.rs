use anyhow::Result;
use tokio::signal::unix::{SignalKind, signal};

use crate::{edge::Table, server::Server, settings::Settings};

pub async fn run(settings: Settings) -> Result<()> {
    let (server, stop) = start(settings, |_| {}).await?;
    server.serve(stop).await;
    Ok(())
}

/// Also returns what waits for SIGTERM or Ctrl-C.
pub async fn start(
    settings: Settings,
    register: impl FnOnce(&mut Table),
) -> Result<(Server, impl Future<Output = ()>)> {
    settings.start_logging()?;
    let max_files = rlimit::increase_nofile_limit(u64::MAX)?;
    let server = Server::start(settings, register).await?;
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    tracing::info!(version = env!("CARGO_PKG_VERSION"), max_files, "started");
    println!("listening on {}", server.address()?);
    let stop = async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        tracing::info!("stopping");
    };
    Ok((server, stop))
}
