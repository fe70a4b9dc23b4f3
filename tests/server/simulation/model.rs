//! The queue's rules with no regard for speed. Each operation gives what the server must answer.

use std::collections::HashMap;

use serde_json::{Value, json};

const BOARD_ROWS: usize = 10;

/// The fields of a result, or the code of a refusal.
pub type Outcome = Result<Value, &'static str>;

#[derive(Clone, Copy)]
pub enum Boost {
    Places(usize),
    /// Longer than any run, so the model needs no clock: more boosts come first, then arrival.
    AnHour,
}

pub struct Rules {
    pub quota: usize,
    pub boost: Boost,
    pub max_per_ticket: usize,
    pub max_per_helper: usize,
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
    rules: Rules,
    /// Ticket number `n` is at index `n - 1`. `line` and `winners` hold indexes.
    tickets: Vec<Ticket>,
    line: Vec<usize>,
    winners: Vec<usize>,
    helps: Vec<Help>,
    releases: HashMap<String, (usize, usize)>,
}

impl Rules {
    pub fn to_json(&self) -> Value {
        let (unit, amount) = match self.boost {
            Boost::Places(places) => ("places", places),
            Boost::AnHour => ("seconds", 3600),
        };
        let boost = json!({unit: amount, "max_per_ticket": self.max_per_ticket, "max_per_helper": self.max_per_helper});
        json!({"quota": self.quota, "boost": boost})
    }
}

impl Model {
    pub fn new(rules: Rules) -> Self {
        Self {
            rules,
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

    pub fn join(&mut self, user: &str) -> Outcome {
        if self.remaining() == 0 {
            return Err("sold_out");
        }
        match self.latest_ticket(user).map(|index| self.tickets[index].status) {
            Some("waiting") => {}
            Some("won") => return Err("not_eligible"),
            _ => {
                self.line.push(self.tickets.len());
                self.tickets.push(Ticket { owner: user.to_owned(), status: "waiting", boosts: 0 });
            }
        }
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
        let released = count.min(self.line.len()).min(self.remaining());
        for index in self.line.drain(..released) {
            self.tickets[index].status = "won";
            self.winners.push(index);
        }
        if self.remaining() == 0 {
            self.line.drain(..).for_each(|index| self.tickets[index].status = "missed");
        }
        self.releases.insert(key.to_owned(), (count, released));
        Ok(json!({"released": released}))
    }

    pub fn ticket(&self, user: &str) -> Value {
        let Some(index) = self.latest_ticket(user) else {
            return json!({"status": "none", "number": null, "rank": null, "boosts": 0});
        };
        let Ticket { status, boosts, .. } = &self.tickets[index];
        let rank = self.place(index).map(|place| place + 1);
        json!({"status": status, "number": index + 1, "rank": rank, "boosts": boosts})
    }

    pub fn board(&self) -> Value {
        let row = |&index: &usize| {
            let initial = self.tickets[index].owner.chars().next().unwrap();
            json!({"number": index + 1, "name": format!("{initial}*")})
        };
        json!({
            "status": if self.remaining() == 0 { "ended" } else { "open" },
            "waiting": self.line.len(),
            "remaining": self.remaining(),
            "next": self.line.iter().take(BOARD_ROWS).map(row).collect::<Value>(),
            "winners": self.winners.iter().rev().take(BOARD_ROWS).map(row).collect::<Value>(),
        })
    }

    /// Everything that the user's `me` topic has carried.
    pub fn events(&self, user: &str) -> Value {
        let wins = self.winners.iter().filter(|&&index| self.tickets[index].owner == user);
        wins.map(|index| json!({"type": "won", "number": index + 1})).collect()
    }

    fn latest_ticket(&self, user: &str) -> Option<usize> {
        self.tickets.iter().rposition(|ticket| ticket.owner == user)
    }

    fn place(&self, index: usize) -> Option<usize> {
        self.line.iter().position(|&each| each == index)
    }
}
