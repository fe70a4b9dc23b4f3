//! A transfer's row: money on its way out.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    books::{Account, Books, Why},
    clock,
    digest::{ID_CHARS, derived_id},
    jobs,
    ledger::{ById, Params, Session, from_word, word},
};

pub const LANE: &str = "transfer";
/// The request that starts a withdrawal also sends it. The job stands behind that.
pub const WITHDRAWAL_HEAD_START_MS: i64 = 2000;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TransferKind {
    Refund,
    Withdrawal,
    /// Paid to the merchant's own wallet.
    Grab,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TransferStatus {
    Pending,
    NeedsConfirmation,
    Succeeded,
    Failed,
}

#[derive(Clone)]
pub struct Transfer {
    pub id: String,
    pub kind: TransferKind,
    pub user: String,
    pub amount_fen: i64,
    pub reference: String,
    pub reason: String,
    pub created_at_ms: i64,
    pub status: TransferStatus,
    pub(super) attempt: i64,
    /// The `payer` that asked for a withdrawal.
    pub(super) payer: String,
    /// None until the cashier has replied to a withdrawal; null if there is nothing to confirm.
    pub params: Option<Value>,
}

pub struct NewTransfer {
    id: String,
    kind: TransferKind,
    user: String,
    amount_fen: i64,
    reference: String,
    reason: &'static str,
    payer: String,
    is_of_a_sale: bool,
}

/// It sorts as its payment does, so that a batch of refunds touches few pages of an index.
pub fn refund_id(payment: &str) -> String {
    format!("r{}", payment.get(..ID_CHARS - 1).unwrap_or(payment))
}

impl NewTransfer {
    fn new(id: String, kind: TransferKind, user: &str, amount_fen: i64, reference: &str) -> Self {
        Self {
            id,
            kind,
            user: user.into(),
            amount_fen,
            reference: reference.into(),
            reason: "",
            payer: String::new(),
            is_of_a_sale: false,
        }
    }

    /// A payment is refunded once at most, whatever the reason.
    pub fn refund(payment: &str, user: &str, amount_fen: i64, reason: &'static str) -> Self {
        Self { reason, ..Self::new(refund_id(payment), TransferKind::Refund, user, amount_fen, payment) }
    }

    pub fn withdrawal(id: &str, user: &str, payer: &str, amount_fen: i64) -> Self {
        Self { payer: payer.into(), ..Self::new(id.into(), TransferKind::Withdrawal, user, amount_fen, user) }
    }

    pub fn grab(packet: &str, user: &str, amount_fen: i64) -> Self {
        Self::new(derived_id(&("grab", packet, user)), TransferKind::Grab, user, amount_fen, packet)
    }

    /// For a refund of money that has already become a sale.
    pub fn of_a_sale(self) -> Self {
        Self { is_of_a_sale: true, ..self }
    }
}

/// Sets the money aside and adds the jobs that send it. One that has already started is left alone.
pub async fn start(
    transaction: &mut Session,
    books: &mut Books,
    mut transfers: Vec<NewTransfer>,
) -> Result<()> {
    let ids = transfers.iter().map(|new| &*new.id);
    let started: Vec<(String,)> =
        transaction.all_among("SELECT id FROM transfers WHERE id IN (?..)", (), ids).await?;
    let started = std::collections::HashSet::<_>::from_iter(started.into_iter().map(|(id,)| id));
    transfers.retain(|new| new.amount_fen > 0 && !started.contains(&new.id));

    let (now_ms, mut jobs) = (clock::now_ms(), Vec::new());
    for new in &transfers {
        let (why, from, to) = match new.kind {
            TransferKind::Refund if new.is_of_a_sale => (Why::Refund, Account::Sales, Account::Refunding),
            TransferKind::Refund => (Why::Refund, Account::Payment(&new.reference), Account::Refunding),
            _ => (Why::Withdrawal, Account::Wallet(&new.user), Account::Withdrawing),
        };
        books.post(why, &new.id, now_ms, [(from, to, new.amount_fen)]);
        jobs.push((
            &*new.id,
            if new.kind == TransferKind::Withdrawal { now_ms + WITHDRAWAL_HEAD_START_MS } else { now_ms },
        ));
    }
    let columns =
        ["id", "kind", "user_id", "amount_fen", "reference", "reason", "created_at_ms", "params", "payee"];
    let rows = transfers.iter();
    let rows = rows.map(|new| {
        (
            &*new.id,
            word(&new.kind),
            &*new.user,
            new.amount_fen,
            &*new.reference,
            new.reason,
            now_ms,
            "",
            &*new.payer,
        )
    });
    transaction.insert_many("transfers", &columns, rows).await?;
    jobs::add(transaction, LANE, &jobs).await
}

type Row = (String, String, String, i64, String, String, i64, String, i64, String, String);
const SELECT: &str = "SELECT id, kind, user_id, amount_fen, reference, reason, created_at_ms, status, attempt, params, payee FROM transfers";

impl Transfer {
    /// What the cashier knows it by. It changes only after the cashier has said that an attempt failed.
    pub fn number(&self) -> String {
        Self::number_of(&self.id, self.attempt)
    }

    pub(super) fn number_of(id: &str, attempt: i64) -> String {
        if attempt == 0 { id.into() } else { format!("{id}r{attempt}") }
    }

    /// A withdrawal that only the cashier knows of, to ask after it.
    pub(super) fn of_statement(id: &str, user: &str, amount_fen: i64) -> Self {
        Self {
            id: id.into(),
            kind: TransferKind::Withdrawal,
            user: user.into(),
            amount_fen,
            reference: user.into(),
            reason: String::new(),
            created_at_ms: clock::now_ms(),
            status: TransferStatus::Pending,
            attempt: 0,
            payer: String::new(),
            params: None,
        }
    }

    pub(super) fn id_in(number: &str) -> &str {
        number.get(..ID_CHARS).unwrap_or(number)
    }

    fn read(
        (id, kind, user, amount_fen, reference, reason, created_at_ms, status, attempt, params, payer): Row,
    ) -> Result<Self> {
        let (kind, status, params) =
            (from_word(&kind)?, from_word(&status)?, serde_json::from_str(&params).ok());
        Ok(Self {
            id,
            kind,
            user,
            amount_fen,
            reference,
            reason,
            created_at_ms,
            status,
            attempt,
            params,
            payer,
        })
    }

    /// `filter` may go on with an order and a limit.
    pub async fn all(session: &mut Session, filter: &str, params: Params) -> Result<Vec<Self>> {
        session.all(&format!("{SELECT} WHERE {filter}"), params).await?.into_iter().map(Self::read).collect()
    }

    pub async fn among(session: &mut Session, ids: &[&str]) -> Result<Vec<Self>> {
        let rows = session.all_among(&format!("{SELECT} WHERE id IN (?..)"), (), ids.iter().copied()).await?;
        rows.into_iter().map(Self::read).collect()
    }

    pub(super) fn is_under_way(&self) -> bool {
        matches!(self.status, TransferStatus::Pending | TransferStatus::NeedsConfirmation)
    }
}

impl ById for Transfer {
    fn id(&self) -> &str {
        &self.id
    }

    async fn read_among(session: &mut Session, ids: &[&str]) -> anyhow::Result<Vec<Self>> {
        Self::among(session, ids).await
    }
}
