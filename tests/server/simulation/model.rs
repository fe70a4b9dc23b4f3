//! The queue's rules with no regard for speed. Each operation gives what the server must answer.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use serde_json::{Value, json};

use super::rules::{Boost, HOUR_S, Mode, Order, Rules};

const BOARD_ROWS: usize = 10;

/// The fields of a result, or the code of a refusal.
pub type Outcome = Result<Value, &'static str>;

/// What the campaigns of a series share. A lone campaign has one to itself.
#[derive(Default)]
pub struct Shared {
    max_wins_per_user: Option<usize>,
    /// The winner and the event of each win.
    wins: Vec<(String, Value)>,
    orders: HashSet<String>,
}

struct Ticket {
    owner: String,
    status: &'static str,
    boosts: usize,
}

struct Help {
    helper: String,
    owner: String,
}

pub struct Model {
    pub rules: Rules,
    shared: Rc<RefCell<Shared>>,
    status: &'static str,
    /// Ticket number `n` is at index `n - 1`. `line` and `winners` hold indexes.
    tickets: Vec<Ticket>,
    line: Vec<usize>,
    winners: Vec<usize>,
    helps: Vec<Help>,
    releases: HashMap<String, (usize, usize)>,
}

impl Shared {
    pub fn with_cap(max_wins_per_user: usize) -> Self {
        Self { max_wins_per_user: Some(max_wins_per_user), ..Self::default() }
    }
}

impl Model {
    pub fn new(rules: Rules, shared: Rc<RefCell<Shared>>) -> Self {
        Self {
            rules,
            shared,
            status: "open",
            tickets: vec![],
            line: vec![],
            winners: vec![],
            helps: vec![],
            releases: HashMap::new(),
        }
    }

    pub fn remaining(&self) -> usize {
        self.rules.quota - self.winners.len()
    }

    pub fn winners(&self) -> usize {
        self.winners.len()
    }

    pub fn is_paused(&self) -> bool {
        self.status == "paused"
    }

    pub fn join(&mut self, user: &str, order: Option<&Order>) -> Outcome {
        match (self.latest_ticket(user).map(|index| self.tickets[index].status), self.status) {
            (Some("waiting"), _) => return Ok(self.ticket(user)),
            _ if self.remaining() == 0 => return Err("sold_out"),
            (_, "paused" | "ended") => return Err("not_open"),
            (Some("won" | "disqualified"), _) => return Err("not_eligible"),
            _ if self.is_at_the_cap(user) => return Err("not_eligible"),
            _ => {}
        }
        if let Some(min_spend_fen) = self.rules.min_spend_fen {
            let order = order.filter(|order| order.in_our_store && order.amount_fen >= min_spend_fen);
            if !order.is_some_and(|order| self.shared.borrow_mut().orders.insert(order.id.clone())) {
                return Err("not_eligible");
            }
        }
        self.line.push(self.tickets.len());
        self.tickets.push(Ticket { owner: user.to_owned(), status: "waiting", boosts: 0 });
        Ok(self.ticket(user))
    }

    pub fn leave(&mut self, user: &str) -> Outcome {
        if let Some(place) = self.latest_ticket(user).and_then(|index| self.place(index)) {
            self.tickets[self.line.remove(place)].status = "left";
        }
        Ok(self.ticket(user))
    }

    pub fn boost(&mut self, helper: &str, number: usize) -> Outcome {
        let index = number - 1;
        let from = self.place(index).ok_or("not_waiting")?;
        let owner = self.tickets[index].owner.clone();
        if owner == helper {
            return Err("self_boost");
        }
        if self.helps.iter().any(|help| help.helper == helper && help.owner == owner) {
            return Err("already_boosted");
        }
        let received = self.helps.iter().filter(|help| help.owner == owner).count();
        let given = self.helps.iter().filter(|help| help.helper == helper).count();
        if received >= self.rules.max_per_ticket || given >= self.rules.max_per_helper {
            return Err("limit_reached");
        }
        if self.is_paused() {
            return Err("not_open");
        }
        self.helps.push(Help { helper: helper.to_owned(), owner });
        self.tickets[index].boosts += 1;
        match self.rules.boost {
            Boost::Places(places) => self.line[from.saturating_sub(places)..=from].rotate_right(1),
            Boost::AnHour => self.line.sort_by_key(|&each| (usize::MAX - self.tickets[each].boosts, each)),
        }
        Ok(json!({"from_rank": from + 1, "to_rank": self.place(index).map(|place| place + 1)}))
    }

    pub fn release(&mut self, count: usize, key: &str) -> Outcome {
        if let Some(&(first_count, released)) = self.releases.get(key) {
            return if count == first_count { Ok(json!({"released": released})) } else { Err("conflict") };
        }
        if self.is_paused() {
            return Err("not_open");
        }
        let released = self.release_eligible(count);
        self.releases.insert(key.to_owned(), (count, released));
        Ok(json!({"released": released}))
    }

    /// What the server does by itself after a change. Tells whether there was anything to do.
    pub fn settle(&mut self) -> bool {
        let waiting = self.line.len();
        if self.status == "open" && matches!(self.rules.release.mode, Mode::Auto | Mode::Paced) {
            self.release_eligible(usize::MAX);
        }
        self.line.len() < waiting
    }

