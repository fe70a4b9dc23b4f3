//! Writes packets' facts to the ledger, and moves the money that they decided.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde_json::json;

use super::{
    Packets, id_in,
    record::{Fact, Record, State, Status},
};
use crate::{
    books::Books,
    engine::Entry,
    events::{self, Event, Personal},
    ledger::{Contradiction, Session, word},
    payment::{self, NewTransfer},
    risk,
    tally::{Figure, Tally},
};

/// One packet's changes.
#[derive(Default)]
struct Writes<'a> {
    entity: &'a str,
    risk: Vec<risk::Fact<'a>>,
    grabs: Vec<(i64, &'a str, i64, &'a str, &'a str, i64)>,
    last: Option<(i64, i64, State)>,
}

impl Packets {
    pub(super) async fn store(&self, transaction: &mut Session, entries: &[&Entry]) -> Result<()> {
        let mut packets = BTreeMap::<&str, Writes>::new();
        for entry in entries {
            let writes = packets.entry(id_in(&entry.entity)).or_default();
            writes.entity = &entry.entity;
            for fact in entry.facts()? {
                match fact {
                    Fact::Grabbed { share, user, amount_fen, name, avatar } => {
                        writes.grabs.push((share, user, amount_fen, name, avatar, entry.at_ms));
                    }
                    Fact::Risk(fact) => writes.risk.push(fact),
                    Fact::State(state) => writes.last = Some((entry.seq, entry.at_ms, state)),
                }
            }
        }

        let mut books = Books::open(transaction).await?;
        let records = Record::among(transaction, &Vec::from_iter(packets.keys().copied())).await?;
        ensure!(records.len() == packets.len(), Contradiction("a packet is not in the ledger".into()));
        let (mut grab_rows, mut state_rows, mut refunds, mut events) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (mut tally, nowhere) = (Tally::default(), (0, ""));
        for Record { id, user, payment, total_fen, state: before, .. } in &records {
            let Writes { entity, risk, grabs, last: Some((seq, at_ms, state)) } = &packets[&**id] else {
                continue;
            };
            let amounts = Vec::from_iter(grabs.iter().map(|&(_, user, amount_fen, ..)| (user, amount_fen)));
            let grabbed_fen = before.grabbed_fen + amounts.iter().map(|grab| grab.1).sum::<i64>();
            let follows = !before.status.is_final() && state.grabbed_fen == grabbed_fen;
            let is_whole = state.status != Status::Emptied || grabbed_fen == *total_fen;
            ensure!(
                follows && is_whole,
                Contradiction(format!("the facts of packet {id} do not follow from its row"))
            );

            risk::store_marks(transaction, entity, risk).await?;
            if before.status == Status::Unpaid && state.status != Status::Closed {
                tally.add(nowhere, Figure::Packets, *at_ms, 1);
                tally.add(nowhere, Figure::PacketsFen, *at_ms, *total_fen);
            }
            tally.add(nowhere, Figure::Grabs, *at_ms, grabs.len() as i64);
            tally.add(nowhere, Figure::GrabbedFen, *at_ms, grabbed_fen - before.grabbed_fen);
            self.wallets.credit_grabs(transaction, &mut books, (id, payment), &amounts, *at_ms).await?;
            for &(share, user, amount_fen, name, avatar, at_ms) in grabs {
                grab_rows.push((&**id, share, user, amount_fen, name, avatar, at_ms));
                events.push(Personal::PacketGrabbed { packet: id, amount_fen, at_ms }.to(user)?);
            }
            state_rows.push((
                &**id,
                *seq,
                word(&state.status),
                state.expires_at_ms,
                &*state.chat,
                state.grabbed,
                grabbed_fen,
            ));
            if state.status == Status::Expired {
                refunds.push(NewTransfer::refund(payment, user, total_fen - grabbed_fen, "packet_expired"));
            }
            if matches!(state.status, Status::Emptied | Status::Expired) {
                events.push(Event::general(&json!({
                    "type": "packet_ended", "packet": id, "user": user, "status": state.status, "total_fen": total_fen,
                    "grabbed": state.grabbed, "grabbed_fen": grabbed_fen, "at_ms": at_ms,
                }))?);
            }
        }

        let columns = ["packet", "share", "user_id", "amount_fen", "name", "avatar", "at_ms"];
        transaction.insert_many("grabs", &columns, grab_rows.into_iter()).await?;
        let columns = ["seq", "status", "expires_at_ms", "chat", "grabbed", "grabbed_fen"];
        transaction.update_many("packets", &["id"], &columns, state_rows.into_iter()).await?;
        payment::start(transaction, &mut books, refunds).await?;
        tally.write(transaction).await?;
        books.close(transaction).await?;
        events::record(transaction, &events).await
    }
}
