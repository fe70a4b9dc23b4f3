//! What a WebSocket has said so far: who it is, what it watches, and its requests in flight.

use std::{
    net::IpAddr,
    sync::Arc,
    task::{Context, Poll},
};

use futures_util::FutureExt;
use serde::{Deserialize, Serialize};
use tokio::sync::SemaphorePermit;

use super::{
    Edge, Identity, Role,
    census::{Admission, Enrolment},
    table::Running,
};
use crate::{
    protocol::{
        Close, Code, Error, Nothing, Result, Text, UserId,
        frame::{self, Fields, RequestId},
    },
    push::{Outbox, Subscription, Topic},
};

const MAX_IN_FLIGHT: usize = 64;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Auth {
    token: String,
}

#[derive(Serialize)]
struct Authenticated<'a> {
    user: &'a UserId,
    role: Role,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Unsub {
    topic: Text<1, 128>,
}

#[derive(PartialEq)]
pub enum Handled {
    Authenticated,
    Other,
}

enum Work {
    Operation(Running<Vec<u8>>),
    /// With the serial number of the watch that it is to fill.
    Subscribe(u32, Running<Box<dyn Topic>>),
}

enum Done {
    Operation(Result<Vec<u8>>),
    Subscribe(u32, Result<Box<dyn Topic>>),
}

struct InFlight {
    id: RequestId,
    work: Work,
    _place: SemaphorePermit<'static>,
}

impl Work {
    fn poll(&mut self, context: &mut Context) -> Poll<Done> {
        match self {
            Self::Operation(running) => running.poll_unpin(context).map(Done::Operation),
            Self::Subscribe(serial, opening) => {
                opening.poll_unpin(context).map(|it| Done::Subscribe(*serial, it))
            }
        }
    }
}

struct Watch {
    topic: Text<1, 128>,
    /// Tells this `sub` from an earlier one of the same topic that is still in flight.
    serial: u32,
    subscription: Option<Box<dyn Subscription>>,
}

pub struct Conversation {
    edge: &'static Edge,
    pub outbox: Arc<Outbox>,
    client: IpAddr,
    enrolment: Enrolment,
    identity: Option<Arc<Identity>>,
    _admission: Option<Admission<UserId>>,
    watches: Vec<Watch>,
    last_serial: u32,
    /// Few, so every wake-up polls them all.
    in_flight: Vec<InFlight>,
}

impl Conversation {
    pub fn new(edge: &'static Edge, outbox: Arc<Outbox>, client: IpAddr, enrolment: Enrolment) -> Self {
        let watches = Vec::new();
        Self {
            edge,
            outbox,
            client,
            enrolment,
            identity: None,
            _admission: None,
            watches,
            last_serial: 0,
            in_flight: Vec::new(),
        }
    }

    pub fn identity(&self) -> Option<&Identity> {
        self.identity.as_deref()
    }

    pub fn has_room(&self) -> bool {
        self.in_flight.len() < MAX_IN_FLIGHT
    }

    pub fn handle(&mut self, json: &[u8]) -> Handled {
        let mut id = RequestId::default();
        let admitted = self.edge.charge(self.identity(), self.client);
        let handled = Fields::parse(json).and_then(|mut fields| {
            id = fields.take_id()?;
            admitted?;
            self.dispatch(&id, fields)
        });
        handled.unwrap_or_else(|error| {
            self.reply(&id, &Err(error));
            Handled::Other
        })
    }

    pub fn refuse_binary(&self) {
        self.reply(
            &RequestId::default(),
            &Err(Error::bad_request("binary frames are not accepted; send JSON as text")),
        );
    }

    fn dispatch(&mut self, id: &RequestId, mut fields: Fields) -> Result<Handled> {
        let op = fields.take_op()?;
        if op == "auth" {
            self.authenticate(id, fields.into_request()?)?;
            return Ok(Handled::Authenticated);
        }
        let identity = self.identity.as_ref().ok_or(Code::Unauthenticated.because("send `auth` first"))?;
        let caller = self.edge.caller(identity.clone(), self.client);
        let place = self.edge.admit_request()?;
        let work = match &*op {
            "sub" => {
                let (topic, opening) = self.edge.table.open_topic(caller, fields, false)?;
                Work::Subscribe(self.add_watch(topic)?, opening)
            }
            "unsub" => {
                let Unsub { topic } = fields.into_request()?;
                self.watches.retain(|watch| watch.topic != topic);
                self.reply(id, &Ok(frame::to_json(&Nothing {})));
                return Ok(Handled::Other);
            }
            op => Work::Operation(self.edge.table.run(op, caller, fields)?),
        };
        if self.in_flight.is_empty() {
            self.in_flight.reserve_exact(1);
        }
        self.in_flight.push(InFlight { id: id.clone(), work, _place: place });
        Ok(Handled::Other)
    }

