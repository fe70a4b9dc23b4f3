//! Whether one change to a very long queue holds up another campaign in the same partition.

use std::collections::BTreeSet;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use serde_json::{Value, json};

use super::Lab;
use super::bystander::{self, Latencies};
use super::report::Report;
use crate::arguments::{at_least, name_of, or_all};
use crate::check::ensure_fields;
use crate::client::{Campaign, Target, Ticket, Watcher, user_id};
use crate::clock::now_us;
use crate::figures::{Bound, Metric};
use crate::progress::Progress;

const WORST_MS: Bound = Bound::AtMost(50.0);
const SPACED_CHECKS: usize = 1000;
const DAY_MS: u64 = 86_400_000;

#[derive(Args)]
#[group(id = "neighbours")]
#[command(next_help_heading = "neighbours")]
pub struct Options {
    /// Changes to make, separated by commas [default: all]
    #[arg(long, value_delimiter = ',')]
    changes: Vec<Change>,
    /// Tickets in the queue that is cleared or ended
    #[arg(long, default_value_t = 1_000_000, value_parser = at_least(2))]
    tickets: usize,
    /// The quota in at-close
    #[arg(long, default_value_t = 100_000, value_parser = at_least(1))]
    winners: usize,
    /// Tickets that the release passes in ineligible
    #[arg(long, default_value_t = 100_000, value_parser = at_least(1))]
    ineligible: usize,
    /// How long the joins go on after the outcome is seen, to cover background work
    #[arg(long, default_value_t = 5, value_parser = at_least(1))]
    linger_s: usize,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Change {
    /// Clear the queue
    Clear,
    /// End a campaign that releases by hand
    End,
    /// End a campaign whose front wins at the close
    AtClose,
    /// Release one ticket from behind many that lack a boost
    Ineligible,
}

/// A change, and what must come of it. Tickets go by their rank on joining.
struct Plan {
    spec: Value,
    tickets: usize,
    boosted: Vec<usize>,
    op: &'static str,
    fields: Value,
    reply: Value,
    board: Value,
    last_winner: Option<usize>,
    outcome: Box<dyn Fn(usize) -> Value + Sync>,
}

pub fn run(lab: &Lab, options: &Options) -> Result<Report> {
    let changes = or_all(&options.changes);
    let has_losers = options.winners < options.tickets;
    ensure!(has_losers || !changes.contains(&Change::AtClose), "--winners must be below --tickets");
    let mut report = Report::default();
    for change in changes {
        let case = name_of(change);
        let (took, Latencies { undisturbed, disturbed }) = lab.run_case(&case, |site| {
            let node = site.start_rallycast(&["--partitions", "1"])?;
            measure(&node.target, &change.plan(options), Duration::from_secs(options.linger_s as u64))
        })?;
        let mut add = |name, value, target| report.add(&case, Metric::new(name, "ms"), value, target);
        add("outcome seen after", took.as_secs_f64() * 1000.0, None);
        add("join worst, undisturbed", undisturbed.worst_ms(), None);
        add("join p99", disturbed.percentile_ms(99), None);
        add("join worst", disturbed.worst_ms(), Some(WORST_MS));
    }
    Ok(report)
}

impl Change {
    fn plan(self, options: &Options) -> Plan {
        let Options { tickets, winners, ineligible, .. } = *options;
        let end = Plan {
            spec: json!({}),
            tickets,
            boosted: Vec::new(),
            op: "campaign.end",
            fields: json!({}),
            reply: json!({"status": "ended"}),
            board: json!({"status": "ended", "waiting": 0}),
            last_winner: None,
            outcome: Box::new(|_| json!({"status": "missed"})),
        };
        match self {
            Self::End => end,
            Self::Clear => Plan {
                op: "queue.clear",
                fields: json!({"key": "clear"}),
                reply: json!({"cleared": tickets}),
                board: json!({"status": "open", "waiting": 0}),
                ..end
            },
            Self::AtClose => Plan {
                spec: json!({
                    "ends_at_ms": now_us() / 1000 + DAY_MS,
                    "queue": {"quota": winners, "release": {"mode": "at_close"}},
                }),
                board: json!({"status": "ended", "waiting": 0, "remaining": 0}),
                last_winner: Some(winners),
                outcome: Box::new(
                    move |rank| json!({"status": if rank <= winners { "won" } else { "missed" }}),
                ),
                ..end
            },
            Self::Ineligible => Self::release_past(ineligible),
        }
    }

