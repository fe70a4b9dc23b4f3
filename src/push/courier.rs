//! Sends the replies of many sockets together, once the tasks that are ready have had their turn.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::task::yield_now;

use super::{Outbox, postbag::Postbag};

type Waiting = Arc<Mutex<Vec<Arc<Outbox>>>>;

thread_local! {
    /// One for each thread, so that every core sends. A task is on its way while it is not empty.
    static WAITING: Waiting = Waiting::default();
}

pub fn send_soon(outbox: Arc<Outbox>) {
    WAITING.with(|waiting| {
        let mut outboxes = waiting.lock();
        if outboxes.is_empty() {
            tokio::spawn(send_all(waiting.clone()));
        }
        outboxes.push(outbox);
    });
}

async fn send_all(waiting: Waiting) {
    yield_now().await;
    let (outboxes, mut bag) = (std::mem::take(&mut *waiting.lock()), Postbag::default());
    outboxes.into_iter().for_each(|outbox| bag.add_unsent(outbox));
}
