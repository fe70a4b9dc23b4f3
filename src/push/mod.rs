//! Gets states and events onto sockets. It knows nothing of what they mean.

mod audience;
mod computed;
mod courier;
mod outbox;
mod postbag;
#[cfg(target_os = "linux")]
mod ring;
mod shared;
mod sweep;
mod viewer;

use std::sync::Arc;

pub use audience::{Audience, Changes, UNRANKED, View};
pub use computed::Computed;
pub use outbox::{Outbox, Status};
pub use postbag::allow_io_uring;
pub use shared::Shared;
pub use viewer::Viewer;

use crate::protocol::frame::RequestId;

/// A topic that one caller may see, current as of their request.
pub trait Topic: Send {
    /// The result of `get`.
    fn snapshot(&self) -> Vec<u8>;

    /// Queues the reply to `sub`, and only then starts pushing.
    fn subscribe(self: Box<Self>, outbox: &Arc<Outbox>, request: &RequestId) -> Box<dyn Subscription>;
}

/// Dropping it unsubscribes.
pub trait Subscription: Send {
    /// Sends the state that was skipped while the socket was full.
    fn refresh(&self) {}
}
