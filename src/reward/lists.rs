//! Pages of rewards.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Rewards,
    record::{Reward, SHOWN_STATUS, Status},
};
use crate::{
    campaign::OfferKind,
    clock,
    edge::{Access, Caller, Table},
    ledger::{NEWEST_FIRST, params, word},
    protocol::{Code, Cursor, Id, Limit, Page, Result},
};

/// The length of the column `kind_prefix`.
const KIND_PREFIX_CHARS: usize = 4;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct List {
    status: Option<Status>,
    after: Option<Cursor>,
    #[serde(default)]
    limit: Limit,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Search {
    campaign: Option<Id>,
    kind: Option<OfferKind>,
    status: Option<Status>,
    after: Option<Cursor>,
    #[serde(default)]
    limit: Limit,
}

impl Rewards {
    pub(super) fn register_lists(&'static self, table: &mut Table) {
        table.operation("reward.list", Access::Shopper, move |caller, list| self.list(caller, list));
        table.operation("reward.search", Access::Staff, move |caller, search| self.search(caller, search));
    }

    async fn list(
        &self,
        caller: Caller,
        List { status, after, limit }: List,
    ) -> Result<Page<Reward, Cursor>> {
        let filter = format!("user_id = ? AND ? IN ('', {SHOWN_STATUS}) AND {NEWEST_FIRST}");
        let params = params![&*caller.user, status.as_ref().map_or("", word), clock::now_ms()]
            .newest_first(after.as_ref(), limit)?;
        Ok(page(Reward::all(&mut self.ledger.read().await?, &filter, params).await?, limit))
    }

    async fn search(
        &self,
        caller: Caller,
        Search { campaign, kind, status, after, limit }: Search,
    ) -> Result<Page<Reward, Cursor>> {
        let (scope, campaign) = match campaign {
            Some(campaign) => ("campaign = ?", self.campaigns.reach(&caller, &campaign).await?.number),
            None if caller.is_scoped() => return Err(Code::Forbidden.because("name a `campaign` of yours")),
            None => ("0 = ?", 0),
        };
        if matches!(status, Some(Status::Available | Status::Expired)) {
            self.mark_expired().await?;
        }
        let mut filters = Vec::new();
        for status in one_or_all(&status, &Status::ALL) {
            filters.extend(one_or_all(&kind, &OfferKind::ALL).iter().map(|kind| {
                format!(
                    "{scope} AND status = '{}' AND kind_prefix = '{}'",
                    word(status),
                    &word(kind)[..KIND_PREFIX_CHARS]
                )
            }));
        }
        let mut snapshot = self.ledger.snapshot().await?;
        let (filter, params) =
            snapshot.newest_of_any("rewards", &filters, campaign, after.as_ref(), limit).await?;
        let mut rewards = Reward::all(&mut snapshot, &filter, params).await?;
        rewards.iter_mut().for_each(|reward| reward.hide_code_from(&caller));
        Ok(page(rewards, limit))
    }
}

fn one_or_all<'a, T>(one: &'a Option<T>, all: &'a [T]) -> &'a [T] {
    one.as_ref().map_or(all, std::slice::from_ref)
}

fn page(rewards: Vec<Reward>, limit: Limit) -> Page<Reward, Cursor> {
    Page::of(
        rewards.into_iter().map(|reward| (Cursor::at(reward.issued_at_ms, &reward.id), reward)).collect(),
        limit,
    )
}
