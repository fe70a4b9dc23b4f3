//! The demo's store and its campaigns. `web/pages/src/demo` knows these ids too.

use anyhow::Result;
use serde_json::json;

use super::{Client, crowd};

pub const BRAND: &str = "山茶小铺 Camellia";
pub const STORE: &str = "demo";
pub const GROUP_BUY: &str = "peaches";

pub struct Queue {
    pub campaign: &'static str,
    title: &'static str,
    store: &'static str,
    per_minute: u32,
    /// Simulated shoppers join until this many are waiting.
    pub crowd: u64,
}

/// Slow enough for a visitor to fetch a friend.
pub const ON_SCREEN: Queue =
    Queue { campaign: "free-tea", title: "排队免单 Free tea", store: STORE, per_minute: 15, crowd: 14 };
pub const IN_TERMINAL: Queue =
    Queue { campaign: "demo", title: "排队免单", store: "terminal", per_minute: 60, crowd: 12 };

pub async fn open(backend: &mut Client) -> Result<()> {
    backend.call("store.put", json!({"store": STORE, "name": "湖滨店 Lakeside"})).await?;
    for queue in [ON_SCREEN, IN_TERMINAL] {
        let release = json!({"mode": "auto", "per_minute": queue.per_minute});
        let spec = json!({
            "campaign": queue.campaign, "title": queue.title, "stores": [queue.store],
            "reward": {"kind": "free_order", "up_to_fen": 3000}, "helper_points": 10,
            "queue": {"quota": 100_000, "release": release, "boost": {"places": 3, "max_per_helper": 100}},
        });
        backend.call("campaign.create", spec).await?;
        while crowd::top_up(backend, &queue).await? {}
    }
    // Some history, so that a new board is not bare.
    let release = json!({"campaign": ON_SCREEN.campaign, "count": 6, "key": "opening"});
    backend.call("queue.release", release).await?;
    while crowd::top_up(backend, &ON_SCREEN).await? {}

    let group = json!({
        "size": 4, "stock": 100_000, "price_fen": 990, "list_price_fen": 1990,
        "expires_in_s": 900, "max_per_user": 100,
    });
    let spec =
        json!({"campaign": GROUP_BUY, "title": "水蜜桃拼团 Peaches", "stores": [STORE], "group": group});
    backend.call("campaign.create", spec).await.map(drop)
}