    fn authenticate(&mut self, id: &RequestId, Auth { token }: Auth) -> Result<()> {
        let identity = self.edge.tokens.verify(&token)?;
        match self.identity() {
            // Its subscriptions were granted to the old token, so the new one must grant as much.
            Some(old) if (&old.user, old.role) != (&identity.user, identity.role) => {
                return Err(Code::Forbidden.because("a renewal must be for the same user and role"));
            }
            Some(old) if !old.stores.iter().all(|store| identity.stores.contains(store)) => {
                return Err(Code::Forbidden.because("a renewal cannot drop a store; open a new socket"));
            }
            None if identity.role != Role::Admin => {
                let admission = self
                    .edge
                    .census
                    .users
                    .admit(identity.user.clone(), self.edge.limits.max_sockets_per_user);
                let too_many = || Code::RateLimited.because("too many sockets for this user").retry_after(5);
                self._admission = Some(admission.ok_or_else(too_many)?);
            }
            _ => {}
        }
        self.reply(id, &Ok(frame::to_json(&Authenticated { user: &identity.user, role: identity.role })));
        let identity = self.identity.insert(Arc::new(identity));
        self.enrolment.identify(identity.clone());
        // A revocation since the token was verified would not have found this socket.
        if self.edge.tokens.is_revoked(identity) {
            self.outbox.request_close(Close::Revoked);
        }
        Ok(())
    }

    /// A second `sub` to a topic replaces the first.
    fn add_watch(&mut self, topic: Text<1, 128>) -> Result<u32> {
        self.watches.retain(|watch| watch.topic != topic);
        let max = self.edge.limits.max_subscriptions;
        if self.watches.len() >= max {
            return Err(Code::LimitReached.because(format!("a socket may hold {max} subscriptions")));
        }
        self.last_serial = self.last_serial.wrapping_add(1);
        self.watches.reserve_exact(1);
        self.watches.push(Watch { topic, serial: self.last_serial, subscription: None });
        Ok(self.last_serial)
    }

    /// Queues the replies that are ready. Ready once nothing is in flight.
    pub fn poll_requests(&mut self, context: &mut Context) -> Poll<()> {
        let mut in_flight = std::mem::take(&mut self.in_flight);
        in_flight.retain_mut(|InFlight { id, work, .. }| {
            match work.poll(context) {
                Poll::Ready(Done::Operation(outcome)) => self.reply(id, &outcome),
                Poll::Ready(Done::Subscribe(serial, opened)) => self.finish_subscribing(id, serial, opened),
                Poll::Pending => return true,
            }
            false
        });
        // An idle socket keeps no room for requests.
        if in_flight.is_empty() {
            return Poll::Ready(());
        }
        self.in_flight = in_flight;
        Poll::Pending
    }

    fn finish_subscribing(&mut self, id: &RequestId, serial: u32, opened: Result<Box<dyn Topic>>) {
        match (opened, self.watches.iter_mut().find(|watch| watch.serial == serial)) {
            (Ok(topic), Some(watch)) => watch.subscription = Some(topic.subscribe(&self.outbox, id)),
            (overtaken_or_refused, _) => {
                self.watches.retain(|watch| watch.serial != serial);
                self.reply(id, &overtaken_or_refused.map(|topic| topic.snapshot()));
            }
        }
    }

    pub fn refresh_subscriptions(&self) {
        self.watches
            .iter()
            .flat_map(|watch| &watch.subscription)
            .for_each(|subscription| subscription.refresh());
    }

    pub fn unsubscribe_all(&mut self) {
        self.watches.clear();
    }

    fn reply(&self, id: &RequestId, outcome: &Result<Vec<u8>>) {
        crate::metrics::count_refusal(outcome);
        self.outbox.queue_reply(&frame::reply(Some(id), outcome));
    }
}
