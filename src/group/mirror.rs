//! A campaign's open groups in memory, fullest first, each with its watchers.

use std::{
    collections::{BTreeSet, HashMap, VecDeque},
    sync::{Arc, Weak},
};

use anyhow::{Context, Result};
use async_trait::async_trait;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    facts::{Fact, Header},
    rows::{Group, SeatStatus, Status},
    shown::{Member, State, Summary},
};
use crate::{
    campaign::{self, Campaign, Counts, GroupRules, Spec},
    engine::Entry,
    feed::Mirror,
    ledger::{Session, params},
    protocol::{Masked, frame::to_json},
    push::{Audience, Shared},
};

const BOARD_ROWS: usize = 10;

#[derive(Clone, Serialize, JsonSchema)]
struct Formed {
    size: i64,
    leader: Masked,
    #[serde(skip)]
    leaders_seat: Option<i64>,
    at_ms: i64,
}

impl Formed {
    fn of(state: &State, at_ms: i64) -> Self {
        let leaders_seat = state.members.iter().find(|member| member.leader).map(|member| member.seat);
        Self { size: state.filled, leader: state.leader(), leaders_seat, at_ms }
    }
}

/// The state of a group campaign's `board` topic.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "GroupBoard")]
pub struct Board {
    #[serde(serialize_with = "campaign::Status::serialize_shown")]
    status: campaign::Status,
    /// Units in stock.
    remaining: i64,
    open_groups: usize,
    groups: Vec<Summary>,
    formed: VecDeque<Formed>,
}

/// Sorts the group that needs the fewest more first, then the oldest.
pub type Fullness = (i64, i64);

fn fullness(state: &State) -> Fullness {
    (state.size - state.filled, state.number)
}

#[derive(Default)]
struct GroupBuy {
    seq: i64,
    header: Option<Header>,
    /// With the seq of each one's last change.
    open: HashMap<Arc<str>, (i64, State)>,
    by_fullness: BTreeSet<(Fullness, Arc<str>)>,
    formed: VecDeque<Formed>,
    /// An audience lives as long as a request or a subscription holds it.
    audiences: HashMap<Arc<str>, Weak<Audience<Shared>>>,
}

pub struct GroupsMirror {
    campaign: Arc<Campaign>,
    buy: Mutex<GroupBuy>,
    pub board: Arc<Audience<Shared>>,
}

impl GroupBuy {
    fn rules(&self) -> Option<GroupRules> {
        self.header.as_ref()?.terms.group
    }

    fn counts(&self) -> Counts {
        self.rules().map(|rules| rules.counts).unwrap_or_default()
    }

    fn take(&mut self, id: &str) -> Result<(Arc<str>, State)> {
        let (id, (_, state)) =
            self.open.remove_entry(id).with_context(|| format!("group {id} is not open"))?;
        self.by_fullness.remove(&(fullness(&state), id.clone()));
        Ok((id, state))
    }

    /// Shows the state to its watchers, and keeps it while it is open.
    fn put(&mut self, id: Arc<str>, seq: i64, mut state: State) {
        state.recount(self.counts());
        if let Some(audience) = self.audiences.get(&id).and_then(Weak::upgrade) {
            audience.set(seq, to_json(&state));
        }
        if state.status == Status::Open {
            self.by_fullness.insert((fullness(&state), id.clone()));
            self.open.insert(id, (seq, state));
        } else {
            self.audiences.remove(&id);
        }
    }

    fn fullest(&self, after: Fullness) -> impl Iterator<Item = (Fullness, Summary)> {
        let later = self.by_fullness.range(((after.0, after.1.saturating_add(1)), Arc::from(""))..);
        later.map(|(fullness, id)| (*fullness, self.open[id].1.summary(id)))
    }

    fn board(&self) -> Option<Board> {
        let header = self.header.as_ref()?;
        Some(Board {
            status: header.life.status,
            remaining: self.rules()?.stock.0 - header.progress.taken,
            open_groups: self.open.len(),
            groups: self.fullest((0, 0)).take(BOARD_ROWS).map(|(_, summary)| summary).collect(),
            formed: self.formed.clone(),
        })
    }
}

impl GroupsMirror {
    pub fn new(campaign: Arc<Campaign>) -> Self {
        let board = Audience::new(&format!("board:{}", campaign.id), Shared::default());
        Self { campaign, buy: Mutex::default(), board }
    }

    pub fn counts(&self) -> Counts {
        self.buy.lock().counts()
    }

    pub fn fullest(&self, after: Fullness, count: usize) -> Vec<(Fullness, Summary)> {
        self.buy.lock().fullest(after).take(count).collect()
    }

    /// None unless the group is open.
    pub fn audience(&self, id: &str) -> Option<Arc<Audience<Shared>>> {
        let mut buy = self.buy.lock();
        if let Some(audience) = buy.audiences.get(id).and_then(Weak::upgrade) {
            return Some(audience);
        }
        let (id, (seq, state)) = buy.open.get_key_value(id)?;
        let (id, audience) = (id.clone(), Audience::new(&format!("group:{id}"), Shared::default()));
        audience.set(*seq, to_json(state));
        buy.audiences.insert(id, Arc::downgrade(&audience));
        Some(audience)
    }

