//! An admin's ways to end a withdrawal whose job is parked.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Payments, Transfer, TransferKind, TransferStatus, cashier::Sent, transfers::LANE};
use crate::{
    edge::{Access, Table},
    jobs,
    ledger::params,
    protocol::{Code, Nothing, Result, Text},
};

/// The reason of a withdrawal that is not to be sent again.
pub const GIVEN_UP: &str = "given_up";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GiveUp {
    withdrawal: Text<1, 32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Settle {
    withdrawal: Text<1, 32>,
    /// Whether the cashier's own statement shows that it reached its user.
    paid: bool,
}

impl Payments {
    pub(super) fn register_parked(&'static self, table: &mut Table) {
        table.operation("withdrawal.give_up", Access::Admin, move |_, request| self.give_up(request));
        table.operation("withdrawal.settle", Access::Admin, move |_, request| self.settle(request));
    }

    /// For a withdrawal that the cashier keeps refusing. Its job ends it, once the cashier has said
    /// that it does not have it: only the job can know that no attempt is on its way.
    async fn give_up(&self, GiveUp { withdrawal: id }: GiveUp) -> Result<Nothing> {
        let mut transaction = self.ledger.begin().await?;
        let sql = "UPDATE transfers SET reason = ? WHERE id = ? AND kind = 'withdrawal'";
        if !jobs::is_parked(&mut transaction, LANE, &id).await?
            || transaction.execute(sql, params![GIVEN_UP, &*id]).await? == 0
        {
            return Err(Code::NotFound.because("no such withdrawal is parked"));
        }
        jobs::hasten(&mut transaction, LANE, &[&*id]).await?;
        transaction.commit().await?;
        Ok(Nothing {})
    }

    /// Takes an admin's word only where the cashier has none. No job sends such a withdrawal again.
    async fn settle(&'static self, Settle { withdrawal: id, paid }: Settle) -> Result<Nothing> {
        let withdrawal = self.withdrawal(&id).await?;
        if withdrawal.is_under_way() {
            if !matches!(self.cashier().await?.query_transfer(&withdrawal).await?, Sent::Forgotten) {
                return Err(Code::Conflict.because("the cashier can still say what became of it"));
            }
            let cause = Some("an admin found that it was not paid".into());
            let end = if paid { Sent::Succeeded { transaction: None } } else { Sent::Failed { cause } };
            self.end(withdrawal.number(), end).await?;
        }
        // The first end stands, and may be another admin's.
        if paid != (self.withdrawal(&id).await?.status == TransferStatus::Succeeded) {
            return Err(Code::Conflict.because("it has already ended the other way"));
        }
        Ok(Nothing {})
    }

    async fn withdrawal(&'static self, id: &str) -> Result<Transfer> {
        let found = self.transfers.get(self.ledger, id).await?;
        let found = found.filter(|transfer| transfer.kind == TransferKind::Withdrawal);
        found.ok_or(Code::NotFound.because("there is no such withdrawal"))
    }
}
