//! Pages of rewards.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Rewards,
    record::{Reward, Status},
};
use crate::{
    campaign::OfferKind,
    clock,
    edge::{Access, Caller, Table},
    ledger::{NEWEST_FIRST, Params, params, word},
    protocol::{Code, Cursor, Id, Limit, Page, Result},
};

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
        table.operation("reward.list", Access::Shopper, move |caller: Caller, list| {
            self.page("user_id = ?", params![&*caller.user], list)
        });
        table.operation("reward.search", Access::Staff, move |caller, search| self.search(caller, search));
    }

    async fn search(
        &self,
        caller: Caller,
        Search { campaign, kind, status, after, limit }: Search,
    ) -> Result<Page<Reward, Cursor>> {
        // The terms are JSON that starts with the kind.
        let mut params = params![kind.map_or("%".into(), |kind| format!(r#"{{"kind":"{}"%"#, word(&kind)))];
        let filter = match campaign {
            Some(campaign) => {
                params.push(self.campaigns.reach(&caller, &campaign).await?.number);
                "terms LIKE ? AND campaign = ?"
            }
            None if caller.is_scoped() => return Err(Code::Forbidden.because("name a `campaign` of yours")),
            None => "terms LIKE ?",
        };
        let mut page = self.page(filter, params, List { status, after, limit }).await?;
        page.items.iter_mut().for_each(|reward| reward.hide_code_from(&caller));
        Ok(page)
    }

    async fn page(
        &self,
        filter: &str,
        mut params: Params,
        List { status, after, limit }: List,
    ) -> Result<Page<Reward, Cursor>> {
        let shown_status =
            "CASE WHEN status = 'available' AND expires_at_ms <= ? THEN 'expired' ELSE status END";
        let filter = format!("{filter} AND ? IN ('', {shown_status}) AND {NEWEST_FIRST}");
        params.push(status.as_ref().map_or("", word));
        params.push(clock::now_ms());
        let rewards =
            Reward::all(&mut self.ledger.read().await?, &filter, params.newest_first(after.as_ref(), limit)?)
                .await?;
        Ok(Page::of(
            rewards.into_iter().map(|reward| (Cursor::at(reward.issued_at_ms, &reward.id), reward)).collect(),
            limit,
        ))
    }
}
