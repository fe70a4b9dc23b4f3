//! Device farms boost their customers' tickets among honest shoppers, under the default risk rules.
//! `loadtest/README.md` states the model.

use std::collections::{BTreeMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::{Context, Result};
use clap::Args;
use serde_json::{Value, json};

use super::Lab;
use super::report::Report;
use crate::arguments::at_least;
use crate::client::{Campaign, Crowd, Target, number_in};
use crate::figures::{Bound, Metric};
use crate::progress::Progress;

const HONEST: &str = "honest, all";
const HONEST_STOPPED_PERCENT: Bound = Bound::AtMost(0.5);
const FARM_STOPPED_PERCENT: Bound = Bound::AtLeast(95.0);
const BOOSTS_AN_HONEST_SHOPPER: usize = 2;

#[derive(Args)]
#[group(id = "farm")]
#[command(next_help_heading = "farm")]
pub struct Options {
    /// Honest shoppers, in thousands; each farm has a tenth as many accounts
    #[arg(long, default_value_t = 20, value_parser = at_least(1))]
    honest_thousands: usize,
}

/// One kind of people. The `per_` fields say how many accounts share each thing.
struct Kind {
    name: &'static str,
    /// Accounts for each thousand honest shoppers.
    accounts: usize,
    per_device: usize,
    per_phone: usize,
    per_address: usize,
}

const fn kind(name: &'static str, accounts: usize, [per_device, per_phone, per_address]: [usize; 3]) -> Kind {
    Kind { name, accounts, per_device, per_phone, per_address }
}

const ALL: usize = usize::MAX;
const SHOPPERS: [Kind; 5] = [
    kind("honest, sharing nothing", 592, [1, 1, 1]),
    kind("honest, on the shop's Wi-Fi", 300, [1, 1, ALL]),
    kind("honest, two on a handset", 100, [2, 1, 2]),
    kind("honest, three on a handset", 6, [3, 1, 3]),
    kind("honest, two on a number", 2, [1, 2, 2]),
];
/// Each with the boosts that it tries to give a ticket.
const FARMS: [(Kind, usize); 5] = [
    (kind("farm, 50 accounts a device", 100, [50, 1, ALL]), 10),
    (kind("farm, 10 accounts a device", 100, [10, 1, ALL]), 10),
    (kind("farm, 25 accounts a number", 100, [1, 25, 1]), 10),
    (kind("farm, sharing nothing", 100, [1, 1, 1]), 10),
    (kind("farm, sharing nothing, 5 boosts a ticket", 100, [1, 1, 1]), 5),
];

/// A request, and the kind of people that it counts for.
type Attempt = (&'static str, Value);

/// How often something happened, of how many times that it could have, by kind.
#[derive(Default)]
struct Shares(BTreeMap<&'static str, (usize, usize)>);

impl Shares {
    fn count(&mut self, kind: &'static str, happened: bool) {
        for kind in [kind].into_iter().chain(kind.starts_with("honest").then_some(HONEST)) {
            let (times, chances) = self.0.entry(kind).or_default();
            (*times, *chances) = (*times + usize::from(happened), *chances + 1);
        }
    }

    fn percent(&self, kind: &str) -> Option<f64> {
        self.0.get(kind).map(|&(times, chances)| 100.0 * times as f64 / chances as f64)
    }
}

/// The same on every run.
fn scatter(seed: impl Hash) -> usize {
    let mut hasher = DefaultHasher::new();
    seed.hash(&mut hasher);
    hasher.finish() as usize
}

impl Kind {
    /// The `as` of each account.
    fn people(&self, thousands: usize) -> impl Iterator<Item = Value> {
        let own = scatter(self.name) % 100_000;
        (0..self.accounts * thousands).map(move |index| {
            let network = scatter((own, index / self.per_address));
            json!({
                "user": format!("{own}-{index}"),
                "device": format!("{own}-{}", index / self.per_device),
                "phone": format!("1{own:05}{:07}", index / self.per_phone),
                "ip": format!("2001:db8:{:x}:{:x}::1", network as u16, (network >> 16) as u16),
            })
        })
    }
}

pub fn run(lab: &Lab, options: &Options) -> Result<Report> {
    lab.run_case("farm", |site| measure(&site.start_rallycast(&[])?.target, options.honest_thousands))
}

fn measure(target: &Target, thousands: usize) -> Result<Report> {
    let campaign =
        Campaign::create_with(target, json!({"queue": {"boost": {"seconds": 300, "max_per_ticket": 100}}}))?;
    let mut backend = Crowd::backend(target)?;
    let honest = Vec::from_iter(
        SHOPPERS.iter().flat_map(|kind| kind.people(thousands).map(|actor| (kind.name, actor))),
    );
    let customers = FARMS.iter().flat_map(|(farm, boosts)| {
        (0..farm.accounts * thousands / boosts)
            .map(|index| (farm.name, json!(format!("{} {index}", farm.name))))
    });
    let join = |(kind, actor): Attempt| (kind, campaign.request("queue.join", json!({"as": actor})));
    let joins = Vec::from_iter(honest.iter().cloned().chain(customers).map(join));
    let (joins_stopped, tickets) = attempt(&mut backend, "joining", &joins)?;

    let (boosts_stopped, _) = attempt(&mut backend, "boosting", &plan_boosts(&honest, &tickets, thousands))?;
    let (flagged, mut tickets_flagged) = (flagged_numbers(&campaign, &mut backend)?, Shares::default());
    for ((kind, _), ticket) in joins.iter().zip(&tickets).filter(|(_, ticket)| !ticket.is_null()) {
        tickets_flagged.count(kind, flagged.contains(&number_in(ticket, "number")?));
    }

    let mut report = Report::default();
    let mut add = |kind, name, shares: &Shares, target| {
        shares
            .percent(kind)
            .into_iter()
            .for_each(|percent| report.add(kind, Metric::new(name, "%"), percent, target));
    };
    for kind in [HONEST].into_iter().chain(SHOPPERS.map(|kind| kind.name)) {
        add(kind, "boosts stopped", &boosts_stopped, (kind == HONEST).then_some(HONEST_STOPPED_PERCENT));
        add(kind, "joins stopped", &joins_stopped, None);
    }
    add(HONEST, "tickets flagged", &tickets_flagged, None);
    for (farm, _) in FARMS {
        add(farm.name, "boosts stopped", &boosts_stopped, Some(FARM_STOPPED_PERCENT));
        add(farm.name, "tickets flagged", &tickets_flagged, None);
    }
    Ok(report)
}

/// `tickets` has one for each honest shopper, or null if it was refused, and then those of the farms' customers.
fn plan_boosts(honest: &[Attempt], tickets: &[Value], thousands: usize) -> Vec<Attempt> {
    let boost = |kind, actor: &Value, ticket: &Value| {
        (kind, json!({"op": "queue.boost", "as": actor, "invite": ticket["invite"]}))
    };
    let mut visits = Vec::new();
    for (index, (kind, actor)) in honest.iter().enumerate() {
        let mut known = HashSet::from([index]);
        let friends = (0..).map(|nth| scatter((index, nth)) % honest.len());
        let friends = friends.filter(|&friend| !tickets[friend].is_null() && known.insert(friend));
        visits.extend(
            friends.take(BOOSTS_AN_HONEST_SHOPPER).map(|friend| vec![boost(*kind, actor, &tickets[friend])]),
        );
    }
    let mut customers = tickets[honest.len()..].iter();
    for (farm, boosts) in FARMS {
        let mut accounts = Vec::from_iter(farm.people(thousands));
        accounts.sort_by_cached_key(|actor| scatter(actor.to_string()));
        for (batch, ticket) in accounts.chunks(boosts).zip(&mut customers) {
            visits.push(batch.iter().map(|actor| boost(farm.name, actor, ticket)).collect());
        }
    }
    // The invites differ from run to run, so the order must not depend on them.
    let mut visits = Vec::from_iter(visits.into_iter().enumerate());
    visits.sort_by_cached_key(|(index, _)| scatter(index));
    visits.into_iter().flat_map(|(_, boosts)| boosts).collect()
}

/// Returns the share that risk control stopped, and each result, or null. Any other refusal is a failure.
fn attempt(backend: &mut Crowd, step: &'static str, attempts: &[Attempt]) -> Result<(Shares, Vec<Value>)> {
    let (mut stopped, mut results) = (Shares::default(), vec![Value::Null; attempts.len()]);
    let (progress, request) = (Progress::new(step, attempts.len()), |index: usize| attempts[index].1.clone());
    backend.ask_for_outcomes(attempts.len(), &progress, request, |index, outcome| {
        let is_stopped = outcome.as_ref().is_err_and(|refusal| refusal.is("risk_blocked"));
        stopped.count(attempts[index].0, is_stopped);
        if !is_stopped {
            results[index] = outcome?;
        }
        Ok(())
    })?;
    Ok((stopped, results))
}

fn flagged_numbers(campaign: &Campaign, backend: &mut Crowd) -> Result<HashSet<usize>> {
    let (mut request, mut numbers) = (campaign.request("alert.list", json!({"limit": 200})), HashSet::new());
    loop {
        let mut page = backend.call(&request)?;
        let alerts = page["items"].as_array().context("a page has no items")?;
        numbers.extend(alerts.iter().filter_map(|alert| number_in(alert, "number").ok()));
        if page["next"].is_null() {
            return Ok(numbers);
        }
        request["after"] = page["next"].take();
    }
}
