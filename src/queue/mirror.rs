//! Keeps a queue's line current, and tells the sweep which ranks each fact touched.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    board,
    facts::{Fact, Header},
    line::{BOARD_BOOSTS, BOARD_ROWS, Instant48, Line, Ticket},
    presence::Presence,
    standing::Status,
};
use crate::{
    campaign::{self, Campaign, Spec},
    engine::{Engine, Entry},
    feed::Mirror,
    ledger::{Session, from_word, params},
    metrics::METRICS,
    protocol::{Masked, frame::to_json},
    push::{Audience, Changes, Shared, UNRANKED, Viewer},
};

pub struct QueueMirror {
    campaign: Arc<Campaign>,
    pub tickets: Arc<Audience<Line>>,
    pub board: Arc<Audience<Shared>>,
    presence: Arc<Presence>,
}

/// The event of the `ticket` topic.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[schemars(rename = "TicketEvent")]
pub enum Boosted {
    Boosted { by: Masked, from_rank: u32, to_rank: u32 },
}

type TicketRow = (String, String, String, i64, i64, i64);

impl QueueMirror {
    pub fn new(engine: &'static Engine, campaign: Arc<Campaign>) -> Self {
        let tickets = Audience::new(&format!("ticket:{}", campaign.id), Line::default());
        let board = Audience::new(&format!("board:{}", campaign.id), Shared::default());
        let presence = Arc::new(Presence::new(engine, campaign.clone(), tickets.clone()));
        Self { campaign, tickets, board, presence }
    }

    pub fn note_poll(&self, viewer: Viewer) {
        self.presence.note_poll(viewer);
    }

    fn after_change(&self) {
        let line = self.tickets.view();
        self.board.set(line.seq, board::encode(&line));
        self.presence.follow(line.header.as_ref());
        METRICS.queue_length.get_or_create(&self.label()).set(line.waiting() as i64);
    }

    fn label(&self) -> [(&'static str, String); 1] {
        [("campaign", self.campaign.id.to_string())]
    }
}

impl Drop for QueueMirror {
    fn drop(&mut self) {
        METRICS.queue_length.remove(&self.label());
    }
}

#[async_trait]
impl Mirror for QueueMirror {
    async fn load(&self, snapshot: &mut Session) -> Result<()> {
        let (seq, header) = Header::read(snapshot, self.campaign.number).await?;
        let (mut loaded, mut number) = (Line::with_capacity(header.progress.last_number as usize), 0);
        // Numbers have no gaps, which saves reading a column.
        let sql = "SELECT user_id, name, status, order_key, boosts, joined_at_ms FROM tickets WHERE campaign = ? ORDER BY number";
        let add = |(user, name, status, order_key, boosts, joined_at_ms): TicketRow| {
            number += 1;
            let status = match from_word(&status)? {
                Status::Waiting if header.has_dropped(number) => Status::Missed,
                status => status,
            };
            let (owner, name, joined_at) =
                (Viewer::of(&user), Masked::of(&name), Instant48::from_ms(joined_at_ms));
            loaded.add(number, Ticket { owner, order_key, joined_at, name, boosts: boosts as u16, status })
        };
        snapshot.each(sql, params![self.campaign.number], add).await?;
        ensure!(number == header.progress.last_number, "the ledger holds {number} of the queue's tickets");
        let sql = "SELECT number FROM tickets WHERE campaign = ? AND status = 'won' AND win_number > ? ORDER BY win_number DESC";
        let winners: Vec<(i64,)> =
            snapshot.all(sql, params![self.campaign.number, header.progress.won - BOARD_ROWS as i64]).await?;
        let sql =
            "SELECT ticket, helper_name, at_ms FROM boosts WHERE campaign = ? ORDER BY at_ms DESC LIMIT ?";
        let latest: Vec<(i64, String, i64)> =
            snapshot.all(sql, params![self.campaign.number, BOARD_BOOSTS as i64]).await?;
        latest
            .iter()
            .rev()
            .try_for_each(|(number, name, at_ms)| loaded.note_boost(*number as u32, name, *at_ms))?;

        (loaded.seq, loaded.header) = (seq, Some(header));
        loaded.winners = winners.into_iter().map(|(number,)| number as u32).collect();

        self.tickets.change(|line, changes| {
            *line = loaded;
            changes.touch_everyone();
        });
        self.after_change();
        Ok(())
    }

