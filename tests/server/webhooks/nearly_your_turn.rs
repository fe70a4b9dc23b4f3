use serde_json::json;

use crate::support::{Backend, Queue, Site, on_every_database};

on_every_database!(a_ticket_is_announced_once_when_it_nears_the_front);

async fn a_ticket_is_announced_once_when_it_nears_the_front(site: Site) {
    let node = site.node().await;
    let backend = Backend::of(&node).await;
    Queue::create_named(&node, "quiet", json!({"notify_rank": 0})).await.join("zed").await.ok();
    let queue = Queue::create(&node, json!({"notify_rank": 2, "boost": {"places": 9}})).await.patient();
    let invites = queue.line_up(&["amy", "bob", "cat", "dan", "eve", "fay"]).await;
    queue.boost("helper", &invites[4]).await.has(json!({"to_rank": 1}));
    site.redis.flush().await;
    // Bob was pushed back and now returns to the front, which is no news.
    queue.release(1, "k").await.ok();
    queue.leave("amy").await.ok();
    queue.op_with("queue.move", json!({"number": 6, "to_rank": 2})).await.ok();

    let told = [("amy", 1, 1), ("bob", 2, 2), ("eve", 5, 1), ("cat", 3, 2), ("fay", 6, 2)].map(
        |(user, number, rank)| json!({"user": user, "campaign": "spring", "number": number, "rank": rank}),
    );
    backend.has_events("nearly_your_turn", json!(told)).await;
}
