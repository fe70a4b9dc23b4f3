//! Where clients meet the server: connections, tokens, limits and the table of operations.
//! It knows nothing of what the operations do.

mod accept;
mod census;
mod cors;
mod http;
mod identity;
mod limits;
mod session;
mod socket;
mod table;
mod tokens;

use std::net::IpAddr;

use tokio_util::{sync::CancellationToken, task::TaskTracker};

pub use accept::bind;
pub use cors::Cors;
pub use http::Response;
pub use identity::{Caller, Identity, Role};
pub use limits::Limits;
pub use table::{Access, Table, TopicRequest};
pub use tokens::{Secret, Tokens};

use crate::protocol::{Close, UserId};
use census::Census;
use limits::Rates;

pub struct Edge {
    table: Table,
    tokens: Tokens,
    limits: Limits,
    cors: Cors,
    rates: Rates,
    census: Census,
    can_take_writes: Box<dyn Fn() -> bool + Send + Sync>,
    stopping: CancellationToken,
    connections: TaskTracker,
}

impl Edge {
    pub fn new(
        table: Table,
        tokens: Tokens,
        limits: Limits,
        cors: Cors,
        can_take_writes: impl Fn() -> bool + Send + Sync + 'static,
    ) -> Self {
        Self {
            table,
            tokens,
            rates: Rates::new(&limits),
            limits,
            cors,
            census: Census::default(),
            can_take_writes: Box::new(can_take_writes),
            stopping: CancellationToken::new(),
            connections: TaskTracker::new(),
        }
    }

    /// Refuses the board's tokens from now on, and closes its sockets.
    pub fn revoke_board(&self, board: UserId) {
        self.tokens.revoked_boards.insert(board);
        self.census.close_those(Close::Revoked, |holder| {
            holder.is_some_and(|holder| self.tokens.is_revoked(holder))
        });
    }

    /// Counts a request against the rate limits of its user and its address.
    fn charge(&self, identity: Option<&Identity>, address: IpAddr) -> crate::protocol::Result<()> {
        self.rates.charge(identity, self.limits.limited_address(address))
    }
}
