//! The `me` topic: a user's events, each once and in order, replayed from the ledger and then live.

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use dashmap::DashMap;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{
    Events,
    store::{self, Stored},
};
use crate::{
    edge::{Access, Caller, Table, TopicRequest},
    protocol::{
        Error, Result,
        frame::{self, Pushes, RequestId},
    },
    push::{Outbox, Subscription, Topic},
};

const REPLAY_PAGE: usize = 100;
/// How long a replay waits for a full socket or a failed read.
const REPLAY_PAUSE: Duration = Duration::from_millis(100);

static PUSHES: LazyLock<Pushes> = LazyLock::new(|| Pushes::on("me"));

#[derive(Default)]
pub struct Listeners(DashMap<Box<str>, Vec<Arc<Listener>>>);

struct Listener {
    outbox: Arc<Outbox>,
    progress: Mutex<Progress>,
}

struct Progress {
    sent_seq: i64,
    phase: Phase,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Replaying,
    /// An event came in during the replay's last read, which may not have seen it.
    ReplayingBehind,
    Live,
    Ended,
}

impl Listener {
    fn send(&self, progress: &mut Progress, events: &[Stored]) {
        for event in events {
            if event.seq > progress.sent_seq {
                progress.sent_seq = event.seq;
                self.outbox.queue_event(&PUSHES.event(event.seq, event.body.as_bytes()));
            }
        }
        self.outbox.flush();
    }
}

impl Listeners {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn deliver(&self, event: &Stored) {
        for listener in self.0.get(&*event.user).iter().flat_map(|listeners| listeners.iter()) {
            let mut progress = listener.progress.lock();
            match progress.phase {
                Phase::Live => listener.send(&mut progress, std::slice::from_ref(event)),
                Phase::Replaying => progress.phase = Phase::ReplayingBehind,
                Phase::ReplayingBehind | Phase::Ended => {}
            }
        }
    }
}

impl Events {
    pub fn register(&'static self, table: &mut Table) {
        table.topic("me", Access::Shopper, move |caller, request| self.open(caller, request));
        table.describe_topic::<(), super::Personal>("me");
        table.operation("events.list", Access::Admin, move |_, paging| self.list(paging));
    }

    async fn open(&'static self, caller: Caller, request: TopicRequest) -> Result<Box<dyn Topic>> {
        if &*request.topic != "me" {
            return Err(Error::bad_request("topic: `me` takes nothing after its name"));
        }
        let read = move |(), askers: Vec<()>| async move {
            Ok(vec![store::last_seq(&mut self.engine.ledger.glance().await?).await?; askers.len()])
        };
        let last_seq = self.last_seq_reads.submit((), (), read).await?;
        let seq = request.after.map_or(last_seq, |after| after.0.min(last_seq));
        let polled = match request.after.filter(|_| request.is_once) {
            Some(_) => {
                Some(store::read_after(self.engine.ledger, Some(&caller.user), seq, REPLAY_PAGE).await?)
            }
            None => None,
        };
        Ok(Box::new(Me { events: self, user: caller.user.to_string().into(), seq, polled }))
    }

    /// Reads from the ledger until the listener is level with the live events.
    async fn replay(&self, user: Box<str>, listener: Arc<Listener>) {
        loop {
            let sent_seq = match &mut *listener.progress.lock() {
                Progress { phase: Phase::Ended | Phase::Live, .. } => return,
                Progress { sent_seq, phase } => {
                    *phase = Phase::Replaying;
                    *sent_seq
                }
            };
            if !listener.outbox.is_full()
                && let Ok(page) =
                    store::read_after(self.engine.ledger, Some(&user), sent_seq, REPLAY_PAGE).await
            {
                let mut progress = listener.progress.lock();
                if progress.phase != Phase::Ended {
                    listener.send(&mut progress, &page);
                }
                if progress.phase == Phase::Replaying && page.len() < REPLAY_PAGE {
                    progress.phase = Phase::Live;
                }
            } else {
                sleep(REPLAY_PAUSE).await;
            }
        }
    }
}

struct Me {
    events: &'static Events,
    user: Box<str>,
    seq: i64,
    /// For `get` with `after`: the next page of events.
    polled: Option<Vec<Stored>>,
}

impl Topic for Me {
    fn snapshot(&self) -> Vec<u8> {
        let Some(polled) = &self.polled else { return frame::to_json(&json!({"seq": self.seq})) };
        let numbered = |event: &Stored| json!({"seq": event.seq, "event": serde_json::from_str::<Value>(&event.body).ok()});
        frame::to_json(&json!({"seq": self.seq, "events": Vec::from_iter(polled.iter().map(numbered))}))
    }

    fn subscribe(self: Box<Self>, outbox: &Arc<Outbox>, request: &RequestId) -> Box<dyn Subscription> {
        outbox.queue_reply(&frame::reply(Some(request), &Ok(self.snapshot())));
        let progress = Mutex::new(Progress { sent_seq: self.seq, phase: Phase::Replaying });
        let listener = Arc::new(Listener { outbox: outbox.clone(), progress });
        self.events.listeners.0.entry(self.user.clone()).or_default().push(listener.clone());
        tokio::spawn(self.events.replay(self.user.clone(), listener.clone()));
        Box::new(Listening { me: *self, listener })
    }
}

struct Listening {
    me: Me,
    listener: Arc<Listener>,
}

impl Subscription for Listening {}

impl Drop for Listening {
    fn drop(&mut self) {
        self.listener.progress.lock().phase = Phase::Ended;
        self.me.events.listeners.0.remove_if_mut(&self.me.user, |_, listeners| {
            listeners.retain(|listener| !Arc::ptr_eq(listener, &self.listener));
            listeners.is_empty()
        });
    }
}
