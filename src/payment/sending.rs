//! Takes a transfer to its end. The cashier is always asked before it is sent anything, so a lost
//! reply, a restart or a restored backup cannot pay twice.

use std::{collections::HashMap, time::Duration};

use anyhow::Context;
use serde_json::Value;
use tokio::time::timeout;

use super::{
    Payments, Transfer, TransferKind, TransferStatus,
    cashier::Sent,
    parked::GIVEN_UP,
    query_interval_ms,
    transfers::{LANE, WITHDRAWAL_HEAD_START_MS},
};
use crate::{
    books::{Account, Books, Why},
    clock,
    events::{self, Personal},
    jobs::{self, Step},
    ledger::{params, word},
    protocol::{Code, Result},
};

const HOLD_INTERVAL: Duration = Duration::from_secs(2);
const MIN_QUERY_INTERVAL_MS: i64 = 250;

/// What has become of the attempt with this number.
pub struct Ending {
    number: String,
    status: TransferStatus,
    transaction: String,
    /// Of a failure.
    cause: Option<String>,
    params: Option<Value>,
}

impl Ending {
    /// `attempt` is None for one that failed and was followed by another.
    fn contradicts(&self, attempt: Option<&Transfer>) -> bool {
        use TransferStatus::{Failed, Succeeded};
        let before = attempt.map_or(Failed, |transfer| transfer.status);
        matches!((before, self.status), (Failed, Succeeded) | (Succeeded, Failed))
    }
}

impl Payments {
    /// Saves a new withdrawal the wait for its job.
    pub async fn send_now(&'static self, id: &str) {
        timeout(Duration::from_millis(WITHDRAWAL_HEAD_START_MS as u64), self.advance(id)).await.ok();
    }

    pub(super) async fn advance(&'static self, id: &str) -> anyhow::Result<Step> {
        if self.is_money_held().await? {
            return Ok(Step::Again(HOLD_INTERVAL));
        }
        let cashier = self.cashier().await?;
        let transfer = self.transfers.get(self.ledger, id).await?.context("no such transfer")?;
        let number = transfer.number();
        match (transfer.status, transfer.kind) {
            (TransferStatus::Succeeded, _) | (TransferStatus::Failed, TransferKind::Withdrawal) => {
                return Ok(Step::Done);
            }
            // The money is still owed. The failure parked the job, and an admin's retry is a new attempt.
            (TransferStatus::Failed, _) => {
                let mut session = self.ledger.write().await?;
                if !jobs::is_parked(&mut session, LANE, id).await? {
                    let sql = "UPDATE transfers SET status = 'pending', attempt = attempt + 1 WHERE id = ? AND attempt = ?";
                    session.execute(sql, params![id, transfer.attempt]).await?;
                }
                return Ok(Step::Again(Duration::ZERO));
            }
            _ => {}
        }
        // Only the reply to a withdrawal can say that its user must confirm, so a lost one is asked for again.
        let awaits_reply = transfer.kind == TransferKind::Withdrawal && transfer.params.is_none();
        match cashier.query_transfer(&transfer).await? {
            Sent::Stuck(cause) => return Ok(Step::Park(cause)),
            Sent::Forgotten => {
                return Ok(Step::Park(format!(
                    "{number} is too old for the cashier to say whether it was paid; \
                     look for it on the cashier's statement, and use withdrawal.settle"
                )));
            }
            Sent::Unknown if transfer.reason == GIVEN_UP => {
                self.end(number, Sent::Failed { cause: Some("an admin gave it up".into()) }).await?;
                return Ok(Step::Done);
            }
            Sent::Pending if !awaits_reply => {}
            Sent::Unknown if transfer.kind == TransferKind::Refund => {
                cashier.refund(&transfer, self.get(&transfer.reference).await?.amount_fen).await?;
            }
            Sent::Pending | Sent::Unknown => {
                if let params @ Some(_) = cashier.pay_out(&transfer).await? {
                    let status = TransferStatus::NeedsConfirmation;
                    self.submit(Ending { number, status, transaction: String::new(), cause: None, params })
                        .await?;
                } else if awaits_reply {
                    let sql = "UPDATE transfers SET params = 'null' WHERE id = ? AND params = ''";
                    self.ledger.write().await?.execute(sql, params![id]).await?;
                }
            }
            ended => {
                let has_succeeded = matches!(ended, Sent::Succeeded { .. });
                self.end(number, ended).await?;
                return Ok(if has_succeeded { Step::Done } else { Step::Again(Duration::ZERO) });
            }
        }
        let wait_ms = query_interval_ms(transfer.created_at_ms, MIN_QUERY_INTERVAL_MS);
        Ok(Step::Again(Duration::from_millis(wait_ms as u64)))
    }

