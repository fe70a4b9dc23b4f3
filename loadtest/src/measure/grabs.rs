//! How fast one red packet is emptied when every grab wins. A reply means that the grab has committed.

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};

use super::Lab;
use super::books::{self, Takings};
use super::report::Report;
use crate::arguments::at_least;
use crate::client::{Crowd, Packet, Target, Watcher};
use crate::figures::Bound;
use crate::progress::Progress;
use crate::usage::{Meter, Usage};

const GRABS_PER_S: Bound = Bound::AtLeast(12_000.0);

#[derive(Args)]
#[group(id = "grabs")]
#[command(next_help_heading = "grabs")]
pub struct Options {
    /// Shoppers who grab from their own sockets
    #[arg(long, default_value_t = 10_000, value_parser = at_least(1))]
    grabbers: usize,
    /// Shoppers for whom a backend grabs; at most 50,000
    #[arg(long, default_value_t = 50_000, value_parser = at_least(1))]
    backend_grabs: usize,
}

pub fn run(lab: &Lab, options: &Options) -> Result<Report> {
    let Options { grabbers, backend_grabs } = *options;
    let mut report = Report::default();

    let case = "own sockets";
    let usage = lab.run_case(case, |site| {
        let node = site.start_rallycast(books::FLAGS)?;
        let tokens = node.target.shopper_tokens(0..grabbers);
        let crowd = Crowd::connect(&node.target, &tokens, &Progress::new("connecting", grabbers))?;
        empty(&node.target, crowd, grabbers, |packet, _| packet.grab_request())
    })?;
    report.add_rate(case, "grabs", grabbers, &usage, GRABS_PER_S);

    let case = "through a backend";
    let usage = lab.run_case(case, |site| {
        let node = site.start_rallycast(books::FLAGS)?;
        empty(&node.target, Crowd::backend(&node.target)?, backend_grabs, Packet::grab_request_as)
    })?;
    report.add_rate(case, "grabs", backend_grabs, &usage, GRABS_PER_S);
    Ok(report)
}

fn empty(
    target: &Target,
    mut crowd: Crowd,
    shares: usize,
    grab: fn(&Packet, usize) -> Value,
) -> Result<Usage> {
    let packet = Packet::open(&mut Crowd::admins(target, 1)?, shares, "lucky")?;
    let mut watcher = Watcher::subscribe(target, 0, &packet.topic())?;
    let (mut takings, progress) = (Takings::new(shares), Progress::new("grabbing", shares));

    let meter = Meter::start(&target.processes)?;
    let record = |shopper, outcome| takings.record(shopper, outcome);
    crowd.ask_for_outcomes(shares, &progress, |shopper| grab(&packet, shopper), record)?;
    let usage = meter.stop()?;

    watcher
        .await_fields(&json!({"status": "emptied", "grabbed": shares, "grabbed_fen": packet.total_fen}))?;
    takings.check(target, &packet)?;
    Ok(usage)
}
