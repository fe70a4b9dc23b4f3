//! Staff accounts, signing in, and the log of what staff do.

mod accounts;
pub mod from_backup;
mod log;
mod sign_in;

use std::{net::IpAddr, num::NonZeroU32, sync::OnceLock};

use governor::{DefaultKeyedRateLimiter, Quota};
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;

pub use accounts::make_admin;
pub use log::StaffLog;

use crate::{
    edge::{Edge, Secret, Table},
    events::Events,
    ledger::{Ledger, params},
    protocol::UserId,
};
use accounts::StaffAccount;

/// A shop's staff share its address.
const SIGN_INS_A_MINUTE: NonZeroU32 = NonZeroU32::new(60).unwrap();
/// Each takes a core and 19 MB for a moment.
const HASHES_AT_ONCE: usize = 2;

pub struct Staff {
    ledger: &'static Ledger,
    secret: Secret,
    edge: OnceLock<&'static Edge>,
    addresses: DefaultKeyedRateLimiter<IpAddr>,
    hashing: Semaphore,
}

/// The account's tokens of earlier versions are void.
#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Changed {
    AccountChanged { account: UserId, version: i64, at_ms: i64 },
}

impl Staff {
    pub fn new(ledger: &'static Ledger, secret: Secret) -> Self {
        let addresses = DefaultKeyedRateLimiter::keyed(Quota::per_minute(SIGN_INS_A_MINUTE));
        Self { ledger, secret, edge: OnceLock::new(), addresses, hashing: Semaphore::new(HASHES_AT_ONCE) }
    }

    pub fn register(&'static self, table: &mut Table) {
        self.register_accounts(table);
        self.register_sign_in(table);
    }

    /// Keeps the edge told of every account's version, now and later.
    pub async fn guard(&self, edge: &'static Edge, events: &Events) -> anyhow::Result<()> {
        self.edge.get_or_init(|| edge);
        events
            .on(|Changed::AccountChanged { account, version, .. }| edge.void_tokens_before(account, version));
        StaffAccount::all(&mut self.ledger.read().await?, "1 = 1", params![])
            .await?
            .iter()
            .for_each(|account| self.enforce(account));
        Ok(())
    }

    fn enforce(&self, account: &StaffAccount) {
        self.edge.get().inspect(|edge| edge.void_tokens_before(account.user(), account.version));
    }
}
