//! What staff can see of a queue and do to it.

use std::{collections::HashMap, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Queues, boosting::Moved, scripts, standing::Standing};
use crate::{
    campaign::{Campaign, Kind},
    digest::fingerprint,
    edge::{Access, Caller, Table},
    engine::Script,
    ledger::params,
    protocol::{Code, Error, Id, Key, Limit, Page, Result, UserId, Within},
    push::Viewer,
};

type Positive = Within<1, 999_999_999>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Release {
    campaign: Id,
    count: Within<1, 100_000_000>,
    key: Key,
}

#[derive(Serialize, JsonSchema)]
struct Released {
    released: i64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Clear {
    campaign: Id,
    key: Key,
}

#[derive(Serialize, JsonSchema)]
struct Cleared {
    cleared: i64,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Move {
    campaign: Id,
    number: Positive,
    to_rank: Positive,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Disqualify {
    campaign: Id,
    number: Positive,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Find {
    campaign: Id,
    number: Option<Positive>,
    user: Option<UserId>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct List {
    campaign: Id,
    /// A rank.
    after: Option<u32>,
    #[serde(default)]
    limit: Limit,
}

#[derive(Serialize, JsonSchema)]
pub struct Holder {
    #[serde(flatten)]
    standing: Standing,
    user: String,
    name: String,
    joined_at_ms: i64,
}

/// A request that is safe to repeat, or its answer.
#[derive(Serialize, Deserialize)]
struct Keyed {
    #[serde(default)]
    key: String,
    fingerprint: String,
    count: Option<i64>,
}

fn has_ended() -> Error {
    Code::NotWaiting.because("the campaign has ended")
}

impl Queues {
    pub(super) fn register_staff(&'static self, table: &mut Table) {
        table.operation("queue.release", Access::Staff, move |caller, release| self.release(caller, release));
        table.operation("queue.clear", Access::Staff, move |caller, clear| self.clear(caller, clear));
        table
            .operation("queue.move", Access::Staff, move |caller, request| self.move_ticket(caller, request));
        table.operation("queue.disqualify", Access::Staff, move |caller, request| {
            self.disqualify(caller, request)
        });
        table.operation("queue.find", Access::Staff, move |caller, find| self.find(caller, find));
        table.operation("queue.list", Access::Staff, move |caller, list| self.list(caller, list));
    }

    /// Goes a chunk at a time, each under a key of its own, so that a repeat goes on where it stopped.
    async fn release(
        &'static self,
        caller: Caller,
        Release { campaign, count, key }: Release,
    ) -> Result<Released> {
        let campaign = self.campaigns.reach_of(Kind::Queue, &caller, &campaign).await?;
        let mut released = 0;
        while released < count.0 {
            let chunk = Keyed {
                key: fingerprint(&(&caller.user, "release", &key, released)),
                fingerprint: count.0.to_string(),
                count: Some((count.0 - released).min(scripts::CHUNK as i64)),
            };
            match self.once(&scripts::RELEASE, &campaign, &chunk).await? {
                0 => break,
                wins => released += wins,
            }
        }
        Ok(Released { released })
    }

    async fn clear(&'static self, caller: Caller, Clear { campaign, key }: Clear) -> Result<Cleared> {
        let campaign = self.campaigns.reach_of(Kind::Queue, &caller, &campaign).await?;
        let keyed = Keyed {
            key: fingerprint(&(&caller.user, "clear", &key)),
            fingerprint: String::new(),
            count: None,
        };
        Ok(Cleared { cleared: self.once(&scripts::CLEAR, &campaign, &keyed).await? })
    }

    /// The count that the key got, or gets now. Once the campaign has ended, the ledger answers.
    async fn once(&self, script: &'static Script, campaign: &Campaign, request: &Keyed) -> Result<i64> {
        let (fingerprint, count) = loop {
            match self.campaigns.call::<Result<Keyed>>(script, campaign, request).await?.transpose()? {
                Some(Keyed { fingerprint, count: Some(count), .. }) => break (fingerprint, count),
                Some(_) => {}
                None => {
                    let mut session = self.engine.ledger.write().await?;
                    let sql = "INSERT INTO request_keys (campaign, request_key, fingerprint, result) VALUES (?, ?, ?, 0)";
                    session
                        .insert_if_absent(sql, params![campaign.number, &request.key, &request.fingerprint])
                        .await?;
                    let sql =
                        "SELECT fingerprint, result FROM request_keys WHERE campaign = ? AND request_key = ?";
                    break session.one(sql, params![campaign.number, &request.key]).await?;
                }
            }
        };
        if fingerprint != request.fingerprint {
            return Err(Code::Conflict.because("key: it was used with another count"));
        }
        Ok(count)
    }

    async fn move_ticket(&'static self, caller: Caller, request: Move) -> Result<Moved> {
        let campaign = self.campaigns.reach_of(Kind::Queue, &caller, &request.campaign).await?;
        self.campaigns.call(&scripts::MOVE, &campaign, &request).await?.ok_or_else(has_ended)?
    }

    async fn disqualify(
        &'static self,
        caller: Caller,
        Disqualify { campaign, number }: Disqualify,
    ) -> Result<Holder> {
        let found = self.campaigns.reach_of(Kind::Queue, &caller, &campaign).await?;
        self.campaigns
            .call::<Result<bool>>(&scripts::DISQUALIFY, &found, &number)
            .await?
            .ok_or_else(has_ended)??;
        self.holder(found, number.0 as u32).await
    }

    async fn find(&'static self, caller: Caller, find: Find) -> Result<Holder> {
        let campaign = self.campaigns.reach_of(Kind::Queue, &caller, &find.campaign).await?;
        let number = match (find.number, find.user) {
            (Some(number), None) => number.0 as u32,
            (None, Some(user)) => {
                self.mirror(campaign.clone()).await?.tickets.view().number_of(Viewer::of(&user)).unwrap_or(0)
            }
            _ => return Err(Error::bad_request("give either `number` or `user`")),
        };
        self.holder(campaign, number).await
    }

    pub(super) async fn holder(&self, campaign: Arc<Campaign>, number: u32) -> Result<Holder> {
        let standing = self.mirror(campaign.clone()).await?.tickets.view().standing(number);
        self.holders(campaign, vec![standing])
            .await?
            .pop()
            .ok_or(Code::NotFound.because("there is no such ticket"))
    }

    async fn list(&'static self, caller: Caller, list: List) -> Result<Page<Holder, u32>> {
        let campaign = self.campaigns.reach_of(Kind::Queue, &caller, &list.campaign).await?;
        let mirror = self.mirror(campaign.clone()).await?;
        let standings = {
            let line = mirror.tickets.view();
            let numbers = line.waiting_after(list.after.unwrap_or(0)).take(list.limit.to_fetch());
            numbers.map(|number| line.standing(number)).collect()
        };
        let holders = self.holders(campaign, standings).await?.into_iter();
        Ok(Page::of(holders.filter_map(|holder| Some((holder.standing.rank?, holder))).collect(), list.limit))
    }

    /// Mirrors hold no ids or names, so those come from the ledger.
    async fn holders(
        &self,
        campaign: Arc<Campaign>,
        standings: Vec<Standing>,
    ) -> anyhow::Result<Vec<Holder>> {
        let sql =
            "SELECT number, user_id, name, joined_at_ms FROM tickets WHERE campaign = ? AND number IN (?..)";
        let (mut session, numbers) =
            (self.engine.ledger.read().await?, standings.iter().map(|one| one.number.unwrap_or(0)));
        let rows: Vec<(i64, String, String, i64)> = session.all_among(sql, campaign.number, numbers).await?;
        let mut rows: HashMap<_, _> = rows.into_iter().map(|row| (row.0, row)).collect();
        let holder = |standing: Standing| {
            let (_, user, name, joined_at_ms) = rows.remove(&standing.number?.into())?;
            Some(Holder { standing, user, name, joined_at_ms })
        };
        Ok(standings.into_iter().filter_map(holder).collect())
    }
}
