//! The workloads. Each makes its own campaign, fails on a wrong answer, and returns its figures.

pub mod ranks;
pub mod rush;
pub mod storm;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};

use crate::arguments::{at_least, name_of};
use crate::client::Target;
use crate::figures::Figures;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Workload {
    /// Every shopper in the queue watches their own ticket while the front is released
    Ranks,
    /// The same watchers, spread evenly over a much longer queue
    LongQueue,
    /// A few watchers and a few releases
    Quiet,
    /// Connected shoppers all join at once, then all boost
    Rush,
    /// Shoppers connect, sign in and subscribe
    Storm,
}

#[derive(Args)]
#[command(next_help_heading = "Sizes")]
pub struct Sizes {
    /// Sockets in every workload but quiet
    #[arg(long, default_value_t = 10_000, value_parser = at_least(2))]
    shoppers: usize,
    /// Releases a second in ranks and long-queue
    #[arg(long, default_value_t = 50, value_parser = at_least(1))]
    releases_per_s: usize,
    /// Tickets in long-queue
    #[arg(long, default_value_t = 1_000_000, value_parser = at_least(2))]
    long_tickets: usize,
    /// Sockets in quiet
    #[arg(long, default_value_t = 100, value_parser = at_least(2))]
    quiet_shoppers: usize,
    /// Releases a second in quiet
    #[arg(long, default_value_t = 5, value_parser = at_least(1))]
    quiet_releases_per_s: usize,
    /// How long the releases go on
    #[arg(long, default_value_t = 8, value_parser = at_least(1))]
    duration_s: usize,
}

impl Workload {
    pub fn name(self) -> String {
        name_of(&self)
    }

    pub fn run(self, target: &Target, sizes: &Sizes) -> Result<Figures> {
        let ranks = |watchers, tickets, releases_per_s| {
            ranks::run(
                target,
                &ranks::Plan { watchers, tickets, releases_per_s, duration_s: sizes.duration_s },
            )
        };
        match self {
            Self::Ranks => ranks(sizes.shoppers, sizes.shoppers, sizes.releases_per_s),
            Self::LongQueue => ranks(sizes.shoppers, sizes.long_tickets, sizes.releases_per_s),
            Self::Quiet => ranks(sizes.quiet_shoppers, sizes.quiet_shoppers, sizes.quiet_releases_per_s),
            Self::Rush => rush::run(target, sizes.shoppers),
            Self::Storm => storm::run(target, sizes.shoppers),
        }
        .with_context(|| format!("{} failed", self.name()))
    }
}
