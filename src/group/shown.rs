//! What anyone may see of a group.

use schemars::JsonSchema;
use serde::Serialize;

use super::rows::{Group, SeatStatus, Status};
use crate::{
    campaign::Counts,
    protocol::{Id, Masked},
};

#[derive(Clone, Serialize, JsonSchema)]
pub struct Member {
    #[serde(skip)]
    pub seat: i64,
    pub name: Masked,
    pub units: i64,
    pub status: SeatStatus,
    pub leader: bool,
}

/// The state of the `group` topic.
#[derive(Clone, Serialize, JsonSchema)]
#[schemars(rename = "GroupState")]
pub struct State {
    pub campaign: Id,
    pub status: Status,
    pub size: i64,
    pub filled: i64,
    pub held: i64,
    pub expires_at_ms: i64,
    pub members: Vec<Member>,
    /// That of the seat that opened it.
    #[serde(skip)]
    pub number: i64,
}

/// An open group in a list.
#[derive(Serialize, JsonSchema)]
pub struct Summary {
    group: String,
    size: i64,
    filled: i64,
    held: i64,
    expires_at_ms: i64,
    leader: Masked,
}

impl State {
    /// Works out the counts and the leader: the opener while seated, else the earliest to have paid.
    pub fn recount(&mut self, counts: Counts) {
        let places = |status| {
            let members = self.members.iter().filter(|member| member.status == status);
            members.map(|member| if counts == Counts::Units { member.units } else { 1 }).sum()
        };
        (self.filled, self.held) = (places(SeatStatus::Paid), places(SeatStatus::Held));
        let leader = self
            .members
            .iter()
            .position(|member| member.seat == self.number || member.status == SeatStatus::Paid);
        self.members
            .iter_mut()
            .enumerate()
            .for_each(|(index, member)| member.leader = index == leader.unwrap_or(0));
    }

    pub fn leader(&self) -> Masked {
        self.members.iter().find(|member| member.leader).map_or(Masked::of(""), |member| member.name)
    }

    pub fn summary(&self, id: &str) -> Summary {
        let Self { size, filled, held, expires_at_ms, .. } = *self;
        Summary { group: id.into(), size, filled, held, expires_at_ms, leader: self.leader() }
    }
}

impl Group {
    pub fn state(&self, campaign: &Id, counts: Counts) -> State {
        let members = self.seats.iter().filter(|seat| seat.is_taken()).map(|seat| Member {
            seat: seat.number,
            name: Masked::of(&seat.name),
            units: seat.units,
            status: seat.status,
            leader: false,
        });
        let Self { status, size, expires_at_ms, number, .. } = *self;
        let mut state = State {
            campaign: campaign.clone(),
            status,
            size,
            filled: 0,
            held: 0,
            expires_at_ms,
            members: members.collect(),
            number,
        };
        state.recount(counts);
        state
    }
}
