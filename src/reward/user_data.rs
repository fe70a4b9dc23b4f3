use anyhow::Result;

use super::record::SHOWN_STATUS;
use crate::{clock, ledger::params, user_data::Export};

pub async fn export(export: &mut Export<'_>) -> Result<()> {
    let sql = format!(
        "SELECT id, source, terms, {SHOWN_STATUS} AS status, created_at_ms, expires_at_ms FROM rewards WHERE user_id = ?"
    );
    export.add_with("rewards", &sql, params![clock::now_ms(), export.user]).await
}
