//! A payment's row, and what its payer may see of it.

use anyhow::Context;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    Payments, TransferStatus,
    cashier::{Charge, Collected},
    collecting::{FIRST_QUERY_MS, WATCH_LANE},
};
use crate::{
    edge::{Access, Caller, Role, Table},
    jobs,
    ledger::{ById, Session, from_word, params},
    protocol::{Code, Result, Text},
};

/// WeChat Pay honours them for two hours. A repeat gets new ones.
const PARAMS_LIFETIME_MS: i64 = 100 * 60_000;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Pending,
    Paid,
    Closed,
}

#[derive(Clone)]
pub struct Payment {
    pub id: String,
    pub user: String,
    pub amount_fen: i64,
    pub(super) purpose: String,
    pub subject: String,
    pub(super) status: Status,
    pub(super) created_at_ms: i64,
    pub(super) expires_at_ms: i64,
    params: String,
}

pub struct NewPayment<'a> {
    pub id: &'a str,
    pub user: &'a str,
    pub amount_fen: i64,
    pub purpose: &'static str,
    pub subject: &'a str,
    pub created_at_ms: i64,
    pub expires_at_ms: i64,
}

/// What the cashier is told about a purchase, beyond its payment.
#[derive(Default)]
pub struct Purchase<'a> {
    pub payer: Option<&'a str>,
    pub description: &'a str,
    pub store: Option<&'a str>,
    pub meta: Option<&'a Value>,
}

#[derive(Serialize, JsonSchema)]
pub struct Payable {
    id: String,
    amount_fen: i64,
    /// What the client hands to the cashier; null if it was closed before the cashier answered.
    params: Value,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Named {
    payment: Text<1, 32>,
}

#[derive(Serialize, JsonSchema)]
struct Shown {
    payment: String,
    status: Status,
    amount_fen: i64,
    refunding_fen: i64,
    /// Completed refunds.
    refunded_fen: i64,
}

type Row = (String, String, i64, String, String, String, i64, i64, String);

impl Payment {
    pub(super) async fn among(session: &mut Session, ids: &[&str]) -> anyhow::Result<Vec<Self>> {
        let sql = "SELECT id, user_id, amount_fen, purpose, subject, status, created_at_ms, expires_at_ms, params \
                   FROM payments WHERE id IN (?..)";
        let read =
            |(id, user, amount_fen, purpose, subject, status, created_at_ms, expires_at_ms, params): Row| {
                let status = from_word(&status)?;
                Ok(Self {
                    id,
                    user,
                    amount_fen,
                    purpose,
                    subject,
                    status,
                    created_at_ms,
                    expires_at_ms,
                    params,
                })
            };
        session.all_among(sql, (), ids.iter().copied()).await?.into_iter().map(read).collect()
    }
}

/// Records payments, each with the job that asks after it until it is paid or closed.
pub async fn open(transaction: &mut Session, payments: &[NewPayment<'_>]) -> anyhow::Result<()> {
    let columns =
        ["id", "user_id", "amount_fen", "purpose", "subject", "created_at_ms", "expires_at_ms", "params"];
    let rows = payments.iter();
    let rows = rows.map(|new| {
        (new.id, new.user, new.amount_fen, new.purpose, new.subject, new.created_at_ms, new.expires_at_ms, "")
    });
    transaction.insert_many("payments", &columns, rows).await?;
    let watches = Vec::from_iter(
        payments.iter().map(|new| (new.id, new.expires_at_ms.min(new.created_at_ms + FIRST_QUERY_MS))),
    );
    jobs::add(transaction, WATCH_LANE, &watches).await
}

/// For payments that are no longer wanted. The books must be open.
pub async fn close_soon(transaction: &mut Session, ids: &[&str]) -> anyhow::Result<()> {
    transaction
        .execute_among("UPDATE payments SET expires_at_ms = 0 WHERE id IN (?..)", (), ids.iter().copied())
        .await?;
    jobs::hasten(transaction, WATCH_LANE, ids).await.map(drop)
}

impl Payments {
    pub(super) fn register_payments(&'static self, table: &mut Table) {
        table.operation("payment.get", Access::Anyone, move |caller, Named { payment }| async move {
            self.show(self.own(&caller, &payment).await?).await
        });
        table.operation("sandbox.pay", Access::Anyone, move |caller, named| {
            self.pay_in_sandbox(caller, named)
        });
    }

    pub(super) async fn get(&'static self, id: &str) -> anyhow::Result<Payment> {
        self.payments.get(self.ledger, id).await?.with_context(|| format!("no payment {id}"))
    }

    /// Has the cashier prepare a recorded payment, unless it has. The cashier hears of no payment
    /// that the ledger does not hold.
    pub async fn payable(
        &'static self,
        id: &str,
        Purchase { payer, description, store, meta }: Purchase<'_>,
    ) -> Result<Payable> {
        let Payment { id, user, amount_fen, created_at_ms, expires_at_ms, status, params, .. } =
            self.get(id).await?;
        let mut params = serde_json::from_str(&params).unwrap_or(Value::Null);
        let may_have_lapsed = crate::clock::now_ms() - created_at_ms > PARAMS_LIFETIME_MS;
        if (params.is_null() || may_have_lapsed) && status == Status::Pending {
            let charge = Charge {
                payment: &id,
                user: &user,
                payer,
                created_at_ms,
                amount_fen,
                expires_at_ms,
                description,
                store,
                meta,
            };
            let cashier = self.cashier().await?;
            params = cashier.create(&charge).await?;
            if !cashier.is_sandbox() {
                let sql = "UPDATE payments SET params = ? WHERE id = ?";
                crate::books::execute_in_turn(self.ledger, sql, params![params.to_string(), &id]).await?;
            }
        }
        Ok(Payable { id, amount_fen, params })
    }

    async fn own(&'static self, caller: &Caller, id: &str) -> Result<Payment> {
        let may_see = |payment: &Payment| match caller.role {
            Role::Shopper => payment.user == *caller.user,
            role => role == Role::Admin,
        };
        let found = self.payments.get(self.ledger, id).await?;
        found.filter(may_see).ok_or(Code::NotFound.because("you have no such payment"))
    }

    async fn show(&'static self, Payment { id, status, amount_fen, .. }: Payment) -> Result<Shown> {
        let refunds = self.transfers.get(self.ledger, &super::transfers::refund_id(&id)).await?;
        let sum = |is_done| {
            let refunds =
                refunds.iter().filter(|refund| (refund.status == TransferStatus::Succeeded) == is_done);
            refunds.map(|refund| refund.amount_fen).sum()
        };
        Ok(Shown { status, amount_fen, refunding_fen: sum(false), refunded_fen: sum(true), payment: id })
    }

    async fn pay_in_sandbox(&'static self, caller: Caller, Named { payment: id }: Named) -> Result<Shown> {
        if !self.cashier.is_some_and(|cashier| cashier.is_sandbox()) {
            return Err(Code::NotConfigured.because("this works only with `--cashier sandbox`"));
        }
        let amount_fen = self.own(&caller, &id).await?.amount_fen;
        self.check_cashier().await?;
        self.accept(&id, Collected::Paid { amount_fen, transaction: None }).await?;
        self.show(self.get(&id).await?).await
    }
}

impl ById for Payment {
    fn id(&self) -> &str {
        &self.id
    }

    async fn read_among(session: &mut Session, ids: &[&str]) -> anyhow::Result<Vec<Self>> {
        Self::among(session, ids).await
    }
}
