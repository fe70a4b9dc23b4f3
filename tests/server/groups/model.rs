//! The rules of a group buy, written as plainly as possible.

use serde_json::{Value, json};

pub const SIZE: usize = 4;
pub const MIN_SIZE: usize = 2;
pub const STOCK: i64 = 50;
pub const MAX_PER_USER: i64 = 7;

/// Groups and seats are named by the order in which they were made.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    Open { user: usize, units: i64 },
    Join { user: usize, units: i64, group: usize },
    Pay { seat: usize },
    Leave { user: usize, group: usize },
    Lapse { seat: usize },
    Expire { group: usize },
}

#[derive(Clone, Copy, PartialEq)]
pub enum SeatStatus {
    Held,
    Paid,
    Gone,
}

#[derive(Clone)]
pub struct Seat {
    pub user: usize,
    pub group: usize,
    pub units: i64,
    pub status: SeatStatus,
    pub has_paid: bool,
}

#[derive(Clone, Default)]
pub struct Model {
    /// Each group's status.
    pub groups: Vec<&'static str>,
    pub seats: Vec<Seat>,
}

impl Model {
    /// An open or a join gives its seat; a refusal gives its code.
    pub fn apply(&mut self, step: Step) -> Result<Option<usize>, &'static str> {
        match step {
            Step::Open { user, units } => {
                let seat = self.seat(user, units, self.groups.len())?;
                self.groups.push("open");
                return Ok(Some(seat));
            }
            Step::Join { user, units, group } => return self.join(user, units, group).map(Some),
            Step::Pay { seat } => self.pay(seat),
            Step::Leave { user, group } => match self.live_seat(user, group) {
                Some(_) if self.groups[group] == "formed" => return Err("conflict"),
                Some(seat) => self.free(seat),
                None => {}
            },
            Step::Lapse { seat } if self.seats[seat].status == SeatStatus::Held => self.free(seat),
            Step::Expire { group } if self.groups[group] == "open" => self.resolve(group),
            Step::Lapse { .. } | Step::Expire { .. } => {}
        }
        Ok(None)
    }

    /// What the group's topic must show.
    pub fn state(&self, group: usize) -> Value {
        let status = self.groups[group];
        if status == "failed" {
            return json!({"status": status, "held": 0});
        }
        let member = |seat: &Seat| json!({"units": seat.units, "status": if seat.status == SeatStatus::Paid { "paid" } else { "held" }});
        json!({
            "status": status,
            "filled": self.count(group, SeatStatus::Paid),
            "held": self.count(group, SeatStatus::Held),
            "members": self.live().filter(|seat| seat.group == group).map(member).collect::<Vec<_>>(),
        })
    }

    pub fn board(&self) -> Value {
        let open_groups = self.groups.iter().filter(|status| **status == "open").count();
        json!({"remaining": self.remaining(), "open_groups": open_groups})
    }

    /// The paid seats of the groups with this status.
    pub fn paid_in(&self, status: &str) -> impl Iterator<Item = &Seat> {
        self.live().filter(move |seat| seat.has_paid && self.groups[seat.group] == status)
    }

    fn join(&mut self, user: usize, units: i64, group: usize) -> Result<usize, &'static str> {
        let taken = self.live().filter(|seat| seat.group == group).count();
        match (self.live_seat(user, group), self.groups[group]) {
            (Some(seat), _) => Ok(seat),
            (None, "failed") => Err("expired"),
            (None, "open") if taken < SIZE => self.seat(user, units, group),
            (None, _) => Err("full"),
        }
    }

    fn seat(&mut self, user: usize, units: i64, group: usize) -> Result<usize, &'static str> {
        let bought: i64 = self.live().filter(|seat| seat.user == user).map(|seat| seat.units).sum();
        if bought + units > MAX_PER_USER {
            return Err("limit_reached");
        }
        if units > self.remaining() {
            return Err("sold_out");
        }
        self.seats.push(Seat { user, group, units, status: SeatStatus::Held, has_paid: false });
        Ok(self.seats.len() - 1)
    }

    fn pay(&mut self, seat: usize) {
        let seat = &mut self.seats[seat];
        seat.has_paid = true;
        if seat.status == SeatStatus::Held {
            seat.status = SeatStatus::Paid;
            let group = seat.group;
            if self.count(group, SeatStatus::Paid) == SIZE {
                self.resolve(group);
            }
        }
    }

    fn free(&mut self, seat: usize) {
        self.seats[seat].status = SeatStatus::Gone;
        let group = self.seats[seat].group;
        if !self.live().any(|seat| seat.group == group) {
            self.resolve(group);
        }
    }

    fn resolve(&mut self, group: usize) {
        let forms = self.count(group, SeatStatus::Paid) >= MIN_SIZE;
        self.groups[group] = if forms { "formed" } else { "failed" };
        for seat in self.seats.iter_mut().filter(|seat| seat.group == group) {
            if !forms || seat.status == SeatStatus::Held {
                seat.status = SeatStatus::Gone;
            }
        }
    }

    fn live(&self) -> impl Iterator<Item = &Seat> {
        self.seats.iter().filter(|seat| seat.status != SeatStatus::Gone)
    }

    fn live_seat(&self, user: usize, group: usize) -> Option<usize> {
        let is_theirs = |seat: &Seat| (seat.user, seat.group) == (user, group);
        self.seats.iter().position(|seat| is_theirs(seat) && seat.status != SeatStatus::Gone)
    }

    fn count(&self, group: usize, status: SeatStatus) -> usize {
        self.seats.iter().filter(|seat| seat.group == group && seat.status == status).count()
    }

    fn remaining(&self) -> i64 {
        STOCK - self.live().map(|seat| seat.units).sum::<i64>()
    }
}
