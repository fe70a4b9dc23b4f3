//! Pages of packets and grabs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    PacketId, Packets,
    record::{self, Grab, Person, Record, Status},
};
use crate::{
    books::{Account, Why},
    edge::{Access, Caller, Table},
    ledger::{NEWEST_FIRST, Params, params, word},
    protocol::{Cursor, Limit, Page, Paging, Result},
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListGrabs {
    packet: PacketId,
    after: Option<i64>,
    #[serde(default)]
    limit: Limit,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Stage {
    Running,
    Past,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListSent {
    status: Option<Stage>,
    after: Option<Cursor>,
    #[serde(default)]
    limit: Limit,
}

#[derive(Serialize, JsonSchema)]
struct Sent {
    packet: String,
    user: String,
    payment: String,
    status: Status,
    count: i64,
    grabbed: i64,
    total_fen: i64,
    grabbed_fen: i64,
    greeting: String,
    created_at_ms: i64,
}

#[derive(Serialize, JsonSchema)]
struct Received {
    packet: String,
    amount_fen: i64,
    at_ms: i64,
    sender: Person,
    greeting: String,
}

impl Packets {
    pub(super) fn register_lists(&'static self, table: &mut Table) {
        table.operation("packet.grabs", Access::Anyone, move |caller, list| self.list_grabs(caller, list));
        table.operation("packet.sent", Access::Shopper, move |caller, list| self.list_sent(caller, list));
        table.operation(
            "packet.list",
            Access::Admin,
            move |_, Paging::<Cursor> { after, limit }| async move {
                self.page(
                    &format!("status = 'open' AND {NEWEST_FIRST}"),
                    params![].newest_first(after.as_ref(), limit)?,
                    limit,
                )
                .await
            },
        );
        table.operation("packet.received", Access::Shopper, move |caller, paging| {
            self.list_received(caller, paging)
        });
    }

    /// Goes no further than the mirror that admitted the caller: a later grab may have bound the packet.
    async fn list_grabs(
        &self,
        caller: Caller,
        ListGrabs { packet, after, limit }: ListGrabs,
    ) -> Result<Page<Grab, i64>> {
        let (mirror, chat) = self.visit(&caller, &packet).await?;
        let mut session = self.engine.ledger.read().await?;
        let grabs = record::grabs(&mut session, &packet, after.unwrap_or(0), limit.to_fetch() as i64).await?;
        let contents = mirror.audience.view();
        let known = if contents.admits(chat) { contents.amounts.len() as i64 } else { 0 };
        Ok(Page::of(
            grabs.into_iter().map(|(share, _, grab)| (share, grab)).filter(|grab| grab.0 <= known).collect(),
            limit,
        ))
    }

    async fn list_sent(
        &self,
        caller: Caller,
        ListSent { status, after, limit }: ListSent,
    ) -> Result<Page<Sent, Cursor>> {
        let statuses: &[Status] = match status {
            Some(Stage::Running) => &[Status::Unpaid, Status::Open],
            Some(Stage::Past) => &[Status::Emptied, Status::Expired, Status::Closed],
            None => {
                let params = params![&*caller.user].newest_first(after.as_ref(), limit)?;
                return self.page(&format!("user_id = ? AND {NEWEST_FIRST}"), params, limit).await;
            }
        };
        let filters = Vec::from_iter(
            statuses.iter().map(|status| format!("user_id = ? AND status = '{}'", word(status))),
        );
        let mut session = self.engine.ledger.read().await?;
        let (filter, params) =
            session.newest_of_any("packets", &filters, &*caller.user, after.as_ref(), limit).await?;
        drop(session);
        self.page(&filter, params, limit).await
    }

    async fn page(&self, filter: &str, params: Params, limit: Limit) -> Result<Page<Sent, Cursor>> {
        let sent = |Record { id, user, payment, total_fen, count, spec, created_at_ms, state, .. }| {
            let (status, grabbed, grabbed_fen, greeting) =
                (state.status.shown(), state.grabbed, state.grabbed_fen, spec.greeting);
            let cursor = Cursor::at(created_at_ms, &id);
            (
                cursor,
                Sent {
                    packet: id,
                    user,
                    payment,
                    status,
                    count,
                    grabbed,
                    total_fen,
                    grabbed_fen,
                    greeting,
                    created_at_ms,
                },
            )
        };
        let records = Record::all(&mut self.engine.ledger.read().await?, filter, params).await?;
        Ok(Page::of(records.into_iter().map(sent).collect(), limit))
    }

    /// The wallet's entries are the index of a user's grabs.
    async fn list_received(
        &self,
        caller: Caller,
        Paging { after, limit }: Paging<i64>,
    ) -> Result<Page<Received, i64>> {
        let mut session = self.engine.ledger.read().await?;
        let lines =
            Account::Wallet(&caller.user).statement(&mut session, Some(Why::Grab), after, limit).await?;
        let packets =
            Record::among(&mut session, &Vec::from_iter(lines.items.iter().map(|line| &*line.reference)))
                .await?;
        let items = lines.items.into_iter().filter_map(|line| {
            let spec = &packets.iter().find(|packet| packet.id == line.reference)?.spec;
            let (sender, greeting) = (spec.sender.clone(), spec.greeting.clone());
            Some(Received {
                packet: line.reference,
                amount_fen: line.amount,
                at_ms: line.at_ms,
                sender,
                greeting,
            })
        });
        Ok(Page { items: items.collect(), next: lines.next })
    }
}
