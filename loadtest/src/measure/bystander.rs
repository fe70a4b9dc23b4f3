//! Steady joins to a campaign of their own, timed while something else keeps the server busy.

use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::report::Delays;
use crate::check::JoinOrder;
use crate::client::{Campaign, Crowd, Reply, Target, rank_in};
use crate::clock::now_us;
use crate::wire::Incoming;

const JOIN_INTERVAL: Duration = Duration::from_millis(2);
const UNDISTURBED: Duration = Duration::from_secs(1);
const REPLY_TIMEOUT: Duration = Duration::from_secs(60);

/// The joins' latencies, by whether the reply came before the disturbance began.
pub struct Latencies {
    pub undisturbed: Delays,
    pub disturbed: Delays,
}

struct Join {
    sent_at_us: u64,
    answered_at_us: u64,
    rank: usize,
}

/// Runs `disturb` on another thread, and joins from shortly before it begins until it returns.
pub fn during<T: Send>(
    target: &Target,
    disturb: impl FnOnce() -> Result<T> + Send,
) -> Result<(T, Latencies)> {
    let campaign = Campaign::create(target)?;
    let mut admin = campaign.admins(1)?;
    admin.stamp_arrivals()?;
    let (joins, (began_at_us, result)) = thread::scope(|scope| {
        let disturbance = scope.spawn(|| {
            sleep(UNDISTURBED);
            (now_us(), disturb())
        });
        let joins = join_until(&campaign, &mut admin, || disturbance.is_finished());
        (joins, disturbance.join().expect("the disturbance panicked"))
    });
    let (result, joins) = (result?, joins.context("joining the other campaign")?);

    let mut order = JoinOrder::new(joins.len());
    joins.iter().enumerate().try_for_each(|(shopper, join)| order.record(shopper, join.rank))?;
    let (before, after): (Vec<_>, _) = joins.into_iter().partition(|join| join.answered_at_us < began_at_us);
    ensure!(!before.is_empty() && !after.is_empty(), "no join was answered before the change, or none after");
    let [undisturbed, disturbed] = [before, after].map(|joins| {
        Delays::from_us(joins.iter().map(|join| join.answered_at_us.saturating_sub(join.sent_at_us)))
    });
    Ok((result, Latencies { undisturbed, disturbed }))
}

/// Sends each join when it is due, answered or not, so that a stall weighs as much as it lasts.
fn join_until(campaign: &Campaign, admin: &mut Crowd, is_over: impl Fn() -> bool) -> Result<Vec<Join>> {
    let (mut sent_at_us, mut joins) = (Vec::new(), Vec::new());
    let mut due = Instant::now();
    let mut last_sent = due;
    while !is_over() || joins.len() < sent_at_us.len() {
        ensure!(last_sent.elapsed() < REPLY_TIMEOUT, "a join got no reply for {REPLY_TIMEOUT:?}");
        if !is_over() {
            let shopper = sent_at_us.len();
            sent_at_us.push(now_us());
            admin.send(campaign.join_request_as(shopper), shopper)?;
            last_sent = Instant::now();
        }
        due += JOIN_INTERVAL;
        sleep(due.saturating_duration_since(Instant::now()));
        admin.poll(0, |_, incoming, _| {
            let Incoming::Text { json, arrived_at_us } = incoming else { return Ok(()) };
            let Some(Reply { id, ok }) = Reply::parse(json)? else { return Ok(()) };
            joins.push(Join {
                sent_at_us: *sent_at_us.get(id).context("a reply has an id that no request had")?,
                answered_at_us: arrived_at_us.unwrap_or_else(now_us),
                rank: rank_in(&ok)?,
            });
            Ok(())
        })?;
    }
    Ok(joins)
}
