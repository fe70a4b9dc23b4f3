//! Runs the servers side by side: each fresh for every workload and round, taking turns on one core.

mod cores;
mod process;
mod results;
mod server;
mod targets;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};

use crate::workload::{Sizes, Workload, at_least};
use cores::Cores;
use results::Results;
use server::{Programs, Server};

#[derive(Args)]
pub struct Comparison {
    /// Workloads to run [default: all]
    workloads: Vec<Workload>,
    /// Runs of each server on each workload; the table gives their medians
    #[arg(long, default_value_t = 3, value_parser = at_least(1))]
    rounds: usize,
    /// Servers to run, separated by commas [default: all]
    #[arg(long, value_delimiter = ',')]
    servers: Vec<Server>,
    #[command(flatten)]
    programs: Programs,
    #[command(flatten)]
    sizes: Sizes,
}

impl Comparison {
    pub fn run(&self) -> Result<()> {
        let (workloads, servers) = (or_all(&self.workloads), or_all(&self.servers));
        let cores = Cores::claim()?;
        let mut results = Results::default();
        for &workload in workloads {
            for round in 1..=self.rounds {
                for &server in servers.iter().filter(|server| server.takes_part_in(workload)) {
                    eprintln!("{}, round {round} of {}: {}", workload.name(), self.rounds, server.title());
                    let running = cores.on_server_core(|| server.start(&self.programs))?;
                    let figures = workload
                        .run(&running.target, &self.sizes)
                        .inspect_err(|_| running.print_log_tail())
                        .context(server.title())?;
                    results.add(workload, server, &figures);
                }
            }
        }
        println!("Medians; rounds: {}. Every rank was checked, and none was wrong.\n", self.rounds);
        println!("{}", results.table(servers));
        print!("{}", targets::table(&results).unwrap_or_default());
        Ok(())
    }
}

fn or_all<T: ValueEnum>(chosen: &[T]) -> &[T] {
    if chosen.is_empty() { T::value_variants() } else { chosen }
}
