//! Shoppers who hold tickets connect, sign in and subscribe, as they would after a network outage.

use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;

use crate::client::{Campaign, Target};
use crate::figures::{Figures, GENERATOR_CPU, Metric};
use crate::progress::Progress;
use crate::usage::Meter;

pub const MEMORY_A_SOCKET: Metric = Metric::new("memory a socket", "KB");

/// Lets the server free what it needed only in passing.
const REST: Duration = Duration::from_secs(1);

pub fn run(target: &Target, shoppers: usize) -> Result<Figures> {
    let rested_rss_bytes = || {
        sleep(REST);
        target.processes.server_rss_bytes()
    };
    let campaign = Campaign::create(target)?;
    let tickets = campaign.fill(shoppers)?;
    let tokens = campaign.owner_tokens(&tickets);
    let _first_watcher = campaign.warm_up()?;
    let before_bytes = rested_rss_bytes()?;

    let meter = Meter::start(&target.processes)?;
    let _watchers = campaign.watch(&tickets, &tokens, &Progress::new("subscribing", shoppers))?;
    let usage = meter.stop()?;
    let growth_bytes = rested_rss_bytes()?.zip(before_bytes).map(|(after, before)| after - before);

    Ok(Figures::default()
        .with(Metric::new("sockets", "/s"), usage.per_s(shoppers))
        .with(Metric::new("CPU a socket", "µs"), usage.server_cpu_us_each(shoppers))
        .with(MEMORY_A_SOCKET, growth_bytes.map(|bytes| bytes / 1000.0 / shoppers as f64))
        .with(GENERATOR_CPU, usage.generator_cpu_percent()))
}
