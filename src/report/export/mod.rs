//! Exports. Rows are read a page at a time and written on a thread of their own, so memory stays
//! flat, and a slow download slows only itself.

mod file;
mod sheets;
mod words;

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::sync::mpsc;

use super::{
    Reports,
    period::{By, Query},
};
use crate::{
    campaign::Kind,
    edge::{Caller, Download, Role},
    protocol::{Code, Error, Id, Result, StoreId},
};
use file::{Cell, Format};
use words::Language;

const PAGES_AHEAD: usize = 2;

#[derive(Clone, Copy, Deserialize, serde::Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum What {
    Report,
    Statement,
    Tickets,
    Rewards,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Export {
    what: What,
    format: Format,
    #[serde(default)]
    language: Language,
    #[schemars(with = "Option<String>")]
    from: Option<Date>,
    #[schemars(with = "Option<String>")]
    to: Option<Date>,
    #[serde(default)]
    by: By,
    campaign: Option<Id>,
    store: Option<StoreId>,
}

/// Takes a page of rows at a time. An error ends the download short, so that it is not taken for whole.
struct Rows(mpsc::Sender<anyhow::Result<Vec<Vec<Cell>>>>);

impl Rows {
    async fn send(&self, rows: impl IntoIterator<Item = Vec<Cell>>) -> anyhow::Result<()> {
        let rows = rows.into_iter().collect();
        self.0.send(Ok(rows)).await.map_err(|_| anyhow::anyhow!("the download was abandoned"))
    }
}

impl Export {
    fn query(&self) -> Result<Query> {
        let (from, to) =
            self.from.zip(self.to).ok_or_else(|| Error::bad_request("this export needs `from` and `to`"))?;
        Ok(Query {
            from,
            to,
            by: self.by,
            campaign: self.campaign.clone(),
            store: self.store.clone(),
            baseline_from: None,
        })
    }

    fn campaign(&self) -> Result<&Id> {
        self.campaign.as_ref().ok_or_else(|| Error::bad_request("this export needs `campaign`"))
    }
}

impl Reports {
    /// Whatever can be refused is refused before the first byte.
    pub(super) async fn export(&'static self, caller: Caller, export: Export) -> Result<Download> {
        let (pages, to_write) = mpsc::channel(PAGES_AHEAD);
        let (rows, language) = (Rows(pages.clone()), export.language);
        let reading: futures_util::future::BoxFuture<_> = match export.what {
            What::Report => Box::pin(sheets::report(rows, self.figures(&caller, &export.query()?).await?)),
            What::Statement if caller.role != Role::Admin => {
                return Err(Code::Forbidden.because("the statement is only for admins"));
            }
            What::Statement => {
                let period = export.query()?.period();
                Box::pin(sheets::statement(
                    self.ledger,
                    rows,
                    period.in_ms(&self.zone)?,
                    self.statement(period).await?,
                ))
            }
            What::Tickets => Box::pin(sheets::tickets(
                self.ledger,
                rows,
                self.campaigns.reach_of(Kind::Queue, &caller, export.campaign()?).await?.number,
            )),
            What::Rewards => Box::pin(sheets::rewards(
                self.ledger,
                rows,
                self.campaigns.reach(&caller, export.campaign()?).await?.number,
            )),
        };
        tokio::spawn(async move {
            if let Err(fault) = reading.await {
                pages.send(Err(fault)).await.ok();
            }
        });
        Ok(export.format.download(crate::ledger::word(&export.what), language, self.zone.clone(), to_write))
    }
}