    pub fn forget_name(&self, group: &str, seat: i64) {
        let (mut buy, blank) = (self.buy.lock(), Masked::of(""));
        buy.formed
            .iter_mut()
            .filter(|formed| formed.leaders_seat == Some(seat))
            .for_each(|formed| formed.leader = blank);
        if let Some(&(seq, _)) = buy.open.get(group)
            && let Ok((id, mut state)) = buy.take(group)
        {
            state
                .members
                .iter_mut()
                .filter(|member| member.seat == seat)
                .for_each(|member| member.name = blank);
            buy.put(id, seq, state);
        }
        self.board.set(buy.seq, to_json(&buy.board()));
    }

    /// Takes each group that the entry touches out once, so that watchers never see it half changed.
    fn apply_facts(&self, buy: &mut GroupBuy, facts: Vec<Fact>, entry: &Entry) -> Result<()> {
        let (mut touched, counts) = (HashMap::<&str, (Arc<str>, State)>::new(), buy.counts());
        for fact in facts {
            let id = match fact {
                Fact::Campaign(fact) => {
                    if let (campaign::Fact::Configured { spec, .. }, Some(header)) = (fact, &mut buy.header) {
                        header.terms = serde_json::from_str::<Spec>(&spec)?.terms(None);
                    }
                    continue;
                }
                Fact::Progressed(life, progress) => {
                    let header = buy.header.as_mut().context("the mirror is not loaded")?;
                    (header.life, header.progress) = (life, progress);
                    continue;
                }
                Fact::Opened { group, number, size, expires_at_ms, .. } => {
                    let (campaign, status, members) = (self.campaign.id.clone(), Status::Open, Vec::new());
                    touched.insert(
                        group,
                        (
                            group.into(),
                            State {
                                campaign,
                                status,
                                size,
                                filled: 0,
                                held: 0,
                                expires_at_ms,
                                members,
                                number,
                            },
                        ),
                    );
                    continue;
                }
                Fact::Risk(_) => continue,
                Fact::Seated(ref seated) => seated.group,
                Fact::Paid { group, .. } | Fact::Freed { group, .. } | Fact::Ended { group, .. } => group,
            };
            let (_, state) = match touched.entry(id) {
                std::collections::hash_map::Entry::Occupied(known) => known.into_mut(),
                std::collections::hash_map::Entry::Vacant(first) => first.insert(buy.take(id)?),
            };
            change(state, &fact);
            if state.status == Status::Formed {
                state.recount(counts);
                buy.formed.truncate(BOARD_ROWS - 1);
                buy.formed.push_front(Formed::of(state, entry.at_ms));
            }
        }
        touched.into_values().for_each(|(id, state)| buy.put(id, entry.seq, state));
        Ok(())
    }
}

fn change(state: &mut State, fact: &Fact) {
    match *fact {
        Fact::Seated(ref seated) => {
            let (name, status) = (Masked::of(seated.name), seated.status());
            state.members.push(Member {
                seat: seated.seat,
                name,
                units: seated.units,
                status,
                leader: false,
            });
        }
        Fact::Paid { seat, .. } => {
            state
                .members
                .iter_mut()
                .filter(|member| member.seat == seat)
                .for_each(|member| member.status = SeatStatus::Paid);
        }
        Fact::Freed { seat, .. } => state.members.retain(|member| member.seat != seat),
        Fact::Ended { outcome, .. } => state.status = outcome.status(),
        _ => {}
    }
}

#[async_trait]
impl Mirror for GroupsMirror {
    async fn load(&self, snapshot: &mut Session) -> Result<()> {
        let number = self.campaign.number;
        let (seq, header) = Header::read(snapshot, number).await?;
        let mut groups = Group::all(snapshot, "campaign = ? AND status = 'open'", params![number]).await?;
        let latest = format!(
            "campaign = ? AND status = 'formed' ORDER BY ended_at_ms DESC, number DESC LIMIT {BOARD_ROWS}"
        );
        let formed = Group::all(snapshot, &latest, params![number]).await?;
        // Watchers of a group that ended meanwhile get its last state.
        let open = std::collections::HashSet::<&str>::from_iter(groups.iter().map(|group| &*group.id));
        let missed = Vec::from_iter(self.buy.lock().open.keys().filter(|id| !open.contains(&***id)).cloned());
        let ended = Group::among(snapshot, &Vec::from_iter(missed.iter().map(|id| &**id))).await?;
        groups.extend(ended);

        let mut buy = self.buy.lock();
        *buy = GroupBuy {
            seq,
            header: Some(header),
            audiences: std::mem::take(&mut buy.audiences),
            ..GroupBuy::default()
        };
        let counts = buy.counts();
        for group in groups {
            buy.put(group.id.as_str().into(), group.seq, group.state(&self.campaign.id, counts));
        }
        for group in formed {
            buy.formed.push_back(Formed::of(&group.state(&self.campaign.id, counts), group.ended_at_ms));
        }
        self.board.set(seq, to_json(&buy.board()));
        Ok(())
    }

    fn apply(&self, entry: &Entry) -> Result<()> {
        let mut buy = self.buy.lock();
        self.apply_facts(&mut buy, entry.facts()?, entry)?;
        buy.seq = entry.seq;
        self.board.set(entry.seq, to_json(&buy.board()));
        Ok(())
    }

    fn watchers(&self) -> usize {
        let mut buy = self.buy.lock();
        buy.audiences.retain(|_, audience| audience.strong_count() > 0);
        self.board.watchers()
            + buy.audiences.values().filter_map(Weak::upgrade).map(|group| group.watchers()).sum::<usize>()
    }

    fn is_final(&self) -> bool {
        self.buy.lock().header.as_ref().is_some_and(|header| header.life.status == campaign::Status::Ended)
    }
}
