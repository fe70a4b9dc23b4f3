//! The figures of `report.get`, summed from the tallies. `docs/reports.md` defines each.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Reports,
    period::{By, Query},
};
use crate::{edge::Caller, ledger::params, protocol::Result};

macro_rules! figures {
    ($($count:ident),+; $($ratio:ident = $over:ident / $under:ident),+) => {
        #[derive(Default, Serialize, JsonSchema)]
        pub struct Figures {
            $($count: i64,)+
            $($ratio: Option<f64>,)+
        }

        impl Figures {
            pub const NAMES: &[&str] = &[$(stringify!($count),)+ $(stringify!($ratio),)+];

            fn add(&mut self, figure: &str, value: i64) {
                $(if figure == stringify!($count) { self.$count += value; })+
            }

            fn with_ratios(mut self) -> Self {
                let groups_ended = self.groups_formed + self.groups_failed;
                let count = |name: &str| match name { $(stringify!($count) => self.$count,)+ _ => groups_ended };
                ($(self.$ratio,)+) = ($(ratio(count(stringify!($over)), count(stringify!($under))),)+);
                self
            }
        }
    };
}

figures!(
    views, visitors, shares, sharers, joins, boosts, newcomers, wins, rewards, redeemed, reward_cost_fen,
    groups_opened, groups_formed, groups_failed, packets, packets_fen, grabs, grabbed_fen;
    share_rate = sharers / joins,
    boosts_per_share = boosts / shares,
    redemption_rate = redeemed / rewards,
    group_success_rate = groups_formed / groups_ended
);

pub fn ratio(over: i64, under: i64) -> Option<f64> {
    (under != 0).then(|| over as f64 / under as f64)
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "{T}Row")]
pub struct Row<T> {
    pub key: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(flatten)]
    pub figures: T,
}

#[derive(Serialize, JsonSchema)]
pub struct Report<T> {
    pub totals: T,
    pub rows: Vec<Row<T>>,
}

impl Reports {
    pub(super) async fn figures(&self, caller: &Caller, query: &Query) -> Result<Report<Figures>> {
        let (campaign, span) = (self.scope(caller, query).await?, query.period().in_ms(&self.zone)?);
        let (mut filter, mut params) = ("at_ms >= ? AND at_ms < ?".to_owned(), params![span.start, span.end]);
        if let Some(campaign) = campaign {
            filter += " AND campaign = ?";
            params.push(campaign);
        }
        if let Some(store) = &query.store {
            filter += " AND store = ?";
            params.push(&**store);
        }
        let key = match query.by {
            By::Campaign => "campaign",
            By::Store => "store",
            By::Day | By::Hour => "at_ms",
        };
        let sql = format!(
            "SELECT CONCAT({key}, ''), figure, CAST(SUM(value) AS BIGINT) FROM tallies WHERE {filter} GROUP BY {key}, figure"
        );
        let (mut totals, mut rows) = (Figures::default(), BTreeMap::<String, Figures>::new());
        let add = |(key, figure, value): (String, String, i64)| {
            let key = if matches!(query.by, By::Day | By::Hour) {
                self.time_key(query.by, key.parse()?)
            } else {
                key
            };
            totals.add(&figure, value);
            rows.entry(key).or_default().add(&figure, value);
            Ok(())
        };
        self.ledger.read().await?.each(&sql, params, add).await?;
        self.report(query.by, totals, rows, Figures::with_ratios).await
    }

    pub(super) async fn report<T>(
        &self,
        by: By,
        totals: T,
        rows: BTreeMap<String, T>,
        finish: fn(T) -> T,
    ) -> Result<Report<T>> {
        let (keys, figures): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        let named = self.name_rows(by, keys).await?.into_iter().zip(figures);
        let mut rows =
            Vec::from_iter(named.map(|((key, title), figures)| Row { key, title, figures: finish(figures) }));
        rows.sort_by(|one, other| one.key.cmp(&other.key));
        Ok(Report { totals: finish(totals), rows })
    }
}
