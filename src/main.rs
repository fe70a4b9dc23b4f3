//! Rallycast: a real-time push server for social-commerce campaigns. `docs/architecture.md` has the map.

mod allocator;
mod audit;
mod batch;
mod batch_issue;
mod beat;
mod books;
mod campaign;
mod cli;
mod clock;
mod digest;
mod edge;
mod engine;
mod environment;
mod events;
mod feed;
mod group;
mod jobs;
mod ledger;
mod metrics;
mod monitor;
mod order;
mod pace;
mod packet;
mod pages;
mod payment;
mod protocol;
mod push;
mod queue;
mod report;
mod reward;
mod risk;
mod series;
mod server;
mod settings;
mod signed;
mod staff;
mod store;
mod tally;
mod user_data;
mod wallet;
mod webhook;
mod wechat;

use std::process::ExitCode;

/// Services live as long as the process, so tasks can borrow them freely.
fn forever<T>(service: T) -> &'static T {
    Box::leak(Box::new(service))
}

#[tokio::main]
async fn main() -> ExitCode {
    cli::run().await
}
