//! How long a page of each list takes once the books are long. The same shoppers grab every packet and one
//! leader sends them all, so the lists that are read are long too.

use std::collections::HashSet;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::{Value, json};

use super::report::{Delays, Report};
use super::{Lab, books};
use crate::arguments::at_least;
use crate::check::ensure_fields;
use crate::client::{Crowd, Packet, Target, user_id};
use crate::figures::{Bound, Metric};
use crate::progress::Progress;

const WORST_MS: Bound = Bound::AtMost(10.0);

#[derive(Args)]
#[group(id = "pages")]
#[command(next_help_heading = "pages")]
pub struct Options {
    /// Packets that are emptied
    #[arg(long, default_value_t = 1000, value_parser = at_least(1))]
    packets: usize,
    /// Shoppers who grab each packet; every grab is an entry in a wallet
    #[arg(long, default_value_t = 1000, value_parser = at_least(1))]
    wallets: usize,
}

pub fn run(lab: &Lab, options: &Options) -> Result<Report> {
    lab.run_case("pages", |site| measure(&site.start_rallycast(books::FLAGS)?.target, options))
}

fn measure(target: &Target, options: &Options) -> Result<Report> {
    let Options { packets, wallets } = *options;
    let mut backend = Crowd::backend(target)?;
    // The oldest, so that finding it means passing all the others.
    let running = Packet::open(&mut backend, 1, "equal")?;
    let emptied = fill(&mut backend, options)?;
    let withdrawals = packets.div_ceil(2);
    withdraw(&mut backend, withdrawals)?;

    let (shopper, leader) = (user_id(0), Packet::LEADER);
    let lists = [
        ("wallet.statement", json!({"as": shopper}), packets + withdrawals),
        ("withdrawal.list", json!({"as": shopper}), withdrawals),
        ("packet.received", json!({"as": shopper}), packets),
        ("packet.sent", json!({"as": leader}), packets + 1),
        ("packet.sent", json!({"as": leader, "status": "running"}), 1),
        ("packet.sent", json!({"as": leader, "status": "past"}), packets),
        ("packet.grabs", json!({"as": shopper, "packet": emptied[0].id}), wallets),
    ];
    let mut report = Report::default();
    for (op, mut request, length) in lists {
        let case = request["status"].as_str().map_or(op.into(), |status| format!("{op}, {status}"));
        request["op"] = op.into();
        let delays = read_all(&mut backend, request, length).context(case.clone())?;
        report.add(&case, Metric::new("page median", "ms"), delays.percentile_ms(50), None);
        report.add(&case, Metric::new("page worst", "ms"), delays.worst_ms(), Some(WORST_MS));
    }

    let grabbed_fen: usize = emptied.iter().map(|packet| packet.total_fen).sum();
    let wallets_fen = grabbed_fen - withdrawals * Packet::MEAN_SHARE_FEN;
    books::audit(
        target,
        &json!({"received_fen": grabbed_fen + running.total_fen, "wallets_fen": wallets_fen}),
    )?;
    Ok(report)
}

fn fill(backend: &mut Crowd, &Options { packets, wallets }: &Options) -> Result<Vec<Packet>> {
    let progress = Progress::new("filling the books", packets * wallets);
    let share = json!({"amount_fen": Packet::MEAN_SHARE_FEN});
    let empty_one = |_| {
        let packet = Packet::open(backend, wallets, "equal")?;
        let grab = |shopper| packet.grab_request_as(shopper);
        backend.ask(wallets, &progress, grab, |_, grabbed| ensure_fields(&grabbed, &share))?;
        Ok(packet)
    };
    (0..packets).map(empty_one).collect()
}

/// The first shopper withdraws one share at a time.
fn withdraw(backend: &mut Crowd, count: usize) -> Result<()> {
    let progress = Progress::new("withdrawing", count);
    for key in 0..count {
        backend.call(&json!({
            "op": "wallet.withdraw", "as": user_id(0), "key": key.to_string(), "amount_fen": Packet::MEAN_SHARE_FEN,
        }))?;
        progress.advance(1);
    }
    Ok(())
}

/// Times every page of a list, which must have `length` items and no page twice.
fn read_all(backend: &mut Crowd, mut request: Value, length: usize) -> Result<Delays> {
    let (mut delays_us, mut cursors, mut items) = (Vec::new(), HashSet::new(), 0);
    loop {
        let began = Instant::now();
        let mut page = backend.call(&request)?;
        delays_us.push(began.elapsed().as_micros() as u64);
        items += page["items"].as_array().context("a page has no items")?.len();
        if page["next"].is_null() {
            ensure!(items == length, "wrong outcome: the list has {items} items and should have {length}");
            return Ok(Delays::from_us(delays_us));
        }
        ensure!(cursors.insert(page["next"].to_string()), "wrong outcome: a page came twice");
        request["after"] = page["next"].take();
    }
}
