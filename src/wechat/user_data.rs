//! A user's accounts, profile and consents.

use anyhow::Result;

use crate::{
    ledger::{Session, params},
    user_data::Export,
};

/// An account keeps its open id, which is the user's only way back to their wallet.
const ERASURES: [&str; 4] = [
    "UPDATE profiles SET name = '', avatar = '', phone_mark = ''",
    "UPDATE wechat_accounts SET session_key = ''",
    "DELETE FROM avatars",
    "DELETE FROM consents",
];

pub async fn export(export: &mut Export<'_>) -> Result<()> {
    let sql = "SELECT a.app, a.open_id, a.union_id, p.name, p.avatar FROM wechat_accounts a \
               JOIN profiles p ON p.user_id = a.user_id WHERE a.user_id = ?";
    export.add("wechat", sql).await?;
    export.add("consents", "SELECT template, messages FROM consents WHERE user_id = ?").await
}

pub async fn erase(transaction: &mut Session, user: &str) -> Result<()> {
    for statement in ERASURES {
        transaction.execute(&format!("{statement} WHERE user_id = ?"), params![user]).await?;
    }
    Ok(())
}
