//! A crowd grabs at a packet with few shares, so that nearly everyone is turned away.

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;

use super::Lab;
use super::books::{self, Takings};
use super::report::Report;
use crate::arguments::at_least;
use crate::client::{Crowd, Packet, Target};
use crate::figures::{Bound, GENERATOR_CPU, Metric};
use crate::progress::Progress;
use crate::usage::{Meter, Usage};

const ALL_ANSWERED_MS: Bound = Bound::AtMost(300.0);

#[derive(Args)]
#[group(id = "packet-rush")]
#[command(next_help_heading = "packet-rush")]
pub struct Options {
    /// Sockets that grab at once
    #[arg(long, default_value_t = 10_000, value_parser = at_least(1))]
    rushers: usize,
    /// Shares in the packet
    #[arg(long, default_value_t = 100, value_parser = at_least(1))]
    shares: usize,
}

pub fn run(lab: &Lab, options: &Options) -> Result<Report> {
    ensure!(options.shares <= options.rushers, "--shares must not be above --rushers");
    let mut report = Report::default();
    for (case, is_watched, target) in
        [("unwatched", false, Some(ALL_ANSWERED_MS)), ("all watching", true, None)]
    {
        let usage = lab
            .run_case(case, |site| rush(&site.start_rallycast(books::FLAGS)?.target, options, is_watched))?;
        report.add(case, Metric::new("all answered after", "ms"), usage.elapsed_ms(), target);
        report.add(case, GENERATOR_CPU, usage.generator_cpu_percent(), None);
    }
    Ok(report)
}

fn rush(target: &Target, &Options { rushers, shares }: &Options, is_watched: bool) -> Result<Usage> {
    let packet = Packet::open(&mut Crowd::admins(target, 1)?, shares, "lucky")?;
    let sub = is_watched.then(|| json!({"op": "sub", "topic": packet.topic()}));
    let (tokens, progress) = (target.shopper_tokens(0..rushers), Progress::new("connecting", rushers));
    let mut crowd = Crowd::connect_and_greet(target, &tokens, sub, &progress, |_, _| Ok(()))?;
    let mut takings = Takings::new(rushers);

    let meter = Meter::start(&target.processes)?;
    let record = |shopper, outcome| takings.record(shopper, outcome);
    crowd.ask_for_outcomes(rushers, &Progress::hidden(), |_| packet.grab_request(), record)?;
    let usage = meter.stop()?;

    takings.check(target, &packet)?;
    Ok(usage)
}
