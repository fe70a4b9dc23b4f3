//! A user's payments and transfers. Nothing in them is erased.

use anyhow::Result;

use super::transfers::refund_id;
use crate::{
    books::{Account, Why},
    user_data::Export,
};

/// Comes after the features that name the payments.
pub async fn export(export: &mut Export<'_>) -> Result<()> {
    let payments = std::mem::take(&mut export.payments);
    let sql = "SELECT id, amount_fen, purpose, status, transaction_id, created_at_ms FROM payments \
               WHERE user_id = ? AND id IN (?..)";
    export.add_among("payments", sql, &payments).await?;

    // A transfer is a payout from the wallet, or a refund.
    let mut transfers =
        Account::Wallet(export.user).references(&mut export.snapshot, Why::Withdrawal).await?;
    transfers.extend(payments.iter().map(|payment| refund_id(payment)));
    let sql = "SELECT id, kind, amount_fen, status, transaction_id, created_at_ms FROM transfers \
               WHERE user_id = ? AND id IN (?..)";
    export.add_among("transfers", sql, &transfers).await
}
