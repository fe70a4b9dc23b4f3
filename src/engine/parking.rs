//! Sets aside an entity whose entries the ledger keeps rejecting, so that its partition can go on.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Engine, PartitionId, commit::Ask};
use crate::{
    clock,
    ledger::{Ledger, Session, params},
    protocol::{self, Code},
};

const STRIKES_TO_PARK: i64 = 2;
/// A rejection that a rebuild cured is forgotten after this long.
const STRIKE_LIFETIME_MS: i64 = 10 * 60 * 1000;

#[derive(Serialize, JsonSchema)]
pub struct Parked {
    pub entity: String,
    pub cause: String,
}

pub(super) async fn strike(
    transaction: &mut Session,
    partition: PartitionId,
    entity: &str,
    fault: &anyhow::Error,
) -> Result<()> {
    let (cause, now_ms) = (fault.to_string(), clock::now_ms());
    let sql = "SELECT strikes FROM rejections WHERE entity = ? AND at_ms > ?";
    let earlier: Option<(i64,)> =
        transaction.optional(sql, params![entity, now_ms - STRIKE_LIFETIME_MS]).await?;
    let strikes = earlier.map_or(1, |(strikes,)| strikes + 1);
    forget(transaction, entity).await?;
    let sql = "INSERT INTO rejections (entity, part, strikes, cause, at_ms) VALUES (?, ?, ?, ?, ?)";
    transaction.execute(sql, params![entity, i64::from(partition), strikes, &cause, now_ms]).await?;
    if strikes >= STRIKES_TO_PARK {
        tracing::error!(entity, cause, "parked: mend the cause, then call parked.retry");
    } else {
        tracing::warn!(entity, cause, "the ledger rejected an entry");
    }
    Ok(())
}

async fn forget(session: &mut Session, entity: &str) -> Result<()> {
    session.execute("DELETE FROM rejections WHERE entity = ?", params![entity]).await.map(drop)
}

pub(super) async fn list(ledger: &Ledger) -> Result<Vec<Parked>> {
    let sql = "SELECT entity, cause FROM rejections WHERE strikes >= ? ORDER BY at_ms";
    let rows = ledger.read().await?.all(sql, params![STRIKES_TO_PARK]).await?;
    Ok(rows.into_iter().map(|(entity, cause)| Parked { entity, cause }).collect())
}

impl Engine {
    pub async fn parked(&self) -> Result<Vec<Parked>> {
        list(self.ledger).await
    }

    pub async fn unpark(&'static self, entity: &str) -> protocol::Result<()> {
        let sql = "SELECT part FROM rejections WHERE entity = ?";
        let found: Option<(i64,)> = self.ledger.read().await?.optional(sql, params![entity]).await?;
        let partition = found.ok_or(Code::NotFound.because("no such entity is parked"))?.0 as PartitionId;
        forget(&mut self.ledger.write().await?, entity).await?;
        let epoch = self.reread_cursor(partition).await?.epoch;
        self.ask(partition, Ask::Rebuild { epoch }).await.map(drop)
    }
}
