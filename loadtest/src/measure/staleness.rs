//! Steady releases from a queue of their own, timed while something else keeps the server busy.

use std::thread::{self, sleep};
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::report::{Delays, Report};
use crate::client::{Campaign, Target, Watcher};
use crate::clock::now_us;
use crate::figures::Metric;

const PAUSE: Duration = Duration::from_millis(20);
/// Enough for two minutes.
pub const TICKETS: usize = 6000;

pub struct Staleness(Delays);

/// Runs `disturb` on another thread, and until it returns times each release to the last ticket's screen.
pub fn during<T: Send>(
    target: &Target,
    disturb: impl FnOnce() -> Result<T> + Send,
) -> Result<(T, Staleness)> {
    let campaign = Campaign::create(target)?;
    let last = campaign.fill(TICKETS)?[TICKETS - 1];
    let mut watcher = Watcher::subscribe(target, last.shopper, &campaign.topic("ticket"))?;
    thread::scope(|scope| {
        let disturbance = scope.spawn(disturb);
        let delays = release_until(&campaign, &mut watcher, || disturbance.is_finished());
        Ok((disturbance.join().expect("the disturbance panicked")?, Staleness(delays?)))
    })
}

impl Staleness {
    pub fn add_to(&self, report: &mut Report, case: &str) {
        report.add(case, Metric::new("rank staleness median", "ms"), self.0.percentile_ms(50), None);
        report.add(case, Metric::new("rank staleness worst", "ms"), self.0.worst_ms(), None);
    }
}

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