    /// Three more tickets join. The last two get a boost each, which takes both past the first.
    fn release_past(ineligible: usize) -> Plan {
        let [overtaken, winner, runner_up] = [1, 2, 3].map(|nth| ineligible + nth);
        let waiting_at = |rank| json!({"status": "waiting", "rank": rank});
        Plan {
            spec: json!({"queue": {"release": {"mode": "manual", "min_boosts": 1}, "boost": {"places": 1}}}),
            tickets: runner_up,
            boosted: vec![winner, runner_up],
            op: "queue.release",
            fields: json!({"count": 1, "key": "release"}),
            reply: json!({"released": 1}),
            board: json!({"status": "open", "waiting": ineligible + 2}),
            last_winner: Some(winner),
            outcome: Box::new(move |rank| match rank {
                _ if rank == winner => json!({"status": "won"}),
                _ if rank == runner_up => waiting_at(ineligible + 1),
                _ if rank == overtaken => waiting_at(ineligible + 2),
                _ => waiting_at(rank),
            }),
        }
    }
}

/// Returns how long the watchers took to see the outcome, and the other campaign's latencies.
fn measure(target: &Target, plan: &Plan, linger: Duration) -> Result<(Duration, Latencies)> {
    let campaign = Campaign::create_with(target, plan.spec.clone())?;
    let queue = campaign.fill(plan.tickets)?;
    for &rank in &plan.boosted {
        let ticket = campaign.call("queue.status", json!({"as": user_id(queue[rank - 1].shopper)}))?;
        let boost = json!({"op": "queue.boost", "invite": ticket["invite"], "as": "friend"});
        campaign.admins(1)?.call(&boost).context("boosting")?;
    }
    let _first_watcher = campaign.warm_up()?;
    let mut watchers = seat_watchers(target, &campaign, &queue, plan)?;

    let measured = bystander::during(target, || {
        let began = Instant::now();
        ensure_fields(&campaign.call(plan.op, plan.fields.clone())?, &plan.reply)?;
        watchers.iter_mut().try_for_each(|(watcher, outcome)| watcher.await_fields(outcome).map(drop))?;
        let took = began.elapsed();
        sleep(linger);
        Ok(took)
    })?;
    check_tickets(&campaign, &queue, plan)?;
    Ok(measured)
}

/// The board, the last ticket and the last winner, each with what it must come to show.
fn seat_watchers(
    target: &Target,
    campaign: &Campaign,
    queue: &[Ticket],
    plan: &Plan,
) -> Result<Vec<(Watcher, Value)>> {
    let mut seats = vec![
        (1, campaign.topic("board"), plan.board.clone()),
        (plan.tickets, campaign.topic("ticket"), (plan.outcome)(plan.tickets)),
    ];
    if let Some(rank) = plan.last_winner {
        seats.push((rank, campaign.topic("ticket"), (plan.outcome)(rank)));
        seats.push((rank, "me".into(), json!({"type": "won"})));
    }
    let seat = |(rank, topic, outcome): (usize, String, _)| {
        Ok((Watcher::subscribe(target, queue[rank - 1].shopper, &topic)?, outcome))
    };
    seats.into_iter().map(seat).collect()
}

/// Asks for evenly spaced tickets, the last one, and the last winner's neighbours.
fn check_tickets(campaign: &Campaign, queue: &[Ticket], plan: &Plan) -> Result<()> {
    let spaced = (1..=plan.tickets).step_by(plan.tickets.div_ceil(SPACED_CHECKS));
    let boundary = plan.last_winner.into_iter().flat_map(|rank| (rank - 1).max(1)..=rank + 1);
    let ranks = Vec::from_iter(BTreeSet::from_iter(spaced.chain(boundary).chain([plan.tickets])));
    let status = |index: usize| {
        campaign.request("queue.status", json!({"as": user_id(queue[ranks[index] - 1].shopper)}))
    };
    let progress = Progress::new("checking tickets", ranks.len());
    campaign.admins(1)?.ask(ranks.len(), &progress, status, |index, ticket| {
        let rank = ranks[index];
        ensure_fields(&ticket, &(plan.outcome)(rank))
            .with_context(|| format!("the ticket that joined at rank {rank}"))
    })
}
