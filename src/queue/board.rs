//! The state of a queue's `board` topic.

use schemars::JsonSchema;
use serde::Serialize;

use super::line::{BOARD_ROWS, Line};
use crate::{
    campaign::Status,
    protocol::{Masked, frame::to_json},
};

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "BoardRow")]
struct Row {
    number: u32,
    name: Masked,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct RecentBoost {
    pub number: u32,
    pub name: Masked,
    pub by: Masked,
    pub at_ms: i64,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "QueueBoard")]
pub struct Board {
    #[serde(serialize_with = "Status::serialize_shown")]
    status: Status,
    waiting: usize,
    remaining: i64,
    next: Vec<Row>,
    winners: Vec<Row>,
    boosts: Vec<RecentBoost>,
}

pub fn encode(line: &Line) -> Vec<u8> {
    let row = |number| Some(Row { number, name: line.ticket(number)?.name });
    to_json(&line.header.as_ref().map(|header| Board {
        status: header.life.status,
        waiting: line.waiting(),
        remaining: header.remaining(),
        next: line.waiting_after(0).take(BOARD_ROWS).filter_map(row).collect(),
        winners: line.winners.iter().copied().filter_map(row).collect(),
        boosts: line.boosts.iter().copied().collect(),
    }))
}
