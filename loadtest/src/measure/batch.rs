//! Issues a reward to a long list of users, while a queue keeps releasing.

use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;

use super::report::{Delays, Report};
use super::{Lab, books};
use crate::arguments::at_least;
use crate::check::ensure_fields;
use crate::client::{Campaign, Crowd, Target, Watcher, post, user_id};
use crate::clock::now_us;
use crate::figures::{Bound, Metric};

const ISSUED_S: Bound = Bound::AtMost(10.0);
const PAUSE: Duration = Duration::from_millis(20);
const TIMEOUT: Duration = Duration::from_secs(100);
/// Enough for a release after each pause until the timeout.
const TICKETS: usize = 6000;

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
    report.add(case, Metric::new("rank staleness median", "ms"), staleness.percentile_ms(50), None);
    report.add(case, Metric::new("rank staleness worst", "ms"), staleness.worst_ms(), None);
    Ok(report)
}

fn measure(target: &Target, count: usize) -> Result<(Duration, Delays)> {
    let campaign = Campaign::create(target)?;
    let last = campaign.fill(TICKETS)?[TICKETS - 1];
    let mut watcher = Watcher::subscribe(target, last.shopper, &campaign.topic("ticket"))?;
    let recipients = Vec::from_iter(TICKETS..TICKETS + count);

    let (took, staleness) = thread::scope(|scope| {
        let issuing = scope.spawn(|| issue(target, &recipients));
        let staleness = release_until(&campaign, &mut watcher, || issuing.is_finished());
        (issuing.join().expect("the issuing panicked"), staleness)
    });
    let measured = (took?, staleness?);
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

/// Times each release until the last ticket's screen shows it.
fn release_until(campaign: &Campaign, last: &mut Watcher, is_over: impl Fn() -> bool) -> Result<Delays> {
    let (mut admin, mut delays_us) = (campaign.admins(1)?, Vec::new());
    for released in 1..TICKETS {
        let sent_at_us = now_us();
        admin.call(&campaign.release_request(released))?;
        delays_us.push(last.await_fields(&json!({"rank": TICKETS - released}))?.saturating_sub(sent_at_us));
        if is_over() {
            break;
        }
        sleep(PAUSE);
    }
    Ok(Delays::from_us(delays_us))
}
