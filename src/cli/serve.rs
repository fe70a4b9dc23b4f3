use anyhow::Result;
use tokio::signal::unix::{SignalKind, signal};

use super::output::say;
use crate::{edge::Table, server::Server, settings::Settings};

pub async fn run(settings: Settings) -> Result<()> {
    let (server, stop) = start(settings, |_| {}).await?;
    server.serve(stop).await;
    Ok(())
}

/// Also returns what waits for SIGTERM or Ctrl-C, and then yields what waits for a second.
pub async fn start(
    settings: Settings,
    register: impl FnOnce(&mut Table),
) -> Result<(Server, impl Future<Output: Future>)> {
    settings.start_logging()?;
    let max_files = rlimit::increase_nofile_limit(u64::MAX)?;
    let server = Server::start(settings, register).await?;
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    tracing::info!(version = env!("CARGO_PKG_VERSION"), max_files, "started");
    say!("listening on {}", server.address()?)?;
    let mut next_signal = async move || {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    };
    #[expect(clippy::async_yields_async, reason = "the second signal is awaited while draining")]
    let stop = async move {
        next_signal().await;
        tracing::info!("stopping");
        async move { next_signal().await }
    };
    Ok((server, stop))
}
