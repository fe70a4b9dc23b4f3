//! Writes group facts to the ledger, with a few statements for each campaign.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::{
    KIND,
    facts::{Fact, Outcome, Progress, Seated},
    mass_refunds,
    outcomes::Outcomes,
    rows::{Seat, SeatStatus, payment_id},
};
use crate::{
    campaign::{self, Checkout, Life, Record},
    engine::Entry,
    events,
    ledger::{Contradiction, Session, params, word},
    payment::{self, NewPayment},
    risk,
    tally::{Figure, Tally, place},
};

/// Its id, number, size, minimum size, fingerprint, opening and expiry.
type GroupRow<'a> = (&'a str, i64, i64, i64, &'a str, i64, i64);

/// How a group ended, and when.
type Ending = (Outcome, i64);

/// One campaign's changes.
#[derive(Default)]
struct Writes<'a> {
    entity: &'a str,
    risk: Vec<risk::Fact<'a>>,
    campaign: Vec<campaign::Fact>,
    opened: Vec<GroupRow<'a>>,
    seated: Vec<(Seated<'a>, i64)>,
    /// By group and seat, with the merchant's order.
    paid: BTreeMap<(&'a str, i64), &'a str>,
    freed: BTreeMap<(&'a str, i64), SeatStatus>,
    /// Every group that changed, with the seq of its last change.
    groups: BTreeMap<&'a str, (i64, Option<Ending>)>,
    last: (i64, i64, Life, Progress),
}

pub async fn apply(transaction: &mut Session, entries: &[&Entry]) -> Result<()> {
    let mut campaigns = BTreeMap::<i64, Writes>::new();
    for entry in entries {
        let writes = campaigns.entry(campaign::number_in(&entry.entity)?).or_default();
        writes.entity = &entry.entity;
        entry.facts()?.into_iter().for_each(|fact| writes.add(fact, entry));
    }
    events::lock(transaction).await?;
    for (number, writes) in campaigns {
        writes.store_header(transaction, number).await?;
        if !writes.groups.is_empty() {
            let campaign = Record::read(transaction, number).await?;
            writes.store_new(transaction, &campaign).await?;
            writes.store_changes(transaction, &campaign).await?;
            risk::store_marks(transaction, writes.entity, &writes.risk).await?;
            writes.tally(&campaign).write(transaction).await?;
        }
    }
    Ok(())
}

impl<'a> Writes<'a> {
    fn add(&mut self, fact: Fact<'a>, &Entry { seq, at_ms, .. }: &Entry) {
        let (group, ending) = match fact {
            Fact::Risk(fact) => return self.risk.push(fact),
            Fact::Campaign(fact) => return self.campaign.push(fact),
            Fact::Progressed(life, progress) => return self.last = (seq, at_ms, life, progress),
            Fact::Opened { group, number, size, min_size, expires_at_ms, fingerprint } => {
                return self.opened.push((group, number, size, min_size, fingerprint, at_ms, expires_at_ms));
            }
            Fact::Seated(seated) => {
                self.seated.push((seated, at_ms));
                (seated.group, None)
            }
            Fact::Paid { group, seat, order } => {
                self.paid.insert((group, seat), order);
                (group, None)
            }
            Fact::Freed { group, seat, status } => {
                self.freed.insert((group, seat), status);
                (group, None)
            }
            Fact::Ended { group, outcome } => (group, Some((outcome, at_ms))),
        };
        self.groups.insert(group, (seq, ending));
    }

    fn tally(&self, campaign: &Record) -> Tally {
        let (mut tally, here) = (Tally::default(), place(campaign, ""));
        self.seated
            .iter()
            .for_each(|(seat, at_ms)| tally.add(place(campaign, seat.store), Figure::Joins, *at_ms, 1));
        self.opened.iter().for_each(|(.., at_ms, _)| tally.add(here, Figure::GroupsOpened, *at_ms, 1));
        for (outcome, at_ms) in self.groups.values().filter_map(|(_, ending)| *ending) {
            tally.add(
                here,
                if outcome == Outcome::Formed { Figure::GroupsFormed } else { Figure::GroupsFailed },
                at_ms,
                1,
            );
        }
        tally
    }

    /// The time and the seq of each entry in which many groups expired.
    fn mass_expiries(&self) -> BTreeSet<(i64, i64)> {
        let mut counts = BTreeMap::<_, usize>::new();
        for &(seq, ending) in self.groups.values() {
            if let Some((Outcome::Expired, at_ms)) = ending {
                *counts.entry((at_ms, seq)).or_default() += 1;
            }
        }
        counts
            .into_iter()
            .filter(|(_, groups)| *groups >= mass_refunds::MIN_GROUPS)
            .map(|(entry, _)| entry)
            .collect()
    }

    async fn store_header(&self, session: &mut Session, campaign: i64) -> Result<()> {
        let (seq, at_ms, life, Progress { last_seat, taken }) = self.last;
        let sql = match self.campaign.first() {
            Some(campaign::Fact::Configured { version: 1, .. }) => {
                "INSERT INTO group_campaigns (seq, life, last_seat, taken, campaign) VALUES (?, ?, ?, ?, ?)"
            }
            _ => "UPDATE group_campaigns SET seq = ?, life = ?, last_seat = ?, taken = ? WHERE campaign = ?",
        };
        session.execute(sql, params![seq, serde_json::to_string(&life)?, last_seat, taken, campaign]).await?;
        if !self.campaign.is_empty() {
            let event = campaign::Fact::store(session, campaign, &self.campaign, at_ms).await?;
            events::record(session, &[event]).await?;
        }
        Ok(())
    }

    async fn store_new(&self, session: &mut Session, campaign: &Record) -> Result<()> {
        let columns =
            ["campaign", "id", "number", "size", "min_size", "fingerprint", "opened_at_ms", "expires_at_ms"];
        session
            .insert_many("buying_groups", &columns, self.opened.iter().map(|&row| (campaign.number, row)))
            .await?;

        let has_cashier = campaign.spec.group.is_some_and(|rules| rules.checkout == Checkout::Cashier);
        let payment_of = |(seat, _): &(Seated, _)| match seat.status() {
            SeatStatus::Held if has_cashier => (
                payment_id(seat.group, seat.seat, seat.user, seat.held_until_ms),
                format!("{}:{}", seat.group, seat.seat),
            ),
            _ => Default::default(),
        };
        let payments = Vec::from_iter(self.seated.iter().map(payment_of));
        let columns = [
            "group_id",
            "number",
            "campaign",
            "user_id",
            "name",
            "units",
            "amount_fen",
            "store",
            "meta",
            "payment",
            "joined_at_ms",
            "held_until_ms",
            "status",
        ];
        let rows = self.seated.iter().zip(&payments).map(|((seat, at_ms), (payment, _))| {
            let Seated { group, seat: number, user, name, units, amount_fen, held_until_ms, store, meta } =
                *seat;
            (
                group,
                number,
                campaign.number,
                user,
                name,
                units,
                amount_fen,
                store,
                meta,
                &**payment,
                *at_ms,
                held_until_ms,
                word(&seat.status()),
            )
        });
        session.insert_many("seats", &columns, rows).await?;

        let new = self.seated.iter().zip(&payments).filter(|(_, (id, _))| !id.is_empty()).map(
            |((seat, at_ms), (id, subject))| {
                let Seated { user, amount_fen, held_until_ms: expires_at_ms, .. } = *seat;
                NewPayment {
                    id,
                    user,
                    amount_fen,
                    purpose: KIND,
                    subject,
                    created_at_ms: *at_ms,
                    expires_at_ms,
                }
            },
        );
        let new = Vec::from_iter(new);
        payment::open(session, &new).await
    }

    async fn store_changes(&self, session: &mut Session, campaign: &Record) -> Result<()> {
        let rows = self.paid.iter().map(|(&seat, &order)| (seat, "paid", order));
        session.update_many("seats", &["group_id", "number"], &["status", "order_id"], rows).await?;
        let rows = self.groups.iter().map(|(&id, &(seq, ending))| match ending {
            Some((outcome, at_ms)) => (id, seq, word(&outcome.status()), at_ms),
            None => (id, seq, "open", 0),
        });
        session.update_many("buying_groups", &["id"], &["seq", "status", "ended_at_ms"], rows).await?;

        let has_freed = |id| self.freed.range((id, 0)..=(id, i64::MAX)).next().is_some();
        let to_settle = Vec::from_iter(
            self.groups
                .iter()
                .filter(|(id, (_, ending))| ending.is_some() || has_freed(**id))
                .map(|(id, _)| *id),
        );
        if to_settle.is_empty() {
            return Ok(());
        }
        let seats = Seat::of_groups(session, &to_settle).await?;
        let mut outcomes = Outcomes::new(session, campaign).await?;
        let masses = if seats.iter().any(|seat| !seat.payment.is_empty()) {
            self.mass_expiries()
        } else {
            BTreeSet::new()
        };
        mass_refunds::schedule(session, campaign.number, masses.iter().copied()).await?;
        for seats in seats.chunk_by(|one, next| one.group == next.group) {
            let mut members = Vec::new();
            for seat in seats.iter().filter(|seat| seat.is_taken()) {
                match self.freed.get(&(&seat.group, seat.number)) {
                    Some(&status) => outcomes.free(seat, status, self.last.1)?,
                    None => members.push(seat),
                }
            }
            let id = &*seats[0].group;
            if let Some(&(seq, Some((outcome, at_ms)))) = self.groups.get(id) {
                let is_whole = members.iter().all(|seat| seat.status == SeatStatus::Paid);
                anyhow::ensure!(is_whole, Contradiction(format!("group {id} ended with a seat still held")));
                let is_of_a_mass = outcome == Outcome::Expired && masses.contains(&(at_ms, seq));
                outcomes.end(id, &members, (outcome, at_ms), is_of_a_mass)?;
            }
        }
        outcomes.write(session).await
    }
}
