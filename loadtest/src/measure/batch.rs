//! Issues a reward to a long list of users, while a queue keeps releasing.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;

use super::report::Report;
use super::staleness::{self, Staleness, TICKETS};
use super::{Lab, books};
use crate::arguments::at_least;
use crate::check::ensure_fields;
use crate::client::{Crowd, Target, post, user_id};
use crate::figures::{Bound, Metric};

const ISSUED_S: Bound = Bound::AtMost(10.0);
const PAUSE: Duration = Duration::from_millis(20);
const TIMEOUT: Duration = Duration::from_secs(100);

#[derive(Args)]
#[group(id = "batch")]
#[command(next_help_heading = "batch")]
pub struct Options {
    /// Users who get a reward; at most 200,000
    #[arg(long, default_value_t = 100_000, value_parser = at_least(1))]
    recipients: usize,
}

pub fn run(lab: &Lab, options: &Options) -> Result<Report> {
    let (case, mut report) = ("batch", Report::default());
    let (took, staleness) =
        lab.run_case(case, |site| measure(&site.start_rallycast(&[])?.target, options.recipients))?;
    report.add(case, Metric::new("all issued after", "s"), took.as_secs_f64(), Some(ISSUED_S));
    staleness.add_to(&mut report, case);
    Ok(report)
}

fn measure(target: &Target, count: usize) -> Result<(Duration, Staleness)> {
    let recipients = Vec::from_iter(TICKETS..TICKETS + count);
    let measured = staleness::during(target, || issue(target, &recipients))?;
    books::ensure_one_reward_each(target, &recipients)?;
    books::audit(target, &json!({"received_fen": 0}))?;
    Ok(measured)
}

fn issue(target: &Target, recipients: &[usize]) -> Result<Duration> {
    let text = Vec::from_iter(recipients.iter().copied().map(user_id)).join("\n");
    let reward = json!({"kind": "amount_off", "amount_fen": 500});
    let request = json!({"key": "batch", "title": "Load test", "reward": reward, "text": text});
    let mut admin = Crowd::admins(target, 1)?;

    let began = Instant::now();
    let mut batch = post(target, "batch.issue", &request)?;
    while batch["status"] != "done" {
        ensure!(began.elapsed() < TIMEOUT, "the batch is still {batch} after {TIMEOUT:?}");
        sleep(PAUSE);
        batch = admin.call(&json!({"op": "batch.get", "batch": batch["batch"]}))?;
    }
    let took = began.elapsed();
    ensure_fields(&batch, &json!({"count": recipients.len(), "issued": recipients.len()}))?;
    Ok(took)
}
