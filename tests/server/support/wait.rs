//! Waiting for conditions, with one deadline for the whole suite.

use std::time::{Duration, Instant};

/// Only a failing test waits this long, so it can be generous to a busy machine.
const PATIENCE: Duration = Duration::from_secs(30);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Repeats `attempt` until it gives a value, or gives `None` at the deadline.
pub async fn poll<T>(mut attempt: impl AsyncFnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        if let Some(value) = attempt().await {
            return Some(value);
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
    None
}

pub async fn until(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let held = poll(async || holds().await.then_some(())).await;
    assert!(held.is_some(), "gave up waiting until {what}");
}

pub async fn within<T>(what: &str, future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future).await.unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}
