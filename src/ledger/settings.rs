use anyhow::Result;

use super::{Ledger, params};

impl Ledger {
    /// A value that is fixed once for all nodes: the first to propose one decides.
    pub async fn setting(&self, name: &str, proposed: &str) -> Result<String> {
        let mut session = self.write().await?;
        let select = "SELECT value FROM settings WHERE name = ?";
        if let Some((value,)) = session.optional(select, params![name]).await? {
            return Ok(value);
        }
        session
            .insert_if_absent("INSERT INTO settings (name, value) VALUES (?, ?)", params![name, proposed])
            .await?;
        let (value,) = session.one(select, params![name]).await?;
        Ok(value)
    }
}
