//! A queue's tickets in memory, with each one's rank a lookup away.

use std::collections::VecDeque;

use anyhow::{Context, Result, ensure};
use hashbrown::HashTable;

use super::{
    board::RecentBoost,
    facts::Header,
    ranking::{Place, Ranking},
    standing::{Standing, Status},
};
use crate::{
    campaign, clock,
    protocol::{Masked, frame::write_json},
    push::{UNRANKED, View, Viewer},
};

/// How many of the next and of the latest winners a board shows.
pub const BOARD_ROWS: usize = 10;
pub const BOARD_BOOSTS: usize = 5;

/// Packed, since a mirror may hold millions.
#[repr(C, packed)]
pub struct Ticket {
    pub owner: Viewer,
    pub order_key: i64,
    pub joined_at: Instant48,
    pub name: Masked,
    pub boosts: u16,
    pub status: Status,
}

/// Unix milliseconds in 48 bits, which last until the year 10889.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct Instant48(u16, u32);

impl Instant48 {
    pub fn from_ms(ms: i64) -> Self {
        Self((ms >> 32) as u16, ms as u32)
    }

    fn ms(self) -> i64 {
        i64::from(self.0) << 32 | i64::from(self.1)
    }
}

#[derive(Default)]
pub struct Line {
    pub seq: i64,
    /// None until loaded.
    pub header: Option<Header>,
    /// By number, from 1.
    tickets: Vec<Ticket>,
    /// The number of each user's latest ticket.
    latest: HashTable<u32>,
    ranking: Ranking,
    /// The latest first.
    pub winners: VecDeque<u32>,
    pub boosts: VecDeque<RecentBoost>,
}

impl Line {
    pub fn with_capacity(tickets: usize) -> Self {
        Self {
            tickets: Vec::with_capacity(tickets),
            latest: HashTable::with_capacity(tickets),
            ..Self::default()
        }
    }

    pub fn ticket(&self, number: u32) -> Option<&Ticket> {
        self.tickets.get((number as usize).checked_sub(1)?)
    }

    pub fn ticket_mut(&mut self, number: u32) -> Result<&mut Ticket> {
        self.tickets.get_mut((number as usize).wrapping_sub(1)).with_context(|| format!("no ticket {number}"))
    }

    pub fn number_of(&self, viewer: Viewer) -> Option<u32> {
        self.latest
            .find(viewer.spread(), |&number| viewer == { self.tickets[number as usize - 1].owner })
            .copied()
    }

    /// Adds the next ticket.
    pub fn add(&mut self, number: u32, ticket: Ticket) -> Result<()> {
        ensure!(number as usize == self.tickets.len() + 1, "ticket {number} is out of turn");
        if ticket.status == Status::Waiting {
            self.ranking.insert(Place { order_key: ticket.order_key, number });
        }
        let owner = ticket.owner;
        self.tickets.push(ticket);
        let owner_of = |number: &u32| self.tickets[*number as usize - 1].owner;
        self.latest
            .entry(owner.spread(), |held| owner_of(held) == owner, |held| owner_of(held).spread())
            .insert(number);
        Ok(())
    }

    /// Returns the rank that the ticket had, if it was in line.
    pub fn take_out(&mut self, number: u32) -> Result<Option<u32>> {
        let place = Place { order_key: self.ticket_mut(number)?.order_key, number };
        Ok(self.ranking.remove(place))
    }

    /// Returns the ticket's new rank.
    pub fn put_back(&mut self, number: u32, order_key: i64) -> Result<u32> {
        self.ticket_mut(number)?.order_key = order_key;
        Ok(self.ranking.insert(Place { order_key, number }))
    }

    pub fn note_boost(&mut self, number: u32, helper_name: &str, at_ms: i64) -> Result<()> {
        let boost =
            RecentBoost { number, name: self.ticket_mut(number)?.name, by: Masked::of(helper_name), at_ms };
        self.boosts.push_front(boost);
        self.boosts.truncate(BOARD_BOOSTS);
        Ok(())
    }

    pub fn clear(&mut self) {
        self.ranking = Ranking::default();
    }

    pub fn waiting(&self) -> usize {
        self.ranking.len()
    }

    pub fn waiting_after(&self, rank: u32) -> impl Iterator<Item = u32> {
        self.ranking.after(rank).map(|place| place.number)
    }

    pub fn standing(&self, number: u32) -> Standing {
        self.standing_near(number, 0, clock::now_ms())
    }

    fn standing_near(&self, number: u32, earlier_rank: u32, now_ms: i64) -> Standing {
        let (Some(ticket), Some(header)) = (self.ticket(number), &self.header) else {
            return Standing::default();
        };
        let status = match ticket.status {
            Status::Waiting if header.has_dropped(number) => Status::Missed,
            Status::Waiting => {
                let rank =
                    self.ranking.rank_near(Place { order_key: ticket.order_key, number }, earlier_rank);
                return header.standing(
                    (number, rank.unwrap_or(UNRANKED), ticket.boosts, ticket.joined_at.ms()),
                    now_ms,
                );
            }
            settled => settled,
        };
        Standing { status, number: Some(number), rank: None, eta_s: None, boosts: ticket.boosts }
    }
}

impl Header {
    /// Whether an end or a clearing came after this ticket, which has then missed unless it was settled.
    pub fn has_dropped(&self, number: u32) -> bool {
        self.life.status == campaign::Status::Ended || number <= self.progress.cleared_through
    }
}

impl View for Line {
    type Shown = Standing;

    fn seq(&self) -> i64 {
        self.seq
    }

    fn show(&self, viewer: Viewer) -> Standing {
        self.number_of(viewer).map(|number| self.standing(number)).unwrap_or_default()
    }

    /// A ticket that is still waiting is still its owner's latest.
    fn show_again(&self) -> impl Fn(Viewer, &Standing) -> Standing {
        let now_ms = clock::now_ms();
        move |viewer, shown| {
            let same =
                shown.number.zip(shown.rank).map(|(number, rank)| self.standing_near(number, rank, now_ms));
            same.filter(|same| same.status == Status::Waiting).unwrap_or_else(|| self.show(viewer))
        }
    }

    fn rank(shown: &Standing) -> u32 {
        shown.rank.unwrap_or(UNRANKED)
    }

    fn write_state(&self, shown: &Standing, out: &mut Vec<u8>) {
        write_json(out, shown);
    }
}
