use anyhow::Result;

use crate::user_data::Export;

pub async fn export(export: &mut Export<'_>) -> Result<()> {
    export
        .add("orders", "SELECT id, amount_fen, store, at_ms, refunded_at_ms FROM orders WHERE user_id = ?")
        .await
}
