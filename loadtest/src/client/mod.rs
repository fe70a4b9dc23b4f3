//! Protocol v1 from the client's side, for thousands of sockets on one thread.

mod campaign;
mod crowd;
mod group_buy;
mod http;
mod packet;
mod reply;
mod target;
mod token;
mod watcher;

pub use campaign::{Campaign, Ticket};
pub use crowd::Crowd;
pub use group_buy::{GroupBuy, Seat};
pub use http::{download, post};
pub use packet::Packet;
pub use reply::{Outcome, Reply, number_in, rank_in};
pub use target::{Target, user_id};
pub use token::unverified_user;
pub use watcher::Watcher;
