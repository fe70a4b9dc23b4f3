//! One shopper's way through the queue, told once, so that the addresses stay on the screen.

use anyhow::Result;
use serde_json::json;

use super::{Client, crowd::someone, shop::IN_TERMINAL};
use crate::cli::output::say;

/// Joins as one shopper, has friends boost them, and prints what their phone is sent.
pub async fn tell(url: &str, token: &str) -> Result<()> {
    let (mut phone, mut friends) = (Client::connect(url, token).await?, Client::connect(url, token).await?);
    let shopper = someone();
    let name = shopper["name"].as_str().unwrap_or_default();
    let ticket = phone.call("queue.join", json!({"campaign": IN_TERMINAL.campaign, "as": shopper})).await?;
    say!("{name} joins with ticket {}", ticket["number"])?;

    let topic = format!("ticket:{}", IN_TERMINAL.campaign);
    let mut frame = phone.call("sub", json!({"topic": topic, "as": shopper})).await?;
    loop {
        let (state, event) = (&frame["state"], &frame["event"]);
        if let Some(friend) = event["by"].as_str() {
            say!("  {friend} boosts {name} from rank {} to {}", event["from_rank"], event["to_rank"])?;
        } else if let Some(rank) = state["rank"].as_u64() {
            say!(
                "  rank {rank:>2}, about {:>2} s  {}●",
                state["eta_s"].to_string(),
                "○".repeat(rank.min(40) as usize - 1)
            )?;
            if rank == IN_TERMINAL.crowd - 3 && state["boosts"] == 0 {
                friends.call("queue.boost", json!({"invite": ticket["invite"], "as": someone()})).await?;
            }
        } else {
            say!("{name}: {}\n", state["status"].as_str().unwrap_or_default())?;
            return Ok(());
        }
        frame = phone.next_frame().await?;
    }
}
