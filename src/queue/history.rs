//! A shopper's tickets in every campaign.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Queues, facts::Header, standing::Status};
use crate::{
    campaign::Record,
    edge::Caller,
    ledger::{from_word, params},
    protocol::{Cursor, Id, Page, Paging, Result, Text},
};

#[derive(Serialize, JsonSchema)]
pub struct PastTicket {
    campaign: Id,
    title: Text<1, 128>,
    number: i64,
    status: Status,
    joined_at_ms: i64,
}

impl Queues {
    /// The newest campaign first.
    pub(super) async fn history(
        &self,
        caller: Caller,
        Paging { after, limit }: Paging<Cursor>,
    ) -> Result<Page<PastTicket, Cursor>> {
        let (campaign, attempt) = after.as_ref().map_or(Ok((i64::MAX, 0)), Cursor::numbers)?;
        let sql = "SELECT campaign, attempt, number, status, joined_at_ms FROM tickets WHERE user_id = ? AND campaign <= ? \
                   AND (campaign < ? OR attempt < ?) ORDER BY campaign DESC, attempt DESC LIMIT ?";
        let mut snapshot = self.engine.ledger.snapshot().await?;
        let params = params![&*caller.user, campaign, campaign, attempt, limit.to_fetch() as i64];
        let mut items = Vec::new();
        for (campaign, attempt, number, status, joined_at_ms) in
            snapshot.all::<(i64, i64, i64, String, i64)>(sql, params).await?
        {
            let spec = Record::read(&mut snapshot, campaign).await?.spec;
            let status = match from_word(&status)? {
                Status::Waiting
                    if Header::read(&mut snapshot, campaign).await?.1.has_dropped(number as u32) =>
                {
                    Status::Missed
                }
                status => status,
            };
            let ticket =
                PastTicket { campaign: spec.campaign, title: spec.title, number, status, joined_at_ms };
            items.push((Cursor::at(campaign, &attempt.to_string()), ticket));
        }
        Ok(Page::of(items, limit))
    }
}
