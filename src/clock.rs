//! This node's wall clock. Campaign rules never use it: their time comes from Redis.

pub fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

pub const DAY_MS: i64 = 86_400_000;
