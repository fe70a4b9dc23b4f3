//! Times every operation on each database, with little data and with a hundred times as much.

mod script;
mod shop;
mod summary;

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::json;

use super::{Lab, books};
use crate::arguments::{at_least, name_of, or_all};
use crate::client::{Crowd, Target};
use crate::figures::markdown_table;
use crate::launch::{Database, Site};
use crate::progress::Progress;
use script::{Step, sections};
use shop::{Shop, Transport};
use summary::{SamplesUs, Timed};

const TIMED: &str = include_str!("timed.txt");
const TRANSPORTS: [Transport; 2] = [Transport::WebSocket, Transport::Http];
/// It closes its own socket, which may be before the reply.
const SIGN_OUT: &str = "staff.sign_out";

#[derive(Args)]
#[group(id = "operations")]
#[command(next_help_heading = "operations")]
pub struct Options {
    /// Databases, separated by commas [default: all]
    #[arg(long, value_delimiter = ',')]
    databases: Vec<Database>,
    /// Tickets, groups, grabs and the like when there is little data
    #[arg(long, default_value_t = 100, value_parser = at_least(100))]
    little_rows: usize,
    /// How many times as many there are with much data; at most 50,000 rows, the most that a packet holds
    #[arg(long, default_value_t = 100, value_parser = at_least(1))]
    scale: usize,
    /// Calls of each step over each transport; at most a twentieth of --little-rows
    #[arg(long, default_value_t = 5, value_parser = at_least(1))]
    samples: usize,
}

struct Script {
    steps: Vec<Step<'static>>,
    /// Operations, each with its reason.
    untimed: Vec<(&'static str, &'static str)>,
}

pub fn run(lab: &Lab, options: &Options) -> Result<String> {
    ensure!(
        options.samples * TRANSPORTS.len() <= options.little_rows / 10,
        "--samples is above a twentieth of --little-rows"
    );
    let (script, mut tables, mut summaries) = (Script::parse()?, Vec::new(), Vec::new());
    for &database in or_all(&options.databases) {
        let case = format!("operations, {}", name_of(&database));
        let samples = lab.run_case(&case, |site| {
            with_node(site, database, |little| {
                let http_ops = script.cover(little)?;
                lab.launcher.on_fresh_site(&lab.cores, |site| {
                    with_node(site, database, |much| {
                        let much = Shop::fill(much, options.little_rows * options.scale)
                            .context("filling in much data")?;
                        let little =
                            Shop::fill(little, options.little_rows).context("filling in little data")?;
                        time_all(&script.steps, &http_ops, [little, much], options.samples)
                    })
                })
            })
        })?;
        let more = format!("with {} times the data", options.scale);
        let header = [&case, "WebSocket", &more, "HTTP", &more, "Growth"];
        let timed = Vec::from_iter(
            script.steps.iter().zip(samples).map(|(step, samples_us)| Timed { step, samples_us }),
        );
        tables.push(markdown_table(&header, timed.iter().map(Timed::row)));
        summaries.push(markdown_table(&[&case, &more], summary::rows(&timed)));
    }
    tables.push(markdown_table(
        &["Not timed", "Because"],
        script.untimed.iter().map(|&(op, why)| vec![op.into(), why.into()]),
    ));
    tables.extend(summaries);
    Ok(tables.join("\n"))
}

fn with_node<T>(site: &Site, database: Database, run: impl FnOnce(&Target) -> Result<T>) -> Result<T> {
    database.with_fresh(site, |flags| run(&site.start_rallycast(&[flags, books::FLAGS].concat())?.target))
}

impl Script {
    fn parse() -> Result<Self> {
        let mut script = Self { steps: Vec::new(), untimed: Vec::new() };
        for (heading, lines) in sections(TIMED) {
            for line in lines {
                match heading {
                    "not timed" => script
                        .untimed
                        .push(line.split_once(" | ").context("an untimed operation needs a reason")?),
                    _ => script.steps.push(Step::parse(line)?),
                }
            }
        }
        Ok(script)
    }

    /// Fails if the server has an operation that the script leaves out. Returns those that are timed only over HTTP.
    fn cover(&self, target: &Target) -> Result<Vec<String>> {
        let api = Crowd::admins(target, 1)?.call(&json!({"op": "api.describe"}))?;
        let (mut missing, mut http_ops) = (Vec::new(), Vec::new());
        for operation in api["operations"].as_array().context("api.describe has no operations")? {
            let op = operation["op"].as_str().context("an operation has no name")?;
            if !self.steps.iter().any(|step| step.op == op)
                && !self.untimed.iter().any(|untimed| untimed.0 == op)
            {
                missing.push(op);
            }
            http_ops.extend((operation["access"] == "open" || op == SIGN_OUT).then(|| op.to_owned()));
        }
        ensure!(missing.is_empty(), "timed.txt neither times nor excuses {}", missing.join(", "));
        Ok(http_ops)
    }
}

/// The two shops take each step in turn, so that whatever else the machine does slows both alike.
fn time_all(
    steps: &[Step<'static>],
    http_ops: &[String],
    mut shops: [Shop; 2],
    samples: usize,
) -> Result<Vec<SamplesUs>> {
    let (mut timed, passes) = (vec![SamplesUs::default(); steps.len()], samples * TRANSPORTS.len());
    let progress = Progress::new("timing", passes);
    for pass in 0..passes {
        for (step, samples_us) in steps.iter().zip(&mut timed) {
            let needs_http = http_ops.iter().any(|op| op == step.op);
            let transport = if needs_http { Transport::Http } else { TRANSPORTS[pass % TRANSPORTS.len()] };
            // Each goes first in turn, since the second shares the core with any job that the first has started.
            let first = pass / TRANSPORTS.len() % 2;
            for size in [first, 1 - first] {
                let took_us = shops[size].time(step, transport, pass, passes).context(step.name)?;
                samples_us[transport as usize][size].push(took_us);
            }
        }
        shops.iter_mut().try_for_each(Shop::end_sample)?;
        progress.advance(1);
    }
    Ok(timed)
}
