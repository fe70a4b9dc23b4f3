//! Local days, and what a report is narrowed to.

use std::ops::Range;

use anyhow::Context;
use jiff::{Timestamp, civil::Date, fmt::temporal::DateTimeParser, tz::TimeZone};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Reports;
use crate::{
    campaign::Record,
    edge::Caller,
    ledger::{Params, params},
    protocol::{Code, Error, Id, Result, StoreId},
};

const MAX_DAYS: i64 = 400;

pub fn parse_zone(text: &str) -> anyhow::Result<TimeZone> {
    let zone = DateTimeParser::new()
        .parse_time_zone(text)
        .context("expected a name like Asia/Shanghai, or +08:00")?;
    anyhow::ensure!(
        zone.to_offset(Timestamp::now()).seconds() % 900 == 0,
        "an offset must be a multiple of 15 minutes"
    );
    Ok(zone)
}

/// Local days, both included.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Period {
    #[schemars(with = "String")]
    pub from: Date,
    #[schemars(with = "String")]
    pub to: Date,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum By {
    Campaign,
    #[default]
    Day,
    Store,
    Hour,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Query {
    #[schemars(with = "String")]
    pub from: Date,
    #[schemars(with = "String")]
    pub to: Date,
    #[serde(default)]
    pub by: By,
    pub campaign: Option<Id>,
    pub store: Option<StoreId>,
    /// For `report.sales`: the first day of the baseline. Just before the period, unless given.
    #[schemars(with = "Option<String>")]
    pub baseline_from: Option<Date>,
}

impl Period {
    pub fn days(self) -> i64 {
        self.from.duration_until(self.to).as_hours() / 24 + 1
    }

    pub fn in_ms(self, zone: &TimeZone) -> Result<Range<i64>> {
        if !(1..=MAX_DAYS).contains(&self.days()) {
            return Err(Error::bad_request(format!("to: a period is 1 to {MAX_DAYS} days long")));
        }
        let start_ms = |day: Date| Some(zone.to_timestamp(day.at(0, 0, 0, 0)).ok()?.as_millisecond());
        let ends = start_ms(self.from).zip(self.to.tomorrow().ok().and_then(start_ms));
        ends.map(|(start, end)| start..end).ok_or_else(|| Error::bad_request("to: out of range"))
    }
}

impl Query {
    pub fn period(&self) -> Period {
        Period { from: self.from, to: self.to }
    }
}

impl Reports {
    /// The number of the query's campaign. Staff must name a store of theirs, or a campaign that is theirs alone.
    pub(super) async fn scope(&self, caller: &Caller, query: &Query) -> Result<Option<i64>> {
        let campaign = match &query.campaign {
            Some(id) => Some(self.campaigns.record(id).await?),
            None => None,
        };
        match (&query.store, &campaign) {
            (Some(store), _) => caller.check_reaches(Some(std::slice::from_ref(store)))?,
            (None, Some(campaign)) => caller.check_owns(campaign.spec.stores.as_deref())?,
            (None, None) if caller.is_scoped() => {
                return Err(Code::Forbidden.because("name a `store` or a `campaign` of yours"));
            }
            (None, None) => {}
        }
        Ok(campaign.map(|campaign| campaign.number))
    }

    /// The key of the row that an instant falls in, by day or by hour.
    pub(super) fn time_key(&self, by: By, at_ms: i64) -> String {
        let local = self.zone.to_datetime(Timestamp::from_millisecond(at_ms).unwrap_or_default());
        local.strftime(if by == By::Hour { "%Y-%m-%d %H:00" } else { "%Y-%m-%d" }).to_string()
    }

    /// The key and the title of a row, from its campaign's number or its store's id.
    pub(super) async fn name_rows(
        &self,
        by: By,
        keys: Vec<String>,
    ) -> anyhow::Result<Vec<(String, Option<String>)>> {
        let (mut session, mut named) = (self.ledger.read().await?, Vec::new());
        let titles: std::collections::HashMap<String, (String, String)> = match by {
            By::Campaign => {
                let mut titles = std::collections::HashMap::new();
                for keys in keys.chunks(256) {
                    let mut params = Params::default();
                    keys.iter().for_each(|key| params.push(key.parse().unwrap_or(0_i64)));
                    let found = Record::all(
                        &mut session,
                        &format!("number IN ({})", crate::ledger::question_marks(keys.len())),
                        params,
                    )
                    .await?;
                    titles.extend(found.into_iter().map(|one| {
                        (one.number.to_string(), (one.spec.campaign.to_string(), one.spec.title.to_string()))
                    }));
                }
                titles
            }
            By::Store => {
                let stores: Vec<(String, String)> =
                    session.all("SELECT id, name FROM stores", params![]).await?;
                stores.into_iter().map(|(id, name)| (id.clone(), (id, name))).collect()
            }
            By::Day | By::Hour => Default::default(),
        };
        for key in keys {
            named.push(match titles.get(&key) {
                Some((id, title)) => (id.clone(), Some(title.clone())),
                None if by == By::Campaign => (String::new(), None),
                None => (key, None),
            });
        }
        Ok(named)
    }
}