    fn apply(&self, entry: &Entry) -> Result<()> {
        let facts = entry.facts()?;
        self.tickets.change(|line, changes| {
            line.seq = entry.seq;
            facts.into_iter().try_for_each(|fact| apply_fact(line, changes, fact, entry.at_ms))
        })?;
        self.after_change();
        Ok(())
    }

    fn watchers(&self) -> usize {
        self.tickets.watchers() + self.board.watchers()
    }

    fn is_final(&self) -> bool {
        self.tickets
            .view()
            .header
            .as_ref()
            .is_some_and(|header| header.life.status == campaign::Status::Ended)
    }
}

fn apply_fact(line: &mut Line, changes: &mut Changes, fact: Fact, at_ms: i64) -> Result<()> {
    match fact {
        Fact::Joined { number, user, name, order_key, .. } => {
            let (owner, name, status) = (Viewer::of(user), Masked::of(name), Status::Waiting);
            line.add(
                number,
                Ticket { owner, order_key, joined_at: Instant48::from_ms(at_ms), name, boosts: 0, status },
            )?;
            changes.touch(UNRANKED..=UNRANKED);
        }
        Fact::Boosted(boost) => {
            shift(line, changes, boost.number, boost.order_key)?;
            let ticket = line.ticket_mut(boost.number)?;
            ticket.boosts = boost.boosts;
            let (by, from_rank, to_rank) = (Masked::of(boost.helper_name), boost.from_rank, boost.to_rank);
            changes.tell(ticket.owner, to_json(&Boosted::Boosted { by, from_rank, to_rank }));
            line.note_boost(boost.number, boost.helper_name, at_ms)?;
        }
        Fact::Unboosted { number, order_key, .. } => {
            shift(line, changes, number, order_key)?;
            line.ticket_mut(number)?.boosts = 0;
        }
        Fact::Moved { number, order_key } => shift(line, changes, number, order_key)?,
        Fact::Settled { number, status, .. } => {
            changes.touch(line.take_out(number)?.unwrap_or(UNRANKED)..=UNRANKED);
            line.ticket_mut(number)?.status = status;
            if status == Status::Won {
                line.winners.push_front(number);
                line.winners.truncate(BOARD_ROWS);
                // The estimates of those who were passed over change too.
                changes.touch_everyone();
            }
        }
        Fact::Campaign(fact) => {
            if let (campaign::Fact::Configured { spec, .. }, Some(Header { terms, .. })) =
                (fact, &mut line.header)
            {
                *terms = serde_json::from_str::<Spec>(&spec)?.terms(terms.max_wins);
            }
            changes.touch_everyone();
        }
        Fact::Progressed(life, progress) => {
            let header = line.header.as_mut().context("the mirror is not loaded")?;
            let was_cleared = progress.cleared_through != header.progress.cleared_through;
            (header.life, header.progress) = (life, progress);
            if was_cleared || life.status == campaign::Status::Ended {
                line.clear();
                changes.touch_everyone();
            }
        }
        Fact::Ordered { .. } | Fact::Risk(_) | Fact::Neared { .. } | Fact::Keyed { .. } => {}
    }
    Ok(())
}

fn shift(line: &mut Line, changes: &mut Changes, number: u32, order_key: i64) -> Result<()> {
    let from_rank = line.take_out(number)?.with_context(|| format!("ticket {number} is not in line"))?;
    let to_rank = line.put_back(number, order_key)?;
    changes.touch(from_rank.min(to_rank)..=from_rank.max(to_rank));
    Ok(())
}
