//! Takes a payment from pending to paid or closed, on a callback or a query, and tells its activity.

use std::{collections::HashMap, time::Duration};

use anyhow::{Context, bail};
use tokio::time::timeout;

use super::{
    CALLS_AT_ONCE, NewTransfer, Payment, Payments, Purpose, cashier::Collected, payments::Status,
    query_interval_ms, transfers,
};
use crate::{
    books::{Account, Books, Why},
    clock,
    jobs::{self, Jobs, Step},
    protocol::{Code, Result},
};

pub const WATCH_LANE: &str = "payment_query";
const PAID_LANE: &str = "payment_paid";
const CLOSED_LANE: &str = "payment_closed";

pub const FIRST_QUERY_MS: i64 = 2000;
/// Whoever records a payment also applies it. The job stands behind that, and starts this much later.
const HEAD_START: Duration = Duration::from_secs(2);
const APPLIED_AT_ONCE: usize = 512;

/// A payment's id, and what the cashier said of it.
pub type Verdict = (String, Collected);

/// An outage of ours, however long, is no reason to leave paid money waiting for an admin.
fn until_it_commits(outcome: Result<()>) -> Step {
    match outcome {
        Ok(()) => Step::Done,
        Err(error) if error.code == Code::Unavailable => Step::Again(HEAD_START),
        Err(error) => Step::Park(error.to_string()),
    }
}

impl Payments {
    pub(super) fn serve_collecting(&'static self, jobs: &Jobs) {
        jobs.serve(WATCH_LANE, CALLS_AT_ONCE, move |id, _| self.watch(id));
        jobs.serve(PAID_LANE, APPLIED_AT_ONCE, move |id, _| async move {
            let payment = self.get(&id).await?;
            Ok(until_it_commits(self.purpose_of(&payment)?.paid(&payment).await))
        });
        jobs.serve(CLOSED_LANE, APPLIED_AT_ONCE, move |id, _| async move {
            let payment = self.get(&id).await?;
            Ok(until_it_commits(self.purpose_of(&payment)?.closed(&payment).await))
        });
    }

    fn purpose_of(&self, payment: &Payment) -> anyhow::Result<&'static dyn Purpose> {
        let mut purposes = self.purposes.get().into_iter().flatten().copied();
        purposes.find(|purpose| purpose.purpose() == payment.purpose).context("nothing takes this payment")
    }

    /// Makes up for a callback that never comes, and closes the payment when its time is up.
    async fn watch(&'static self, id: String) -> anyhow::Result<Step> {
        let (payment, cashier) = (self.get(&id).await?, self.cashier().await?);
        if payment.status != Status::Pending {
            return Ok(Step::Done);
        }
        let left_ms = payment.expires_at_ms - clock::now_ms();
        let state = match cashier.query(&id).await? {
            Collected::Pending | Collected::Unknown if left_ms > 0 => {
                let wait_ms = query_interval_ms(payment.created_at_ms, FIRST_QUERY_MS / 2);
                return Ok(Step::Again(Duration::from_millis(wait_ms.min(left_ms) as u64)));
            }
            Collected::Pending | Collected::Unknown => match cashier.close(&id).await? {
                Collected::Pending => bail!("the cashier did not close the payment"),
                Collected::Unknown => Collected::Closed,
                state => state,
            },
            state => state,
        };
        match self.accept(&id, state).await {
            Err(refusal) if refusal.code == Code::Conflict => Ok(Step::Park(refusal.to_string())),
            outcome => Ok(outcome.map(|()| Step::Done)?),
        }
    }

    /// Stores the cashier's word, however late or often it comes.
    pub(super) async fn accept(&'static self, id: &str, mut state: Collected) -> Result<()> {
        let record = move |(), verdicts| async move { Ok(self.record(verdicts).await?) };
        // A restored ledger may still wait for it. Booked as a late payment, it buys nothing.
        if let Collected::Refunded { amount_fen, transaction } = state {
            self.verdicts.submit((), (id.into(), Collected::Closed), record).await??;
            state = Collected::Paid { amount_fen, transaction };
        }
        if let Some(payment) = self.verdicts.submit((), (id.into(), state), record).await?? {
            timeout(HEAD_START, self.purpose_of(&payment)?.paid(&payment)).await.ok();
        }
        Ok(())
    }

    /// Answers each verdict with the payment that it made ready to apply, if it did.
    async fn record(&self, verdicts: Vec<Verdict>) -> anyhow::Result<Vec<Result<Option<Payment>>>> {
        let (mut transaction, now_ms) = (self.ledger.begin().await?, clock::now_ms());
        let mut books = Books::open(&mut transaction).await?;
        let found =
            Payment::among(&mut transaction, &Vec::from_iter(verdicts.iter().map(|(id, _)| &**id))).await?;
        let mut payments: HashMap<_, _> =
            found.into_iter().map(|payment| (payment.id.clone(), payment)).collect();

        let (mut changes, mut paid, mut closed, mut too_late) =
            (HashMap::new(), Vec::new(), Vec::new(), Vec::new());
        let mut answers = Vec::new();
        for (id, state) in &verdicts {
            let id = id.as_str();
            let Some(payment) = payments.get_mut(id) else {
                tracing::error!(payment = id, "the cashier reports a payment that the ledger does not hold");
                answers.push(Err(Code::NotFound.because("there is no such payment")));
                continue;
            };
            let mut answer = Ok(None);
            match (state, payment.status) {
                (Collected::Paid { amount_fen, .. }, _) if *amount_fen != payment.amount_fen => {
                    tracing::error!(
                        payment = id,
                        amount_fen,
                        expected_fen = payment.amount_fen,
                        "the cashier reports a wrong amount"
                    );
                    answer = Err(Code::Conflict
                        .because(format!("the amount is {} fen, not {amount_fen}", payment.amount_fen)));
                }
                (Collected::Paid { transaction, .. }, before @ (Status::Pending | Status::Closed)) => {
                    payment.status = Status::Paid;
                    changes.insert(id, ("paid", transaction.as_deref().unwrap_or(""), now_ms));
                    books.post(
                        Why::Payment,
                        id,
                        now_ms,
                        [(Account::Received, Account::Payment(id), payment.amount_fen)],
                    );
                    if before == Status::Closed {
                        too_late.push(NewTransfer::refund(id, &payment.user, payment.amount_fen, "too_late"));
                    } else {
                        paid.push((id, now_ms + HEAD_START.as_millis() as i64));
                        answer = Ok(Some(payment.clone()));
                    }
                }
                (Collected::Closed, Status::Pending) => {
                    payment.status = Status::Closed;
                    changes.insert(id, ("closed", "", 0));
                    closed.push((id, 0));
                }
                _ => {}
            }
            answers.push(answer);
        }

        let rows = changes.into_iter().map(|(id, (status, reference, at_ms))| (id, status, reference, at_ms));
        transaction
            .update_many("payments", &["id"], &["status", "transaction_id", "paid_at_ms"], rows)
            .await?;
        jobs::remove(&mut transaction, WATCH_LANE, &Vec::from_iter(paid.iter().map(|(id, _)| *id))).await?;
        jobs::add(&mut transaction, PAID_LANE, &paid).await?;
        jobs::add(&mut transaction, CLOSED_LANE, &closed).await?;
        transfers::start(&mut transaction, &mut books, too_late).await?;
        books.close(&mut transaction).await?;
        transaction.commit().await?;
        Ok(answers)
    }
}
