//! Simulated shoppers. They race with guests, so a refusal is no fault.

use std::time::Duration;

use anyhow::Result;
use rand::seq::IndexedRandom;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{
    Client, Guests,
    shop::{GROUP_BUY, IN_TERMINAL, ON_SCREEN, Queue},
};

const NAMES: [&str; 8] = ["小美", "阿强", "Lina", "王芳", "老张", "Omar", "婷婷", "陈晨"];
const STEP: Duration = Duration::from_millis(500);
const STEPS_PER_GRAB: u32 = 3;
const STEPS_PER_BOOST: u32 = 13;
const STEPS_PER_SEAT: u32 = 14;
const OPEN_GROUPS: usize = 3;

pub fn any_name() -> &'static str {
    NAMES.choose(&mut rand::rng()).expect("there are names")
}

pub fn someone() -> Value {
    json!({"user": format!("simulated-{:x}", rand::random::<u64>()), "name": any_name()})
}

pub async fn run(url: &str, token: &str, guests: &Guests) -> Result<()> {
    let backend = &mut Client::connect(url, token).await?;
    while take_a_seat(backend).await? {}
    for step in 0_u32.. {
        top_up(backend, &IN_TERMINAL).await?;
        if step % STEPS_PER_BOOST == 0 {
            join_with_a_friend(backend).await;
        }
        top_up(backend, &ON_SCREEN).await?;
        if step % STEPS_PER_SEAT == 0 {
            take_a_seat(backend).await?;
        }
        if step % STEPS_PER_GRAB == 0 {
            grab_from(backend, guests).await?;
        }
        sleep(STEP).await;
    }
    Ok(())
}

async fn board(backend: &mut Client, campaign: &str) -> Result<Value> {
    Ok(backend.call("get", json!({"topic": format!("board:{campaign}")})).await?["state"].take())
}

/// False if nobody joined.
pub async fn top_up(backend: &mut Client, queue: &Queue) -> Result<bool> {
    let is_short = board(backend, queue.campaign).await?["waiting"].as_u64() < Some(queue.crowd);
    let join = json!({"campaign": queue.campaign, "as": someone()});
    Ok(is_short && backend.call("queue.join", join).await.is_ok())
}

async fn join_with_a_friend(backend: &mut Client) -> Option<Value> {
    let join = json!({"campaign": ON_SCREEN.campaign, "as": someone()});
    let ticket = backend.call("queue.join", join).await.ok()?;
    backend.call("queue.boost", json!({"invite": ticket["invite"], "as": someone()})).await.ok()
}

/// Opens a group while there are few, and otherwise joins one. True if it opened one.
async fn take_a_seat(backend: &mut Client) -> Result<bool> {
    let board = board(backend, GROUP_BUY).await?;
    let groups = board["groups"].as_array().filter(|groups| groups.len() >= OPEN_GROUPS);
    let (op, mut fields) = match groups.and_then(|groups| groups.choose(&mut rand::rng())) {
        Some(group) => ("group.join", json!({"group": group["group"]})),
        None => ("group.open", json!({"campaign": GROUP_BUY, "key": "only"})),
    };
    fields["as"] = someone();
    let Ok(seat) = backend.call(op, fields).await else { return Ok(false) };
    backend.call("sandbox.pay", json!({"payment": seat["payment"]["id"]})).await?;
    Ok(groups.is_none())
}

/// Leaves two shares of each packet: one for each phone.
async fn grab_from(backend: &mut Client, guests: &Guests) -> Result<()> {
    for guest in guests.latest() {
        let sent = backend.call("packet.sent", json!({"status": "running", "as": guest})).await?;
        for packet in sent["items"].as_array().into_iter().flatten() {
            if packet["grabbed"].as_u64().map(|grabbed| grabbed + 2) < packet["count"].as_u64() {
                backend.call("packet.grab", json!({"packet": packet["packet"], "as": someone()})).await.ok();
            }
        }
    }
    Ok(())
}
