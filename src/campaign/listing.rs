//! Reading campaigns.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Campaigns, Named, Record, Status};
use crate::{
    edge::{Access, Caller, Table},
    ledger::{Params, Session, marks, params, word},
    protocol::{Id, Limit, Page, Result, StoreId},
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct List {
    status: Option<Status>,
    store: Option<StoreId>,
    series: Option<Id>,
    after: Option<i64>,
    #[serde(default)]
    limit: Limit,
}

/// Selects the numbers of the campaigns that belong to one of `stores`, or to all.
pub fn numbers_in_stores(stores: &[StoreId], params: &mut Params) -> String {
    params.push("");
    stores.iter().for_each(|store| params.push(&**store));
    format!("SELECT campaign FROM campaign_stores WHERE store IN ({})", marks(stores.len() + 1))
}

impl Record {
    /// The campaigns that are open or paused in a store, oldest first.
    pub async fn running_in(session: &mut Session, store: &StoreId) -> anyhow::Result<Vec<Self>> {
        // CONCAT keeps the databases from starting at the running campaigns of all stores.
        let filter = "CONCAT(status, '') IN ('open', 'paused') AND number IN \
                      (SELECT campaign FROM campaign_stores WHERE store IN ('', ?) AND has_ended = 0) ORDER BY number";
        Self::all(session, filter, params![&**store]).await
    }
}

impl List {
    /// Adds the values of its conditions. `number` is the column that the page is ordered by.
    fn filter(&self, number: &str, params: &mut Params) -> String {
        params.push(self.after.unwrap_or(i64::MAX));
        let has_status = match self.status {
            // Most campaigns have ended. CONCAT keeps the databases from finding and sorting them all.
            Some(Status::Ended) => "CONCAT(status, '') IN ('closing', 'ended')".into(),
            status => params.equal_if_any("status", status.as_ref().map(word)),
        };
        let in_series = params.equal_if_any("series", self.series.as_deref());
        format!(
            "{number} < ? AND {has_status} AND {in_series} ORDER BY {number} DESC LIMIT {}",
            self.limit.to_fetch()
        )
    }

    /// Asks store by store, since the index has each one's campaigns in order.
    async fn numbers_in(&self, session: &mut Session, stores: &[StoreId]) -> anyhow::Result<Vec<i64>> {
        let is_live = self.status.is_some_and(|status| status != Status::Ended);
        let mut numbers = BTreeSet::new();
        for store in stores.iter().map(|store| &**store).chain([""]) {
            let mut params = params![store];
            let sql = format!(
                "SELECT campaign FROM campaign_stores JOIN campaigns ON number = campaign WHERE store = ? {} AND {}",
                if is_live { "AND has_ended = 0" } else { "" },
                self.filter("campaign", &mut params)
            );
            numbers.extend(session.all(&sql, params).await?.into_iter().map(|(number,): (i64,)| number));
        }
        Ok(numbers.into_iter().rev().take(self.limit.to_fetch()).collect())
    }
}

impl Campaigns {
    pub(super) fn register_listing(&'static self, table: &mut Table) {
        table.operation(
            "campaign.get",
            Access::Anyone,
            move |caller: Caller, Named { campaign }| async move {
                let record = self.record(&campaign).await?;
                caller.check_reaches(record.spec.stores.as_deref()).map(|()| record)
            },
        );
        table.operation("campaign.list", Access::Staff, move |caller, list| self.list(caller, list));
    }

    async fn list(&self, caller: Caller, list: List) -> Result<Page<Record, i64>> {
        let stores = match list.store.as_ref().map(std::slice::from_ref) {
            Some(store) => caller.check_reaches(Some(store)).map(|()| Some(store))?,
            None => caller.is_scoped().then_some(&*caller.stores),
        };
        let (mut session, mut params) = (self.engine.ledger.read().await?, params![]);
        let filter = match stores {
            None => list.filter("number", &mut params),
            Some(stores) => {
                let numbers = list.numbers_in(&mut session, stores).await?;
                numbers.iter().chain([&0]).for_each(|number| params.push(number));
                format!("number IN ({}) ORDER BY number DESC", marks(numbers.len() + 1))
            }
        };
        let records = Record::all(&mut session, &filter, params).await?;
        Ok(Page::of(records.into_iter().map(|record| (record.number, record)).collect(), list.limit))
    }
}
