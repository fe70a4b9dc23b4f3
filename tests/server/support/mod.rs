//! What the tests stand on: real servers in child processes, and clients that speak only the wire protocol.

pub mod backend;
pub mod cashier;
pub mod client;
pub mod clock;
pub mod database;
pub mod http;
pub mod mysql;
pub mod nginx;
pub mod node;
pub mod postgres;
pub mod process;
pub mod queue;
mod records;
pub mod redis;
pub mod relay;
pub mod reply;
pub mod series;
pub mod site;
pub mod socket;
pub mod token;
pub mod wait;
pub mod watch;

pub use backend::Backend;
pub use client::Client;
pub(crate) use database::{on_every_database, on_sqlite};
pub use node::Node;
pub use queue::Queue;
pub use reply::{Reply, assert_has, merged};
pub use series::Series;
pub use site::Site;
pub use wait::{until, within};
pub use watch::Watch;
