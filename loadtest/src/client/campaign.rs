//! A fresh queue campaign, and the steps that workloads share to set one up.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::reply::Refusal;
use super::target::user_id;
use super::{Crowd, Target, rank_in};
use crate::check::{JoinOrder, ensure_rank};
use crate::clock::now_us;
use crate::progress::Progress;

/// More than any run releases, so that nobody misses out.
const QUOTA: u64 = 100_000_000;
const FILLING_SOCKETS: usize = 8;
const WARM_UP_TIMEOUT: Duration = Duration::from_secs(60);
const WARM_UP_PAUSE: Duration = Duration::from_millis(250);

/// A shopper's place in the queue before anything has moved.
#[derive(Clone, Copy)]
pub struct Ticket {
    pub shopper: usize,
    pub rank: usize,
}

pub struct Campaign<'a> {
    target: &'a Target,
    id: String,
}

impl<'a> Campaign<'a> {
    pub fn create(target: &'a Target) -> Result<Self> {
        // New on a server that has been loaded before, yet short, since every push carries it.
        let campaign = Self { target, id: format!("{:08x}", (now_us() / 1000) as u32) };
        let request = json!({
            "op": "campaign.create", "campaign": campaign.id, "title": "Load test",
            "queue": {"quota": QUOTA, "release": {"mode": "manual"}, "boost": {"seconds": 300}},
        });
        campaign.admins(1).and_then(|mut admin| admin.call(&request)).context("creating the campaign")?;
        Ok(campaign)
    }

    pub fn admins(&self, sockets: usize) -> Result<Crowd> {
        Crowd::connect(self.target, &vec![self.target.admin_token(); sockets], &Progress::hidden())
    }

    pub fn join_request(&self) -> Value {
        json!({"op": "queue.join", "campaign": self.id})
    }

    pub fn release_request(&self, key: usize) -> Value {
        json!({"op": "queue.release", "campaign": self.id, "count": 1, "key": format!("release-{key}")})
    }

    fn sub_request(&self) -> Value {
        json!({"op": "sub", "topic": format!("ticket:{}", self.id)})
    }

    /// Joins for shoppers `0..count`, as a merchant's backend would. The tickets come back in rank order.
    pub fn fill(&self, count: usize) -> Result<Vec<Ticket>> {
        let mut order = JoinOrder::new(count);
        let join_as = |shopper| {
            let mut request = self.join_request();
            request["as"] = user_id(shopper).into();
            request
        };
        let progress = Progress::new("filling the queue", count);
        self.admins(FILLING_SOCKETS)?
            .ask(count, &progress, join_as, |shopper, ticket| order.record(shopper, rank_in(&ticket)?))
            .context("filling the queue")?;
        Ok(order.shoppers()?.into_iter().zip(1..).map(|(shopper, rank)| Ticket { shopper, rank }).collect())
    }

    /// Subscribes once, since a server may load the whole queue for its first watcher. It may also drop
    /// the queue with its last, so keep the returned socket open.
    pub fn warm_up(&self) -> Result<Crowd> {
        let mut watcher = Crowd::connect(self.target, &self.target.shopper_tokens([0]), &Progress::hidden())?;
        let began = Instant::now();
        while let Err(error) = watcher.call(&self.sub_request()) {
            if !error.downcast_ref().is_some_and(Refusal::is_unavailable) || began.elapsed() > WARM_UP_TIMEOUT
            {
                return Err(error.context("subscribing the first watcher"));
            }
            sleep(WARM_UP_PAUSE);
        }
        Ok(watcher)
    }

    /// Connects and subscribes each ticket's owner, who must be shown the rank that the join gave.
    pub fn watch(&self, tickets: &[Ticket], tokens: &[String], progress: &Progress) -> Result<Crowd> {
        Crowd::connect_and_greet(self.target, tokens, Some(self.sub_request()), progress, |index, ok| {
            ensure_rank(rank_in(&ok["state"])?, tickets[index].rank)
        })
        .context("subscribing the watchers")
    }

    pub fn owner_tokens(&self, tickets: &[Ticket]) -> Vec<String> {
        self.target.shopper_tokens(tickets.iter().map(|ticket| ticket.shopper))
    }
}
