//! Joining, leaving, and asking where one stands.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Queues,
    facts::Header,
    orders::Order,
    scripts,
    standing::{Standing, Waiting},
};
use crate::{
    campaign::{Campaign, Kind, Named},
    clock,
    edge::{Access, Caller, Table},
    protocol::{Code, Error, Id, Result},
    push::{View, Viewer},
    risk::Marks,
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Join {
    campaign: Id,
    /// Only with `as`.
    order: Option<Box<Order>>,
}

#[derive(Serialize, JsonSchema)]
pub struct Ticket {
    #[serde(flatten)]
    standing: Standing,
    /// Null without a ticket.
    invite: Option<String>,
}

pub struct Joiner {
    caller: Caller,
    order: Option<Box<Order>>,
    marks: Option<Marks>,
}

#[derive(Deserialize)]
struct Joined {
    /// Of each new ticket; 0 for a shopper who is answered in `others`.
    ranks: Vec<u32>,
    others: Vec<Result<Waiting>>,
    /// A new ticket's number is its rank plus these.
    gone: u32,
    at_ms: i64,
    header: Header,
}

impl Queues {
    pub(super) fn register_joining(&'static self, table: &mut Table) {
        table.operation("queue.join", Access::Shopper, move |caller, join| self.join(caller, join));
        table.operation("queue.status", Access::Shopper, move |caller, named| self.status(caller, named));
        table.operation("queue.leave", Access::Shopper, move |caller, named| self.leave(caller, named));
    }

    async fn join(&'static self, caller: Caller, Join { campaign, order }: Join) -> Result<Ticket> {
        if order.is_some() && !caller.is_vouched_for {
            return Err(
                Code::Forbidden.because("order: only the merchant's backend may assert one, with `as`")
            );
        }
        let joiner = Joiner { marks: self.risk.screen(&caller)?, caller, order };
        self.joins.submit(campaign, joiner, move |id, joiners| self.join_all(id, joiners)).await?
    }

    async fn join_all(&'static self, id: Id, joiners: Vec<Joiner>) -> Result<Vec<Result<Ticket>>> {
        let campaign = self.campaigns.find_of(Kind::Queue, &id).await?;
        let orders = self
            .vet_orders(&campaign, joiners.iter().map(|joiner| joiner.order.as_deref()).collect())
            .await?;
        let request = (
            Vec::from_iter(joiners.iter().map(|joiner| &joiner.caller.user)),
            Vec::from_iter(joiners.iter().map(|joiner| joiner.caller.name())),
            &orders,
            Vec::from_iter(joiners.iter().map(|joiner| &joiner.marks)),
        );
        let decided = self.campaigns.call(&scripts::JOIN, &campaign, &request).await?;
        self.unclaim_unused(&campaign, &orders).await?;
        self.withdraw_just_refunded(&orders).await?;

        let Some(Joined { ranks, others, gone, at_ms, header }) = decided else {
            return Err(self.why_ended(&campaign).await?);
        };
        let (mut others, now_ms) = (others.into_iter(), clock::now_ms());
        let answer = |rank| if rank == 0 { others.next() } else { Some(Ok((gone + rank, rank, 0, at_ms))) };
        let ticket = |waiting| self.with_invite(&campaign, header.standing(waiting, now_ms));
        Ok(ranks.into_iter().map_while(answer).map(|answer| answer.map(ticket)).collect())
    }

    async fn why_ended(&self, campaign: &Campaign) -> anyhow::Result<Error> {
        let (_, header) = Header::read(&mut self.engine.ledger.read().await?, campaign.number).await?;
        Ok(match header.remaining() {
            0 => Code::SoldOut.because("every place has been won"),
            _ => Code::NotOpen.because("the campaign has ended"),
        })
    }

    async fn status(&'static self, caller: Caller, Named { campaign }: Named) -> Result<Ticket> {
        let campaign = self.campaigns.find_of(Kind::Queue, &campaign).await?;
        let (mirror, viewer) = (self.mirror(campaign.clone()).await?, Viewer::of(&caller.user));
        mirror.note_poll(viewer);
        let standing = mirror.tickets.view().show(viewer);
        Ok(self.with_invite(&campaign, standing))
    }

    async fn leave(&'static self, caller: Caller, Named { campaign }: Named) -> Result<Standing> {
        let campaign = self.campaigns.find_of(Kind::Queue, &campaign).await?;
        let leave_all = move |number, users: Vec<_>| async move {
            let campaign = self.campaigns.numbered(number).await?;
            self.campaigns.call::<bool>(&scripts::LEAVE, &campaign, &users).await?;
            Ok(vec![(); users.len()])
        };
        self.leaves.submit(campaign.number, caller.user.clone(), leave_all).await?;
        Ok(self.mirror(campaign).await?.tickets.view().show(Viewer::of(&caller.user)))
    }

    fn with_invite(&self, campaign: &Campaign, standing: Standing) -> Ticket {
        Ticket { standing, invite: standing.number.map(|number| self.invites.sign(campaign.number, number)) }
    }
}
