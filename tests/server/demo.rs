//! `rallycast demo`, as a newcomer meets it.

use std::path::Path;

use serde_json::json;

use crate::support::Node;
use crate::support::node::rallycast;

async fn demo(data_dir: &Path) -> Node {
    let mut command = rallycast(&["demo", "--listen", "127.0.0.1:0", "--data-dir"]);
    command.arg(data_dir);
    Node::start(command).await
}

#[tokio::test]
async fn an_outside_client_joins_the_demo_and_wins() {
    let folder = tempfile::tempdir().unwrap();
    let mut node = demo(folder.path()).await;
    node.process.prints("Ctrl-C stops the demo").await;
    let amy = node.shopper("outsider").await;
    let (ticket, me) = (amy.watch("ticket:demo").await, amy.watch("me").await);
    let joined = amy.call("queue.join", json!({"campaign": "demo"})).await;

    ticket.shows(json!({"status": "won", "number": joined.number()})).await;
    me.hears(json!([{"type": "won", "campaign": "demo"}, {"type": "reward"}])).await;
}

#[tokio::test]
async fn the_demo_shows_a_rank_fall_to_a_win() {
    let folder = tempfile::tempdir().unwrap();
    let mut node = demo(folder.path()).await;
    node.process.prints(": won").await;

    let stdout = node.process.end_with("INT").await.success();
    assert!(stdout.contains(&format!("http://{}/?store=demo", node.address)) && stdout.contains('█'));
    let story = stdout.split_once(": won").unwrap().0;
    let rank = |line: &str| line.trim().strip_prefix("rank ")?.split(',').next()?.trim().parse::<u32>().ok();
    let ranks: Vec<_> = story.lines().filter_map(rank).collect();
    assert!(ranks.len() > 1 && ranks.is_sorted_by(|earlier, later| earlier > later), "{story}");
}
