//! Proves that every fen is somewhere. It changes nothing in the books, and may run beside the server.

mod checks;
mod latest;
mod redis;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use latest::{audit_daily, read as latest};

use crate::{
    edge::{Access, Table},
    engine::Engine,
    ledger::{Ledger, Session, params},
    protocol::Nothing,
};

/// For each check; one cause can damage any number of rows.
const MAX_FAULTS: usize = 20;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Totals {
    pub received_fen: i64,
    /// In packets and open groups.
    pub held_fen: i64,
    pub wallets_fen: i64,
    pub refunding_fen: i64,
    pub refunded_fen: i64,
    pub withdrawing_fen: i64,
    pub paid_out_fen: i64,
    pub sales_fen: i64,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub balanced: bool,
    pub faults: Vec<String>,
    pub totals: Totals,
    /// The open packets that were also compared with Redis.
    pub compared_with_redis: usize,
    pub at_ms: i64,
}

#[derive(Serialize, JsonSchema)]
struct Latest {
    /// Null until the first audit.
    latest: Option<Report>,
}

pub fn register(engine: &'static Engine, table: &mut Table) {
    table.operation("audit", Access::Admin, move |_, Nothing {}| async move {
        Ok(latest::run_and_keep(engine).await?)
    });
    table.make_heavy("audit");
    table.operation("audit.get", Access::Admin, move |_, Nothing {}| async move {
        Ok(Latest { latest: latest::read(engine.ledger).await? })
    });
}

pub async fn run(ledger: &Ledger, engine: Option<&Engine>) -> Result<Report> {
    let (mut snapshot, mut faults) = (ledger.snapshot().await?, Vec::new());
    for check in checks::ALL {
        let sql = format!(
            "SELECT subject, CAST(a AS BIGINT), CAST(b AS BIGINT) FROM ({}) t WHERE a <> b LIMIT {MAX_FAULTS}",
            check.sql
        );
        for (subject, a, b) in snapshot.all::<(String, i64, i64)>(&sql, params![]).await? {
            faults.push(
                check
                    .fault
                    .replace("{a}", &a.to_string())
                    .replace("{b}", &b.to_string())
                    .replace("{}", &subject),
            );
        }
    }
    let totals = Totals::read(&mut snapshot).await?;
    let (received_fen, placed_fen) = (totals.received_fen, totals.placed_fen());
    if placed_fen != received_fen {
        faults.push(format!("{received_fen} fen were received, but the accounts hold {placed_fen}"));
    }
    drop(snapshot);
    let compared_with_redis = redis::check_open_packets(ledger, engine, &mut faults).await?;
    Ok(Report {
        balanced: faults.is_empty(),
        faults,
        totals,
        compared_with_redis,
        at_ms: crate::clock::now_ms(),
    })
}

impl Totals {
    async fn read(snapshot: &mut Session) -> Result<Self> {
        let mut sum = async |pattern: &'static str| {
            let comparison = if pattern.ends_with('%') { "LIKE" } else { "=" };
            let sql = format!(
                "SELECT CAST(COALESCE(SUM(balance), 0) AS BIGINT) FROM accounts WHERE id {comparison} ?"
            );
            snapshot.one(&sql, params![pattern]).await.map(|(sum,): (i64,)| sum)
        };
        Ok(Self {
            received_fen: -sum("received").await?,
            held_fen: sum("payment:%").await?,
            wallets_fen: sum("user:%").await?,
            refunding_fen: sum("refunding").await?,
            refunded_fen: sum("refunded").await?,
            withdrawing_fen: sum("withdrawing").await?,
            paid_out_fen: sum("paid_out").await?,
            sales_fen: sum("sales").await?,
        })
    }

    fn placed_fen(&self) -> i64 {
        let owed_fen = self.held_fen + self.wallets_fen + self.refunding_fen + self.withdrawing_fen;
        owed_fen + self.refunded_fen + self.paid_out_fen + self.sales_fen
    }
}