    pub(super) async fn end_numbered(
        &'static self,
        number: &str,
        said_fen: Option<i64>,
        state: Sent,
    ) -> Result<()> {
        let transfer = self.transfers.get(self.ledger, Transfer::id_in(number)).await?;
        let Some(transfer) = transfer else {
            tracing::error!(number, "the cashier reports a refund or payout that the ledger does not hold");
            return Err(Code::NotFound.because("there is no such refund or payout"));
        };
        if let Some(said_fen) = said_fen.filter(|said_fen| *said_fen != transfer.amount_fen) {
            tracing::error!(
                number,
                said_fen,
                expected_fen = transfer.amount_fen,
                "the cashier reports a wrong amount"
            );
            return Err(
                Code::Conflict.because(format!("the amount is {} fen, not {said_fen}", transfer.amount_fen))
            );
        }
        match state {
            Sent::Stuck(cause) if transfer.is_under_way() && transfer.number() == number => {
                Ok(jobs::park(&mut self.ledger.write().await?, LANE, &transfer.id, &cause).await?)
            }
            state => self.end(number.into(), state).await,
        }
    }

    pub(super) async fn end(&'static self, number: String, state: Sent) -> Result<()> {
        let (status, transaction, cause) = match state {
            Sent::Succeeded { transaction } => (TransferStatus::Succeeded, transaction, None),
            Sent::Failed { cause } => {
                tracing::warn!(number, cause, "the cashier failed a transfer");
                (TransferStatus::Failed, None, cause)
            }
            Sent::Pending | Sent::Stuck(_) | Sent::Unknown | Sent::Forgotten => return Ok(()),
        };
        self.submit(Ending {
            number,
            status,
            transaction: transaction.as_deref().unwrap_or("").into(),
            cause,
            params: None,
        })
        .await
    }

    async fn submit(&'static self, ending: Ending) -> Result<()> {
        let record = move |(), endings: Vec<_>| async move {
            Ok(vec![self.record_endings(&endings).await?; endings.len()])
        };
        self.endings.submit((), ending, record).await
    }

    /// The first end of an attempt stands.
    async fn record_endings(&self, endings: &[Ending]) -> anyhow::Result<()> {
        let (mut transaction, now_ms) = (self.ledger.begin().await?, clock::now_ms());
        let mut books = Books::open(&mut transaction).await?;
        let ids = Vec::from_iter(endings.iter().map(|ending| Transfer::id_in(&ending.number)));
        let found = Transfer::among(&mut transaction, &ids).await?;
        let mut transfers: HashMap<_, _> =
            found.into_iter().map(|transfer| (transfer.number(), transfer)).collect();

        let (mut changes, mut over, mut events) = (HashMap::new(), Vec::new(), Vec::new());
        for (ending, id) in endings.iter().zip(ids) {
            if ending.contradicts(transfers.get(&ending.number)) {
                let (number, status) = (&ending.number, word(&ending.status));
                tracing::error!(
                    number,
                    status,
                    "the cashier reversed a transfer's end; the books keep the first"
                );
            }
            let Some(transfer) = transfers.get_mut(&ending.number) else { continue };
            if !transfer.is_under_way() || transfer.status == ending.status {
                continue;
            }
            transfer.status = ending.status;
            changes.insert(id, (ending, ending.params.as_ref().map(Value::to_string).unwrap_or_default()));
            match (ending.status, transfer.kind) {
                (TransferStatus::Succeeded, _) | (TransferStatus::Failed, TransferKind::Withdrawal) => {
                    over.push(id)
                }
                (TransferStatus::Failed, _) => {
                    let (number, cause) =
                        (&ending.number, ending.cause.as_deref().unwrap_or("no cause given"));
                    let cause =
                        format!("the cashier failed {number} ({cause}); a retry sends it under a new number");
                    jobs::park(&mut transaction, LANE, id, &cause).await?;
                }
                _ => {}
            }
            events.extend(
                settle(transfer, &mut books, now_ms).map(|event| event.to(&transfer.user)).transpose()?,
            );
        }

        let rows = changes.iter().map(|(id, (ending, params))| {
            (*id, word(&ending.status), &*ending.transaction, &**params, now_ms)
        });
        transaction
            .update_many("transfers", &["id"], &["status", "transaction_id", "params", "ended_at_ms"], rows)
            .await?;
        jobs::remove(&mut transaction, LANE, &over).await?;
        books.close(&mut transaction).await?;
        events::record(&mut transaction, &events).await?;
        transaction.commit().await
    }
}

/// Posts what a transfer's new status means, and returns the event for its user.
fn settle<'a>(transfer: &'a Transfer, books: &mut Books, at_ms: i64) -> Option<Personal<'a>> {
    let Transfer { id, user, status, reference, reason, .. } = transfer;
    let amount_fen = transfer.amount_fen;
    let mut post = |why, from, to| books.post(why, id, at_ms, [(from, to, amount_fen)]);
    match (transfer.kind, status) {
        (TransferKind::Refund, TransferStatus::Succeeded) => {
            post(Why::Refunded, Account::Refunding, Account::Refunded);
            return Some(Personal::Refunded { payment: reference, amount_fen, reason, at_ms });
        }
        (_, TransferStatus::Succeeded) => post(Why::PaidOut, Account::Withdrawing, Account::PaidOut),
        (TransferKind::Withdrawal, TransferStatus::Failed) => {
            post(Why::WithdrawalFailed, Account::Withdrawing, Account::Wallet(user))
        }
        _ => {}
    }
    (transfer.kind == TransferKind::Withdrawal).then(|| Personal::Withdrawal {
        withdrawal: id,
        status: word(status),
        amount_fen,
        at_ms,
    })
}
