//! `demo`: the real server, and simulated shoppers who reach it as any client would.

use std::time::Duration;

use anyhow::Result;
use rand::seq::IndexedRandom;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{client::Client, serve};
use crate::{
    edge::{Identity, Role},
    settings::{Settings, secrets},
};

pub const DATA_DIR: &str = "./rallycast-demo";

const NAMES: [&str; 8] = ["小美", "阿强", "Lina", "王芳", "老张", "Omar", "婷婷", "陈晨"];
/// The crowd joins until this many are waiting.
const CROWD: u64 = 12;
const STEP: Duration = Duration::from_millis(500);

pub async fn run(settings: Settings) -> Result<()> {
    let data_dir = settings.data_dir.clone();
    let (server, stop) = serve::start(settings).await?;
    let url = format!("ws://{}/v1/ws", server.address()?);
    let admin = Identity::new("demo".parse().map_err(anyhow::Error::msg)?, Role::Admin, u32::MAX.into());
    let token = secrets::find(&data_dir)?.sign(&admin)?;

    let program = std::env::args().next().unwrap_or_default();
    let flags = format!("--user you --url {url} --data-dir '{}'", data_dir.display());
    println!("\nTo queue up yourself, in another terminal:");
    println!(r#"  {program} call queue.join '{{"campaign":"demo"}}' {flags}"#);
    println!("  {program} watch ticket:demo {flags}\nCtrl-C stops the demo.\n");

    let mut outcome = Ok(());
    let until_stopped = async {
        tokio::select! {
            () = stop => {}
            failed = simulate(&url, &token) => outcome = failed,
        }
    };
    server.serve(until_stopped).await;
    outcome
}

async fn simulate(url: &str, token: &str) -> Result<()> {
    let mut backend = Client::connect(url, token).await?;
    let queue =
        json!({"quota": 100_000_000, "release": {"mode": "auto", "per_minute": 60}, "boost": {"places": 3}});
    let reward = json!({"kind": "free_order", "up_to_fen": 3000});
    backend
        .call(
            "campaign.create",
            json!({"campaign": "demo", "title": "排队免单", "reward": reward, "queue": queue}),
        )
        .await?;
    while top_up(&mut backend).await? {}
    let crowd = async {
        loop {
            sleep(STEP).await;
            top_up(&mut backend).await?;
        }
    };
    let story = async {
        loop {
            follow_one_shopper(url, token).await?;
        }
    };
    tokio::select! {
        failed = crowd => failed,
        failed = story => failed,
    }
}

fn someone() -> Value {
    json!({"user": format!("simulated-{:x}", rand::random::<u64>()), "name": NAMES.choose(&mut rand::rng())})
}

/// False if the queue is long enough.
async fn top_up(backend: &mut Client) -> Result<bool> {
    let board = backend.call("get", json!({"topic": "board:demo"})).await?;
    let is_short = board["state"]["waiting"].as_u64() < Some(CROWD);
    if is_short {
        backend.call("queue.join", json!({"campaign": "demo", "as": someone()})).await?;
    }
    Ok(is_short)
}

/// Joins as one shopper, has friends boost them, and prints what their phone is sent.
async fn follow_one_shopper(url: &str, token: &str) -> Result<()> {
    let (mut phone, mut friends) = (Client::connect(url, token).await?, Client::connect(url, token).await?);
    let shopper = someone();
    let name = shopper["name"].as_str().unwrap_or_default();
    let ticket = phone.call("queue.join", json!({"campaign": "demo", "as": shopper})).await?;
    println!("{name} joins with ticket {}", ticket["number"]);

    let mut frame = phone.call("sub", json!({"topic": "ticket:demo", "as": shopper})).await?;
    loop {
        let (state, event) = (&frame["state"], &frame["event"]);
        if let Some(friend) = event["by"].as_str() {
            println!("  {friend} boosts {name} from rank {} to {}", event["from_rank"], event["to_rank"]);
        } else if let Some(rank) = state["rank"].as_u64() {
            println!(
                "  rank {rank:>2}, about {:>2} s  {}●",
                state["eta_s"].to_string(),
                "○".repeat(rank.min(40) as usize - 1)
            );
            if rank == CROWD - 3 && state["boosts"] == 0 {
                friends.call("queue.boost", json!({"invite": ticket["invite"], "as": someone()})).await?;
            }
        } else {
            println!("{name}: {}\n", state["status"].as_str().unwrap_or_default());
            return Ok(());
        }
        frame = phone.next_frame().await?;
    }
}
