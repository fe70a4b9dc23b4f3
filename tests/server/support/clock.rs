//! Wall-clock time, for tests whose subject is a deadline. They assert that nothing is early, never how late.

use std::time::Duration;

pub const HOUR_MS: i64 = 3_600_000;

pub fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

pub async fn pass(duration_ms: i64) {
    tokio::time::sleep(Duration::from_millis(duration_ms.try_into().unwrap_or(0))).await;
}

#[track_caller]
pub fn assert_reached(at_ms: i64) {
    let early_ms = at_ms - now_ms();
    assert!(early_ms <= 0, "{early_ms} ms early");
}
