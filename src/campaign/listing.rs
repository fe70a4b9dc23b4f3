//! Reading campaigns.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Campaigns, Named, Record, Status};
use crate::{
    edge::{Access, Caller, Table},
    ledger::{Params, Session, params, question_marks, word},
    protocol::{Id, Limit, Page, Result, StoreId},
};

/// Far below any database's limit on parameters.
const NUMBERS_AT_ONCE: usize = 256;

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
    format!("SELECT campaign FROM campaign_stores WHERE store IN ({})", question_marks(stores.len() + 1))
}

impl Record {
    /// The campaigns that are open or paused in a store, oldest first.
    pub async fn running_in(session: &mut Session, store: &StoreId) -> anyhow::Result<Vec<Self>> {
        // As one query, PostgreSQL would read the campaigns of all stores.
        let sql = "SELECT campaign FROM campaign_stores WHERE store IN ('', ?) AND has_ended = 0";
        let numbers = session.all(sql, params![&**store]).await?.into_iter().map(|(number,)| number);
        let mut records = Self::among(session, &Vec::from_iter(numbers)).await?;
        records.retain(|record| matches!(record.status, Status::Open | Status::Paused));
        Ok(records)
    }

    /// Oldest first.
    async fn among(session: &mut Session, numbers: &[i64]) -> anyhow::Result<Vec<Self>> {
        let mut records = Vec::new();
        for numbers in numbers.chunks(NUMBERS_AT_ONCE) {
            let mut params = params![];
            numbers.iter().for_each(|number| params.push(number));
            records.extend(
                Self::all(session, &format!("number IN ({})", question_marks(numbers.len())), params).await?,
            );
        }
        records.sort_by_key(|record| record.number);
        Ok(records)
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
        let records = match stores {
            None => Record::all(&mut session, &list.filter("number", &mut params), params).await?,
            Some(stores) => {
                let numbers = list.numbers_in(&mut session, stores).await?;
                Record::among(&mut session, &numbers).await?.into_iter().rev().collect()
            }
        };
        Ok(Page::of(records.into_iter().map(|record| (record.number, record)).collect(), list.limit))
    }
}