    pub fn set_paused(&mut self, paused: bool) -> Outcome {
        self.status = if paused { "paused" } else { "open" };
        Ok(json!({"status": self.status}))
    }

    pub fn set_quota(&mut self, quota: usize) -> Outcome {
        if quota < self.winners() {
            return Err("conflict");
        }
        self.rules.quota = quota;
        Ok(json!({"queue": {"quota": quota}}))
    }

    pub fn end(&mut self) -> Outcome {
        if self.rules.release.mode == Mode::AtClose {
            self.release_eligible(usize::MAX);
        }
        self.close();
        Ok(json!({"status": "ended"}))
    }

    pub fn move_to(&mut self, number: usize, to_rank: usize) -> Outcome {
        let from = self.place(number - 1).ok_or("not_waiting")?;
        let to_rank = to_rank.min(self.line.len());
        let index = self.line.remove(from);
        self.line.insert(to_rank - 1, index);
        Ok(json!({"from_rank": from + 1, "to_rank": to_rank}))
    }

    pub fn disqualify(&mut self, number: usize) -> Outcome {
        let index = number - 1;
        let is_latest = self.latest_ticket(&self.tickets[index].owner) == Some(index);
        if !is_latest || matches!(self.tickets[index].status, "won" | "missed") {
            return Err("not_waiting");
        }
        self.line.retain(|&each| each != index);
        self.tickets[index].status = "disqualified";
        Ok(json!({"status": "disqualified", "number": number}))
    }

    pub fn clear(&mut self) -> Outcome {
        Ok(json!({"cleared": self.remove("missed", |_| true)}))
    }

    /// Takes the tickets of the chosen users out of the line, and counts them.
    pub fn remove(&mut self, status: &'static str, chosen: impl Fn(&str) -> bool) -> usize {
        let removed: Vec<_> =
            self.line.extract_if(.., |&mut index| chosen(&self.tickets[index].owner)).collect();
        removed.iter().for_each(|&index| self.tickets[index].status = status);
        removed.len()
    }

    pub fn ticket(&self, user: &str) -> Value {
        let Some(index) = self.latest_ticket(user) else {
            return json!({"status": "none", "number": null, "rank": null, "boosts": 0});
        };
        let Ticket { status, boosts, .. } = &self.tickets[index];
        let rank = self.place(index).map(|place| place + 1);
        let mut ticket = json!({"status": status, "number": index + 1, "rank": rank, "boosts": boosts});
        let is_in_reach = rank.is_some_and(|rank| rank <= self.remaining());
        if !is_in_reach || self.is_paused() || *boosts < self.rules.release.min_boosts {
            ticket["eta_s"] = Value::Null;
        }
        ticket
    }

    pub fn board(&self) -> Value {
        let row = |&index: &usize| {
            let initial = self.tickets[index].owner.chars().next().unwrap();
            json!({"number": index + 1, "name": format!("{initial}*")})
        };
        json!({
            "status": self.status,
            "waiting": self.line.len(),
            "remaining": self.remaining(),
            "next": self.line.iter().take(BOARD_ROWS).map(row).collect::<Value>(),
            "winners": self.winners.iter().rev().take(BOARD_ROWS).map(row).collect::<Value>(),
        })
    }

    /// Everything that the user's `me` topic has carried.
    pub fn events(&self, user: &str) -> Value {
        let shared = self.shared.borrow();
        shared.wins.iter().filter(|(winner, _)| winner == user).map(|(_, event)| event.clone()).collect()
    }

    fn release_eligible(&mut self, count: usize) -> usize {
        let (before, count) = (self.winners(), count.min(self.remaining()));
        while self.winners() < before + count
            && let Some(place) = self.line.iter().position(|&index| self.is_eligible(&self.tickets[index]))
        {
            let index = self.line.remove(place);
            let owner = self.tickets[index].owner.clone();
            if self.is_at_the_cap(&owner) {
                self.tickets[index].status = "missed";
            } else {
                self.tickets[index].status = "won";
                self.winners.push(index);
                self.shared.borrow_mut().wins.push((owner, json!({"type": "won", "number": index + 1})));
            }
        }
        if self.remaining() == 0 {
            self.close();
        }
        self.winners() - before
    }

    fn close(&mut self) {
        self.status = "ended";
        self.remove("missed", |_| true);
    }

    fn is_eligible(&self, ticket: &Ticket) -> bool {
        let waited_s = match self.rules.boost {
            Boost::Places(_) => 0,
            Boost::AnHour => ticket.boosts * HOUR_S,
        };
        ticket.boosts >= self.rules.release.min_boosts && waited_s >= self.rules.release.min_wait_s
    }

    fn is_at_the_cap(&self, user: &str) -> bool {
        let wins = self.events(user).as_array().map_or(0, Vec::len);
        self.shared.borrow().max_wins_per_user.is_some_and(|cap| wins >= cap)
    }

    fn latest_ticket(&self, user: &str) -> Option<usize> {
        self.tickets.iter().rposition(|ticket| ticket.owner == user)
    }

    fn place(&self, index: usize) -> Option<usize> {
        self.line.iter().position(|&each| each == index)
    }
}
