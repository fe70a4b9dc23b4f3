//! Durable events. They are written in the transaction that causes them, and feed the `me` topic.

mod me;
mod store;
mod tail;

pub use store::{Event, last_seq, lock, record};
pub use tail::Events;
