//! Connected shoppers all join at once; then each boosts a neighbour.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::check::JoinOrder;
use crate::client::{Campaign, Crowd, Target, rank_in};
use crate::figures::{Figures, Metric};
use crate::progress::Progress;
use crate::usage::Meter;

pub const JOIN_RATE: Metric = Metric::new("joins", "/s");

pub fn run(target: &Target, shoppers: usize) -> Result<Figures> {
    let campaign = Campaign::create(target)?;
    let tokens = target.shopper_tokens(0..shoppers);
    let mut crowd = Crowd::connect(target, &tokens, &Progress::new("connecting", shoppers))?;

    let mut order = JoinOrder::new(shoppers);
    let mut invites = vec![Value::Null; shoppers];
    let keep_ticket = |shopper: usize, ticket: Value| {
        invites[shopper] = ticket.get("invite").context("a join gave no invite")?.clone();
        order.record(shopper, rank_in(&ticket)?)
    };
    let meter = Meter::start(&target.processes)?;
    crowd.ask(shoppers, &Progress::new("joining", shoppers), |_| campaign.join_request(), keep_ticket)?;
    let joins = meter.stop()?;
    order.shoppers()?;

    let boost = |shopper: usize| json!({"op": "queue.boost", "invite": invites[(shopper + 1) % shoppers]});
    let meter = Meter::start(&target.processes)?;
    crowd.ask(shoppers, &Progress::new("boosting", shoppers), boost, |_, ok| check_boost(&ok, shoppers))?;
    let boosts = meter.stop()?;

    Ok(Figures::default()
        .with(JOIN_RATE, joins.per_s(shoppers))
        .with(Metric::new("CPU a join", "µs"), joins.server_cpu_us_each(shoppers))
        .with(Metric::new("generator CPU, joins", "%"), joins.generator_cpu_percent())
        .with(Metric::new("boosts", "/s"), boosts.per_s(shoppers))
        .with(Metric::new("CPU a boost", "µs"), boosts.server_cpu_us_each(shoppers))
        .with(Metric::new("generator CPU, boosts", "%"), boosts.generator_cpu_percent()))
}

/// The peer answers with the new `rank` alone.
fn check_boost(result: &Value, tickets: usize) -> Result<()> {
    let rank = |name| result[name].as_u64().or(result["rank"].as_u64()).unwrap_or(0) as usize;
    let (from_rank, to_rank) = (rank("from_rank"), rank("to_rank"));
    ensure!((1..=from_rank).contains(&to_rank) && from_rank <= tickets, "wrong rank: a boost gave {result}");
    Ok(())
}
