//! The bare sweep's one queue. Nobody is boosted or leaves, so a rank is a subtraction.

use std::collections::HashMap;

use anyhow::{Context, Result};

/// The same estimate as the peer's, so that the frames are equally long.
const ETA_S_A_RANK: u64 = 6;

struct Watcher {
    connection: usize,
    number: u64,
    /// 0 once the ticket has won.
    shown_rank: u64,
}

#[derive(Default)]
pub struct Queue {
    push_prefix: String,
    number_by_user: HashMap<String, u64>,
    released: u64,
    watchers: Vec<Watcher>,
    /// The sweep goes round and round: a release adds one lap from wherever it stands.
    cursor: usize,
    visits_left: usize,
}

impl Queue {
    pub fn new(campaign: &str) -> Self {
        Self { push_prefix: format!(r#"{{"topic":"ticket:{campaign}","#), ..Self::default() }
    }

    pub fn join(&mut self, user: &str) -> String {
        let next_number = self.number_by_user.len() as u64 + 1;
        let number = *self.number_by_user.entry(user.to_owned()).or_insert(next_number);
        let mut json = String::new();
        write_state(&mut json, number, self.released);
        json
    }

    pub fn watch(&mut self, user: &str, connection: usize) -> Result<String> {
        let number = *self.number_by_user.get(user).context("the bare sweep serves only ticket holders")?;
        self.watchers.push(Watcher { connection, number, shown_rank: number.saturating_sub(self.released) });
        if !self.is_swept() {
            self.visits_left += 1;
        }
        let mut json = String::from("{");
        write_seq_and_state(&mut json, number, self.released);
        Ok(json)
    }

    pub fn release(&mut self, count: u64) {
        self.released = self.released.saturating_add(count).min(self.number_by_user.len() as u64);
        self.visits_left = self.watchers.len();
    }

    pub fn is_swept(&self) -> bool {
        self.visits_left == 0
    }

    /// Visits up to `stride` watchers, and pushes to each whose rank has changed.
    pub fn sweep(&mut self, stride: usize, mut push: impl FnMut(usize, &str)) {
        let mut json = self.push_prefix.clone();
        for _ in 0..stride.min(self.visits_left) {
            let watcher = &mut self.watchers[self.cursor];
            let rank = watcher.number.saturating_sub(self.released);
            if std::mem::replace(&mut watcher.shown_rank, rank) != rank {
                json.truncate(self.push_prefix.len());
                write_seq_and_state(&mut json, watcher.number, self.released);
                push(watcher.connection, &json);
            }
            self.cursor = (self.cursor + 1) % self.watchers.len();
            self.visits_left -= 1;
        }
    }
}

/// Ends an object that the caller has opened.
fn write_seq_and_state(json: &mut String, number: u64, released: u64) {
    write_field(json, r#""seq":"#, released);
    json.push_str(r#","state":"#);
    write_state(json, number, released);
    json.push('}');
}

fn write_state(json: &mut String, number: u64, released: u64) {
    if number > released {
        write_field(json, r#"{"status":"waiting","number":"#, number);
        write_field(json, r#","rank":"#, number - released);
        write_field(json, r#","eta_s":"#, (number - released) * ETA_S_A_RANK);
    } else {
        write_field(json, r#"{"status":"won","number":"#, number);
        json.push_str(r#","rank":null,"eta_s":null"#);
    }
    json.push_str(r#","boosts":0}"#);
}

fn write_field(json: &mut String, lead: &str, value: u64) {
    json.push_str(lead);
    json.push_str(itoa::Buffer::new().format(value));
}
