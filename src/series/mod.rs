//! A series opens one queue campaign a store each local day.

mod opener;
mod spec;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    campaign::{Campaigns, patched},
    digest::fingerprint,
    edge::{Access, Caller, Table},
    engine::{Engine, PartitionId},
    ledger::{Params, from_word, params},
    protocol::{Code, Id, Page, Paging, Result},
};
use spec::Spec;

pub struct AllSeries {
    pub engine: &'static Engine,
    pub campaigns: &'static Campaigns,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Status {
    Running,
    Ended,
}

#[derive(Serialize, JsonSchema)]
struct Series {
    #[serde(flatten)]
    spec: Spec,
    status: Status,
    version: i64,
    #[serde(skip)]
    partition: PartitionId,
    /// Of the spec before any edit.
    #[serde(skip)]
    fingerprint: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Named {
    series: Id,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Edit {
    series: Id,
    /// A JSON merge patch on the spec.
    changes: Map<String, Value>,
}

impl AllSeries {
    pub fn register(&'static self, table: &mut Table) {
        table.operation("series.create", Access::Admin, move |_, spec| self.create(spec));
        table.operation("series.edit", Access::Admin, move |_, edit| self.edit(edit));
        table.operation("series.end", Access::Admin, move |_, Named { series }| self.end(series));
        table.operation("series.list", Access::Admin, move |_, list| self.list(list));
        table.operation("series.get", Access::Staff, move |caller: Caller, Named { series }| async move {
            let series = self.get(&series).await?;
            caller.check_reaches(Some(&series.spec.stores)).map(|()| series)
        });
    }

    async fn create(&self, spec: Spec) -> Result<Series> {
        spec.check()?;
        if self.read("id = ?", params![&*spec.series]).await?.is_empty() {
            spec.check_expiries(None)?;
        }
        let (partition, fingerprint) =
            (rand::random_range(0..self.engine.partition_count()), fingerprint(&spec));
        let sql = "INSERT INTO series (id, part, status, version, fingerprint, spec, due_at_ms) \
                   VALUES (?, ?, 'running', 1, ?, ?, 0)";
        let params = params![&*spec.series, i64::from(partition), &fingerprint, spec.to_text()?];
        self.engine.ledger.write().await?.insert_if_absent(sql, params).await?;

        let series = self.get(&spec.series).await?;
        if series.fingerprint != fingerprint {
            return Err(Code::Conflict.because(format!("a different series `{}` exists", spec.series)));
        }
        self.open_due_campaigns(&series).await?;
        self.get(&spec.series).await
    }

    async fn edit(&self, Edit { series: id, changes }: Edit) -> Result<Series> {
        loop {
            let series = self.get(&id).await?;
            if series.status == Status::Ended {
                return Err(Code::Conflict.because("the series has ended"));
            }
            let spec = patched(&series.spec, &changes, "series")?;
            spec.check()?;
            spec.check_expiries(Some(&series.spec))?;
            let sql = "UPDATE series SET spec = ?, version = version + 1, due_at_ms = 0 WHERE id = ? AND version = ?";
            let params = params![spec.to_text()?, &*id, series.version];
            if self.engine.ledger.write().await?.execute(sql, params).await? == 1 {
                return self.get(&id).await;
            }
        }
    }

    async fn end(&self, id: Id) -> Result<Series> {
        self.engine
            .ledger
            .write()
            .await?
            .execute("UPDATE series SET status = 'ended' WHERE id = ?", params![&*id])
            .await?;
        self.get(&id).await
    }

    async fn list(&self, Paging { after, limit }: Paging<Id>) -> Result<Page<Series, Id>> {
        let filter = format!("id > ? ORDER BY id LIMIT {}", limit.to_fetch());
        let found = self.read(&filter, params![after.as_deref().unwrap_or("")]).await?;
        Ok(Page::of(found.into_iter().map(|series| (series.spec.series.clone(), series)).collect(), limit))
    }

    async fn get(&self, id: &Id) -> Result<Series> {
        let found = self.read("id = ?", params![&**id]).await?.pop();
        found.ok_or_else(|| Code::NotFound.because(format!("there is no series `{id}`")))
    }

    async fn read(&self, filter: &str, params: Params) -> anyhow::Result<Vec<Series>> {
        let sql = format!("SELECT spec, status, version, part, fingerprint FROM series WHERE {filter}");
        let read = |(spec, status, version, partition, fingerprint): (String, String, i64, i64, String)| {
            let (spec, status) = (serde_json::from_str(&spec)?, from_word(&status)?);
            Ok(Series { spec, status, version, partition: partition as PartitionId, fingerprint })
        };
        self.engine.ledger.read().await?.all(&sql, params).await?.into_iter().map(read).collect()
    }
}
