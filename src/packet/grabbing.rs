//! Grabbing, and watching others do so.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    GRAB, PacketId, Packets, entity,
    mirror::{Contents, INSIDER, PacketMirror, Shown},
    record::Status,
};
use crate::{
    edge::{Access, Caller, Role, Table, TopicRequest},
    feed::{Freshness, Mirror},
    protocol::{Code, Error, Result},
    push::Viewer,
    risk::Marks,
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Named {
    packet: PacketId,
}

#[derive(Serialize, JsonSchema)]
pub struct Grabbed {
    amount_fen: i64,
}

#[derive(Serialize, JsonSchema)]
struct Seen {
    #[serde(flatten)]
    state: Shown,
    /// Null unless the caller has grabbed.
    my_amount_fen: Option<i64>,
}

fn not_found() -> Error {
    Code::NotFound.because("there is no such packet")
}

fn wrong_chat() -> Error {
    Code::WrongChat.because("this packet is for the members of a chat that you did not come from")
}

impl Packets {
    pub(super) fn register_grabbing(&'static self, table: &mut Table) {
        table.operation("packet.grab", Access::Shopper, move |caller, Named { packet }| async move {
            let marks = self.risk.screen(&caller)?;
            self.grabs
                .submit(packet, (caller, marks), move |packet, grabbers| self.grab_all(packet, grabbers))
                .await?
        });
        table.operation("packet.get", Access::Anyone, move |caller: Caller, Named { packet }| async move {
            let (mirror, _) = self.visit(&caller, &packet).await?;
            let contents = mirror.audience.view();
            let my_amount_fen =
                contents.amounts.get(&Viewer::of(&caller.user)).filter(|_| caller.role == Role::Shopper);
            Ok(Seen { state: contents.shown().ok_or_else(not_found)?, my_amount_fen: my_amount_fen.copied() })
        });
        table.topic("packet", Access::Anyone, move |caller: Caller, request: TopicRequest| async move {
            let (mirror, chat) = self.visit(&caller, &request.subject()?).await?;
            Ok(mirror.audience.seen_by(chat))
        });
        table.describe_topic::<Shown, ()>("packet");
    }

    async fn mirror(&self, id: &PacketId, freshness: Freshness) -> Result<Arc<PacketMirror>> {
        let owned_id = id.to_string();
        self.feed.open(&entity(self.engine, id), freshness, || PacketMirror::new(owned_id)).await
    }

    /// The mirror of a packet that the caller may see, and the viewer that they are to it.
    pub(super) async fn visit(&self, caller: &Caller, id: &PacketId) -> Result<(Arc<PacketMirror>, Viewer)> {
        let mirror = self.mirror(id, Freshness::Current).await?;
        let contents = mirror.audience.view();
        let record = contents.record.as_ref().ok_or_else(not_found)?;
        let is_party =
            record.user == *caller.user || contents.amounts.contains_key(&Viewer::of(&caller.user));
        let chat = match caller.role {
            Role::Admin => *INSIDER,
            Role::Shopper if is_party => *INSIDER,
            _ => Viewer::of(caller.chat()),
        };
        let is_admitted = contents.admits(chat);
        drop(contents);
        is_admitted.then_some((mirror, chat)).ok_or_else(wrong_chat)
    }

    async fn grab_all(
        &self,
        id: PacketId,
        grabbers: Vec<(Caller, Option<Marks>)>,
    ) -> Result<Vec<Result<Grabbed>>> {
        let mut mirror = self.mirror(&id, Freshness::Any).await?;
        if !mirror.is_open() && !mirror.is_final() {
            mirror = self.mirror(&id, Freshness::Current).await?;
        }
        let mut amounts = None;
        // A script that missed a packet which then opened would take Redis to have lost it.
        if mirror.is_open() {
            let request: Vec<_> = grabbers
                .iter()
                .map(|(by, marks)| (&by.user, by.name(), by.avatar(), by.chat(), marks))
                .collect();
            let request = (self.settings.grab_caps(), request);
            amounts = self.engine.call::<Vec<i64>>(&GRAB, &entity(self.engine, &id), &request).await?;
            if amounts.as_ref().is_none_or(|amounts| amounts.contains(&0)) {
                mirror = self.mirror(&id, Freshness::Current).await?;
            }
        }
        let contents = mirror.audience.view();
        let answer = |(index, (grabber, _)): (usize, &(Caller, _))| match amounts
            .as_ref()
            .map(|amounts| amounts[index])
        {
            Some(amount_fen @ 1..) => Ok(Grabbed { amount_fen }),
            Some(-1) => Err(Code::RiskBlocked
                .because("too many accounts have grabbed from this device, phone or address")),
            _ => look_up(&contents, grabber),
        };
        Ok(grabbers.iter().enumerate().map(answer).collect())
    }
}

/// The answer for someone whom no script has just given a share.
fn look_up(contents: &Contents, grabber: &Caller) -> Result<Grabbed> {
    let record = contents.record.as_ref().ok_or_else(not_found)?;
    if let Some(&amount_fen) = contents.amounts.get(&Viewer::of(&grabber.user)) {
        return Ok(Grabbed { amount_fen });
    }
    if !contents.admits(Viewer::of(grabber.chat())) || record.awaits_chat() && grabber.chat().is_empty() {
        return Err(wrong_chat());
    }
    Err(match record.state.status {
        // If it is open now, it was not a moment ago.
        Status::Unpaid | Status::Open => Code::NotOpen.because("the packet has not been paid for yet"),
        Status::Emptied => Code::SoldOut.because("every share has been grabbed"),
        Status::Expired | Status::Closed => Code::Expired.because("the packet has expired"),
    })
}
