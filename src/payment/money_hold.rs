//! After a restore, no money leaves until the ledger has been checked against the cashier: a wallet
//! may show a balance that was withdrawn after the backup.

use std::sync::atomic::Ordering;

use futures_util::{StreamExt, TryStreamExt, stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    CALLS_AT_ONCE, NewTransfer, Payments, Transfer,
    cashier::{Cashier, Sent},
    transfers,
};
use crate::{
    books::{Account, Books},
    digest::ID_CHARS,
    edge::{Access, Table},
    ledger::params,
    protocol::{Code, Error, Fen, Id, Nothing, Result, UserId, Within},
};

/// The ledger's setting that `rallycast restore` leaves, with the time of the backup.
pub const MONEY_HELD: &str = "money_held";

#[derive(Serialize, JsonSchema)]
struct Hold {
    held: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    backup_at_ms: Option<i64>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Payout {
    number: Id,
    user: UserId,
    amount_fen: Fen,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Release {
    /// Every withdrawal on the cashier's own statement since the backup.
    payouts: Vec<Payout>,
}

#[derive(Default, Serialize, JsonSchema)]
struct Released {
    booked: usize,
    /// What was paid beyond a wallet's balance: it was grabbed after the backup.
    uncovered: Vec<Payout>,
}

impl Payments {
    pub(super) fn register_money_hold(&'static self, table: &mut Table) {
        table.operation("restore.get", Access::Admin, move |_, Nothing {}| async move {
            let since = self.ledger.setting_if_any(MONEY_HELD).await?;
            Ok(Hold { held: since.is_some(), backup_at_ms: since.and_then(|at_ms| at_ms.parse().ok()) })
        });
        table.operation("restore.release", Access::Admin, move |_, release| self.release(release));
        table.make_heavy("restore.release");
    }

    /// A hold begins only while no node runs, so one that is seen to be over is not looked for again.
    pub async fn is_money_held(&self) -> anyhow::Result<bool> {
        if self.may_be_held.load(Ordering::Relaxed) && self.ledger.setting_if_any(MONEY_HELD).await?.is_none()
        {
            self.may_be_held.store(false, Ordering::Relaxed);
        }
        Ok(self.may_be_held.load(Ordering::Relaxed))
    }

    async fn release(&'static self, Release { payouts }: Release) -> Result<Released> {
        let mut released = Released::default();
        if !self.is_money_held().await? {
            return Ok(released);
        }
        if self.cashier.is_some() || !payouts.is_empty() {
            let cashier = self.cashier().await?;
            self.ask_after_pending_payments(cashier).await?;
            let mut missing = Vec::new();
            for payout in payouts {
                missing.extend(self.verify_payout(cashier, &payout).await?.map(|end| (payout, end)));
            }
            for (payout, end) in missing {
                let uncovered_fen = payout.amount_fen.0 - self.book_payout(&payout, end).await?;
                if uncovered_fen > 0 {
                    tracing::warn!(
                        number = &*payout.number,
                        uncovered_fen,
                        "a payout was more than its restored wallet held"
                    );
                }
                released.booked += usize::from(uncovered_fen < payout.amount_fen.0);
                released.uncovered.extend(
                    (uncovered_fen > 0).then_some(Payout { amount_fen: Within(uncovered_fen), ..payout }),
                );
            }
        }
        self.ledger.remove_setting(MONEY_HELD).await?;
        Ok(released)
    }

    async fn ask_after_pending_payments(&'static self, cashier: &'static dyn Cashier) -> Result<()> {
        let sql = "SELECT id FROM payments WHERE status = 'pending'";
        let pending: Vec<(String,)> = self.ledger.read().await?.all(sql, params![]).await?;
        let ask = move |(id,): (String,)| async move { self.accept(&id, cashier.query(&id).await?).await };
        stream::iter(pending).map(Ok).try_for_each_concurrent(CALLS_AT_ONCE, ask).await
    }

    /// Its end, if the cashier paid it and the ledger has never heard of it.
    async fn verify_payout(
        &'static self,
        cashier: &dyn Cashier,
        Payout { number, user, amount_fen }: &Payout,
    ) -> Result<Option<Sent>> {
        if number.len() != ID_CHARS {
            return Err(Error::bad_request(format!("payouts: {number} is not the number of a withdrawal")));
        }
        if self.transfers.get(self.ledger, number).await?.is_some() {
            return Ok(None);
        }
        match cashier.query_transfer(&Transfer::of_statement(number, user, amount_fen.0)).await {
            Ok(end @ Sent::Succeeded { .. }) => Ok(Some(end)),
            Ok(Sent::Failed { .. }) => Ok(None),
            Ok(_) => {
                Err(Code::Conflict
                    .because(format!("the cashier does not know {number}, or has not finished it")))
            }
            Err(fault) => {
                Err(Code::Conflict.because(format!("the cashier does not confirm {number}: {fault:#}")))
            }
        }
    }

    /// Returns as much of it as the wallet held.
    async fn book_payout(
        &'static self,
        Payout { number, user, amount_fen }: &Payout,
        end: Sent,
    ) -> Result<i64> {
        let mut transaction = self.ledger.begin().await?;
        let mut books = Books::open(&mut transaction).await?;
        if let Some(listed_twice) = Transfer::among(&mut transaction, &[number]).await?.pop() {
            return Ok(listed_twice.amount_fen);
        }
        let covered_fen = Account::Wallet(user).balance(&mut transaction).await?.min(amount_fen.0);
        transfers::start(
            &mut transaction,
            &mut books,
            vec![NewTransfer::withdrawal(number, user, "", covered_fen)],
        )
        .await?;
        books.close(&mut transaction).await?;
        transaction.commit().await?;
        self.end(number.to_string(), end).await.map(|()| covered_fen)
    }
}
