//! Durable events. They are written in the transaction that causes them, and feed the `me` topic.

pub mod from_backup;
mod me;
mod personal;
mod relay;
mod store;
mod tail;
pub mod user_data;
mod warehouse;

pub use personal::{Membership, Personal};
pub use relay::Relayed;
pub use store::{Event, begin, create_counter, last_seq, lock, record};
pub use tail::Events;
