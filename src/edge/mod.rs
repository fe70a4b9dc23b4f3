//! Where clients meet the server: connections, tokens, limits and the table of operations.
//! It knows nothing of what the operations do.

mod accept;
mod body;
mod census;
mod conversation;
mod cors;
mod description;
mod http;
mod identity;
mod limits;
mod messages;
mod routes;
mod socket;
mod table;
mod tokens;
mod witness;

use std::net::IpAddr;

use tokio::sync::{Semaphore, SemaphorePermit};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

pub use accept::bind;
pub use body::Download;
pub use cors::Cors;
pub use http::{Response, json_response};
pub use identity::{Caller, Identity, Role};
pub use limits::{Limits, counted_address};
pub use routes::query_value;
pub use table::{Access, Table, TopicRequest};
pub use tokens::{Secret, Tokens};
pub use witness::{Action, Witness};

use crate::protocol::{Close, Code, Result, UserId};
use census::Census;
use limits::Rates;

pub struct Edge {
    table: Table,
    tokens: Tokens,
    limits: Limits,
    cors: Cors,
    rates: Rates,
    census: Census,
    requests: Semaphore,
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
            requests: Semaphore::new(limits.max_requests as usize),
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
        self.close_revoked();
    }

    /// Likewise for a staff account's tokens of earlier versions.
    pub fn void_tokens_before(&self, account: UserId, version: i64) {
        self.tokens
            .account_versions
            .entry(account)
            .and_modify(|known| *known = version.max(*known))
            .or_insert(version);
        self.close_revoked();
    }

    fn caller(&self, holder: std::sync::Arc<Identity>, client: IpAddr) -> Caller {
        Caller::new(holder, self.limits.limited_address(client))
    }

    fn close_revoked(&self) {
        self.census.close_those(Close::Revoked, |holder| {
            holder.is_some_and(|holder| self.tokens.is_revoked(holder))
        });
    }

    /// A request holds its place until it is answered, which bounds the memory that a rush can take.
    fn admit_request(&self) -> Result<SemaphorePermit<'_>> {
        let overloaded =
            |_| Code::Unavailable.because("this node is overloaded").retry_after(rand::random_range(1..=3));
        self.requests.try_acquire().map_err(overloaded)
    }

    /// Counts a request against the rate limits of its user and its address.
    fn charge(&self, identity: Option<&Identity>, address: IpAddr) -> Result<()> {
        self.rates.charge(identity, self.limits.limited_address(address))
    }
}
