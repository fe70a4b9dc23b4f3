use anyhow::Result;

use crate::user_data::Export;

pub async fn export(export: &mut Export<'_>) -> Result<()> {
    let sql = "SELECT c.id AS campaign, v.act FROM visits v JOIN campaigns c ON c.number = v.campaign WHERE v.user_id = ?";
    export.add("visits", sql).await
}
