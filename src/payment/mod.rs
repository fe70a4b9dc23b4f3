//! Money in and out, through a cashier. Only the cashier's word makes a payment paid or a transfer done.

mod bills;
mod cashier;
mod collecting;
mod money_hold;
mod parked;
mod payments;
mod sending;
mod transfers;
pub mod user_data;

use std::sync::{OnceLock, atomic::AtomicBool};

use anyhow::ensure;
use async_trait::async_trait;
use bytes::Bytes;
use hyper::{HeaderMap, Method};
use serde_json::json;
use tokio::sync::OnceCell;

pub use cashier::{CashierSettings, Choice, HttpCashier, PayoutLimits};
pub use money_hold::MONEY_HELD;
pub use payments::{NewPayment, Payable, Payment, Purchase, Status as PaymentStatus, close_soon, open};
pub use transfers::{NewTransfer, Transfer, TransferKind, TransferStatus, start};

use crate::{
    batch::Batcher,
    books::Books,
    clock,
    edge::{Identity, Response, Table, json_response},
    jobs::Jobs,
    ledger::{Ledger, Lookups},
    protocol::{Code, Result, frame::to_json},
};
use cashier::{Callback, Cashier};

/// The ledger's setting that says whether its money is real.
const MONEY: &str = "money";
/// Calls to the cashier in flight, for each lane.
const CALLS_AT_ONCE: usize = 256;
const MAX_QUERY_INTERVAL_MS: i64 = 60_000;

/// An activity that takes payments. Both calls are made at least once, until they succeed.
#[async_trait]
pub trait Purpose: Sync {
    fn purpose(&self) -> &'static str;

    /// Returns once the payment's effect, or its refund, has committed.
    async fn paid(&'static self, payment: &Payment) -> Result<()>;

    /// It was never paid. Should money still come, it is refunded without a word to the activity.
    async fn closed(&'static self, payment: &Payment) -> Result<()>;
}

pub struct Payments {
    ledger: &'static Ledger,
    cashier: Option<&'static dyn Cashier>,
    money_is_marked: OnceCell<()>,
    may_be_held: AtomicBool,
    purposes: OnceLock<Vec<&'static dyn Purpose>>,
    payments: Lookups<Payment>,
    transfers: Lookups<Transfer>,
    verdicts: Batcher<(), collecting::Verdict, Result<Option<Payment>>>,
    endings: Batcher<(), sending::Ending, ()>,
}

/// How long to wait before the cashier is asked again: the older a matter, the less likely is news of it.
fn query_interval_ms(created_at_ms: i64, least_ms: i64) -> i64 {
    ((clock::now_ms() - created_at_ms) / 4).clamp(least_ms, MAX_QUERY_INTERVAL_MS)
}

fn money_of(cashier: &dyn Cashier) -> &'static str {
    if cashier.is_sandbox() { "sandbox" } else { "real" }
}

fn check_money(cashier: &dyn Cashier, money: &str) -> anyhow::Result<()> {
    ensure!(
        money == money_of(cashier),
        "this ledger has held {money} money, and the sandbox's never mixes with a real cashier's; use another ledger"
    );
    Ok(())
}

/// Refuses a cashier whose kind of money is not the one that the ledger has held.
pub async fn check_ledger(ledger: &Ledger, cashier: &dyn Cashier) -> anyhow::Result<()> {
    ledger.setting_if_any(MONEY).await?.map_or(Ok(()), |money| check_money(cashier, &money))
}

impl Payments {
    pub async fn new(
        ledger: &'static Ledger,
        settings: &CashierSettings,
        public_url: Option<&str>,
    ) -> anyhow::Result<Self> {
        let cashier = settings.connect(public_url)?;
        if let Some(cashier) = cashier {
            check_ledger(ledger, cashier).await?;
        }
        let (money_is_marked, purposes, payments, transfers, verdicts, endings) = Default::default();
        let may_be_held = ledger.setting_if_any(MONEY_HELD).await?.is_some();
        if may_be_held {
            tracing::warn!("this ledger was restored: refunds and payouts wait for restore.release");
        }
        Ok(Self {
            ledger,
            cashier,
            money_is_marked,
            may_be_held: may_be_held.into(),
            purposes,
            payments,
            transfers,
            verdicts,
            endings,
        })
    }

    pub fn register(&'static self, table: &mut Table) {
        self.register_payments(table);
        self.register_bills(table);
        self.register_money_hold(table);
        self.register_parked(table);
        table.routes.add(Method::POST, "cashier/callback", move |head, body| {
            self.answer_callback(head.headers, body)
        });
    }

    pub fn start(&'static self, jobs: &Jobs, purposes: Vec<&'static dyn Purpose>) {
        self.purposes.get_or_init(|| purposes);
        if let Some(cashier) = self.cashier {
            self.serve_collecting(jobs);
            jobs.serve(transfers::LANE, cashier.transfers_at_once(), move |id, _| async move {
                self.advance(&id).await
            });
        }
    }

    pub fn cashier_name(&self) -> Option<&'static str> {
        self.cashier.map(Cashier::name)
    }

    /// Starts refunds in a transaction of their own.
    pub async fn refund(&self, refunds: Vec<NewTransfer>) -> anyhow::Result<()> {
        let mut transaction = self.ledger.begin().await?;
        let mut books = Books::open(&mut transaction).await?;
        start(&mut transaction, &mut books, refunds).await?;
        books.close(&mut transaction).await?;
        transaction.commit().await
    }

    pub fn payout_limits(&self) -> Option<PayoutLimits> {
        self.cashier?.payout_limits()
    }

    /// Call it, like `check_cashier`, before anything is held for a shopper.
    pub fn check_payer(&self, shopper: &Identity) -> Result<()> {
        self.cashier.map_or(Ok(()), |cashier| cashier.check_payer(shopper.payer.as_deref()))
    }

    /// Call it before anything that leads to a payment or a payout.
    pub async fn check_cashier(&self) -> Result<()> {
        self.cashier().await.map(drop)
    }

    fn configured_cashier(&self) -> Result<&'static dyn Cashier> {
        self.cashier.ok_or(Code::NotConfigured.because("the server has no cashier; see --cashier"))
    }

    /// Also checks the ledger's kind of money, for a node that started before there was any.
    async fn cashier(&self) -> Result<&'static dyn Cashier> {
        let cashier = self.configured_cashier()?;
        let mark = async || {
            let money = self.ledger.setting(MONEY, money_of(cashier)).await?;
            check_money(cashier, &money).map_err(|cause| Code::NotConfigured.because(cause.to_string()))
        };
        self.money_is_marked.get_or_try_init(mark).await?;
        Ok(cashier)
    }

    async fn answer_callback(&'static self, headers: HeaderMap, body: Bytes) -> Result<Response> {
        let cashier = self.configured_cashier()?;
        let outcome = async { self.hear(cashier.read_callback(&headers, &body).await?).await }.await;
        let reply =
            outcome.as_ref().map_or_else(|error| cashier.refusal_of_callback(error), |()| json!({"ok": {}}));
        Ok(json_response(to_json(&reply), &outcome))
    }

    async fn hear(&'static self, callback: Callback) -> Result<()> {
        self.check_cashier().await?;
        match callback {
            Callback::Payment { payment, state } => self.accept(&payment, state).await,
            Callback::Transfer { number, said_fen, state } => {
                self.end_numbered(&number, said_fen, state).await
            }
        }
    }
}
