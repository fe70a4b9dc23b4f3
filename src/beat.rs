//! Periodic work keeps to one beat. An idle node then wakes once for all of it, and waking is most of its cost.

use std::{sync::LazyLock, time::Duration};

use tokio::time::{Instant, sleep_until};

/// The latest whole number of periods that is not after `at`.
pub fn round_down(at: Instant, period: Duration) -> Instant {
    static FIRST_BEAT: LazyLock<Instant> = LazyLock::new(Instant::now);
    let past_ns = at.duration_since(*FIRST_BEAT).as_nanos() % period.as_nanos();
    at - Duration::from_nanos(past_ns as u64)
}

/// Sleeps for one period at most.
pub async fn next(period: Duration) {
    sleep_until(round_down(Instant::now() + period, period)).await;
}
