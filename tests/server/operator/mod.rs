//! What an operator does to a ledger: upgrade it, back it up, restore it, move it, and change its secret.

mod released;

mod checking;
mod copying;
mod help;
mod printing;
mod restoring;
mod secrets;
mod upgrading;

use crate::support::Site;
use crate::support::node::rallycast;
use crate::support::process::{Finished, run};

/// Runs a command on the site's database.
pub async fn on_ledger(site: &Site, args: &[&str]) -> Finished {
    run(rallycast(args).args(["--database-url", &site.database.url])).await
}
