//! The queue's scripts, and the keys that they get.

use crate::engine::{Script, script};

macro_rules! queue_script {
    ($($file:expr),+) => {
        script!(
            "lib/partition", "lib/transition", "lib/entity",
            "lib/risk", "campaign/lifecycle",
            "queue/lib/tickets", "queue/lib/frame", $($file),+
        )
    };
}

pub static CONTROL: Script = queue_script!("queue/control");
pub static JOIN: Script = queue_script!("queue/lib/order_keys", "queue/join");
pub static LEAVE: Script = queue_script!("queue/leave");
pub static BOOST: Script = queue_script!("queue/lib/order_keys", "queue/boost");
pub static MOVE: Script = queue_script!("queue/lib/order_keys", "queue/move");
pub static RELEASE: Script = queue_script!("queue/lib/winning", "queue/release");
pub static DEADLINE: Script = queue_script!("queue/lib/winning", "queue/deadline");
pub static DISQUALIFY: Script = queue_script!("queue/disqualify");
pub static WITHDRAW: Script = queue_script!("queue/withdraw");
pub static UNDO_BOOSTS: Script = queue_script!("queue/lib/order_keys", "queue/undo_boosts");
pub static CLEAR: Script = queue_script!("queue/clear");
pub static SEEN: Script = queue_script!("queue/seen");
pub static REBUILD: Script = queue_script!("queue/rebuild");
pub static REBUILD_WINS: Script = script!("lib/partition", "lib/transition", "queue/rebuild_wins");

/// The `CHUNK` of `lua/queue/lib/tickets.lua`.
pub const CHUNK: usize = 125;

/// The header, then the `LAYOUT` of `lua/queue/lib/tickets.lua`.
const KEYS: [&str; 12] = [
    "header", "order", "tickets", "users", "boosts", "helpers", "keys", "orders", "ready", "ripening",
    "seen", "marks",
];

pub fn keys(number: i64, series: Option<&str>) -> Vec<String> {
    KEYS.iter().map(|key| format!("queue:{number}:{key}")).chain(series.map(wins_key)).collect()
}

pub fn wins_key(series: &str) -> String {
    format!("series:{series}:wins")
}
