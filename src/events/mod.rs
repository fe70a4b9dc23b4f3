//! Durable events. They are written in the transaction that causes them, and feed the `me` topic.

mod me;
mod personal;
mod store;
mod tail;
mod warehouse;

pub use personal::{Membership, Personal};
pub use store::{Event, create_counter, last_seq, lock, read_after, record};
pub use tail::Events;
