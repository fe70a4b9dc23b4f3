//! Paying for a seat, leaving, cancelling and refunding. The script acts, and the ledger then says how things stand.

use anyhow::Context;
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    CHANGE, GroupId, Groups, KIND,
    outcomes::Outcomes,
    rows::{Group, Seat, SeatStatus, Status, paid_seats},
    seating::Taken,
    shown::State,
};
use crate::{
    campaign::Record,
    clock,
    edge::{Access, Caller, Table},
    events,
    payment::{NewTransfer, Payment, Purpose},
    protocol::{Code, Fen, Result, Text, UserId},
    reward::{self, Cause, TakenBack},
};

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// The group, the seat, and the merchant's order.
    Pay(String, i64, String),
    Leave(String, UserId),
    Cancel((String,)),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Named {
    group: GroupId,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PaidOrder {
    id: Text<1, 128>,
    amount_fen: Fen,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Confirm {
    group: GroupId,
    order: PaidOrder,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Refund {
    group: GroupId,
    user: UserId,
}

impl Groups {
    pub(super) fn register_changing(&'static self, table: &mut Table) {
        table.operation("group.leave", Access::Shopper, move |caller, named| self.leave(caller, named));
        table.operation("group.confirm", Access::Shopper, move |caller, confirm| {
            self.confirm(caller, confirm)
        });
        table.operation("group.cancel", Access::Admin, move |_, named| self.cancel(named));
        table.operation("group.refund", Access::Admin, move |_, refund| self.refund(refund));
    }

    /// True if it was a payment, and the seat has been paid, now or before.
    async fn change(&'static self, group: &str, change: Change) -> Result<bool> {
        let change_all = move |number, changes: Vec<Change>| async move {
            self.campaigns.call::<bool>(&CHANGE, &*self.campaigns.numbered(number).await?, &changes).await?;
            let seats = Vec::from_iter(changes.iter().map(|change| match change {
                Change::Pay(group, seat, _) => (group.as_str(), *seat),
                _ => ("", 0),
            }));
            let paid = paid_seats(&mut self.engine.ledger.read().await?, &seats).await?;
            Ok(seats.iter().map(|&(group, seat)| paid.contains(&(group.into(), seat))).collect())
        };
        self.changes.submit(self.campaign_of(group).await?.number, change, change_all).await
    }

    async fn state_of(&self, group: &Group) -> Result<State> {
        let campaign = self.campaigns.record(&self.campaign_of(&group.id).await?.id).await?.spec;
        Ok(group.state(&campaign.campaign, campaign.group.map(|rules| rules.counts).unwrap_or_default()))
    }

    async fn leave(&'static self, caller: Caller, Named { group: id }: Named) -> Result<State> {
        self.change(&id, Change::Leave(id.to_string(), caller.user.clone())).await?;
        let group = self.read(&id).await?;
        if group.status == Status::Formed && group.seat_of(&caller.user).is_some_and(Seat::is_taken) {
            return Err(Code::Conflict.because("the group has formed; ask the merchant for a refund"));
        }
        self.state_of(&group).await
    }

    async fn cancel(&'static self, Named { group: id }: Named) -> Result<State> {
        self.change(&id, Change::Cancel((id.to_string(),))).await?;
        let group = self.read(&id).await?;
        if group.status == Status::Formed {
            return Err(Code::Conflict.because("the group has formed; refund its members with group.refund"));
        }
        self.state_of(&group).await
    }

    async fn confirm(&'static self, caller: Caller, Confirm { group: id, order }: Confirm) -> Result<Taken> {
        if !caller.is_vouched_for {
            return Err(Code::Forbidden.because("only the merchant's backend may confirm a seat, with `as`"));
        }
        // The second round finds the seat paid by this order, or no longer held.
        loop {
            let group = self.read(&id).await?;
            let first = group.seats.iter().find(|seat| seat.order == *order.id);
            let seat = first.or(group.seat_of(&caller.user).filter(|seat| seat.is_taken()));
            let seat = seat
                .ok_or(Code::Expired.because("the shopper holds no seat in this group; refund the order"))?;
            let fault = if seat.user != *caller.user {
                "order: it paid for another shopper's seat".into()
            } else if !seat.payment.is_empty() {
                "this campaign's seats are paid through the cashier".into()
            } else if seat.amount_fen != order.amount_fen.0 {
                format!("order.amount_fen: the seat costs {} fen", seat.amount_fen)
            } else if first.is_some() {
                return Ok(Taken::of(seat));
            } else if seat.status == SeatStatus::Paid {
                "order: the seat is already paid, by another order".into()
            } else {
                self.change(&id, Change::Pay(id.to_string(), seat.number, order.id.to_string())).await?;
                continue;
            };
            return Err(Code::Conflict.because(fault));
        }
    }

    /// A formed group has left Redis, so this is the ledger's affair alone.
    async fn refund(&self, Refund { group: id, user }: Refund) -> Result<Taken> {
        let mut transaction = events::begin(self.engine.ledger).await?;
        let group = Group::among(&mut transaction, &[&id]).await?.pop().ok_or_else(super::not_found)?;
        if group.status != Status::Formed {
            return Err(Code::Conflict.because("the group has not formed; a member of an open one leaves it"));
        }
        let seat = group
            .seat_of(&user)
            .filter(|seat| seat.is_taken())
            .ok_or(Code::NotFound.because("the user is no member"))?;
        if seat.refund_reason.is_empty() {
            let Seat { campaign, number, .. } = *seat;
            for cause in [Cause::Pickup { campaign, seat: number }, Cause::Seat { campaign, seat: number }] {
                if reward::take_back(&mut transaction, &cause.reward()).await? == TakenBack::Flagged {
                    return Err(
                        Code::AlreadyRedeemed.because("the member has used their code; reverse that first")
                    );
                }
            }
            let campaign = Record::read(&mut transaction, campaign).await?;
            let mut outcomes = Outcomes::new(&mut transaction, &campaign).await?;
            outcomes.refund_member(seat, clock::now_ms())?;
            outcomes.write(&mut transaction).await?;
            transaction.commit().await?;
        }
        Ok(Taken::of(seat).refunded())
    }
}

#[async_trait]
impl Purpose for Groups {
    fn purpose(&self) -> &'static str {
        KIND
    }

    async fn paid(&'static self, payment: &Payment) -> Result<()> {
        let (group, number) = payment.subject.split_once(':').context("the payment names no seat")?;
        let number: i64 = number.parse().map_err(anyhow::Error::from)?;

        if self.change(group, Change::Pay(group.into(), number, String::new())).await? {
            return Ok(());
        }
        let refund = NewTransfer::refund(&payment.id, &payment.user, payment.amount_fen, "too_late");
        Ok(self.payments.refund(vec![refund]).await?)
    }

    /// The seat lapses by itself.
    async fn closed(&'static self, _: &Payment) -> Result<()> {
        Ok(())
    }
}
