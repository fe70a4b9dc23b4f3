//! How fast seats are taken in one group buy. A reply means that the seat has committed.

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::report::Report;
use super::{Lab, books};
use crate::arguments::at_least;
use crate::client::{Crowd, GroupBuy, Target, Watcher};
use crate::figures::{Bound, Metric};
use crate::usage::{Meter, Usage};

const SEATS_PER_S: Bound = Bound::AtLeast(10_000.0);

#[derive(Args)]
#[group(id = "seats")]
#[command(next_help_heading = "seats")]
pub struct Options {
    /// Groups of five that are opened and filled
    #[arg(long, default_value_t = 10_000, value_parser = at_least(1))]
    filled_groups: usize,
}

pub fn run(lab: &Lab, options: &Options) -> Result<Report> {
    let (mut report, seats) = (Report::default(), options.filled_groups * GroupBuy::SIZE);
    for (case, price_fen) in GroupBuy::PRICES_FEN {
        let (taking, paying) = lab.run_case(case, |site| {
            measure(&site.start_rallycast(books::FLAGS)?.target, options.filled_groups, price_fen)
        })?;
        report.add_rate(case, "seats", seats, &taking, SEATS_PER_S);
        if price_fen > 0 {
            report.add(case, Metric::new("payments", "/s"), paying.per_s(seats), None);
        }
    }
    Ok(report)
}

fn measure(target: &Target, groups: usize, price_fen: usize) -> Result<(Usage, Usage)> {
    let (mut backend, stock) = (Crowd::backend(target)?, groups * GroupBuy::SIZE);
    let campaign = GroupBuy::create(&mut backend, price_fen, stock, None)?;
    let mut board = Watcher::subscribe(target, 0, &campaign.board_topic())?;

    let meter = Meter::start(&target.processes)?;
    let mut seats = campaign.open(&mut backend, groups)?;
    seats.extend(campaign.fill(&mut backend, &seats)?);
    let taking = meter.stop()?;

    let meter = Meter::start(&target.processes)?;
    campaign.pay(&mut backend, &seats)?;
    let paying = meter.stop()?;

    board.await_fields(&json!({"remaining": 0, "open_groups": 0}))?;
    // Only a formed group gives its members a coupon or a pickup code.
    books::ensure_one_reward_each(target, &Vec::from_iter(seats.iter().map(|seat| seat.shopper)))?;
    books::audit(target, &json!({"received_fen": stock * price_fen, "sales_fen": stock * price_fen}))?;
    Ok((taking, paying))
}
