//! A user's packets, grabs and entry as a leader. The wallet's entries are the index of their grabs.

use anyhow::Result;

use super::{
    Packets, entity,
    record::{Person, Record},
};
use crate::{
    books::{Account, Why},
    ledger::{Session, params},
    user_data::Export,
};

async fn grabbed_by(session: &mut Session, user: &str) -> Result<Vec<String>> {
    Account::Wallet(user).references(session, Why::Grab).await
}

pub async fn export(export: &mut Export<'_>) -> Result<()> {
    let sql =
        "SELECT id, total_fen, share_count, spec, chat, status, created_at_ms FROM packets WHERE user_id = ?";
    export.add("packets", sql).await?;
    export.name_payments("SELECT payment FROM packets WHERE user_id = ?").await?;
    let packets = grabbed_by(&mut export.snapshot, export.user).await?;
    let sql =
        "SELECT packet, name, avatar, amount_fen, at_ms FROM grabs WHERE user_id = ? AND packet IN (?..)";
    export.add_among("grabs", sql, &packets).await?;
    export.add("leader", "SELECT name, created_at_ms FROM leaders WHERE user_id = ?").await
}

pub async fn erase(transaction: &mut Session, user: &str) -> Result<()> {
    transaction.execute("UPDATE leaders SET name = '' WHERE user_id = ?", params![user]).await?;
    let packets = grabbed_by(transaction, user).await?;
    let sql = "UPDATE grabs SET name = '', avatar = '' WHERE user_id = ? AND packet IN (?..)";
    transaction.execute_among(sql, user, packets.iter().map(String::as_str)).await?;

    let mut specs = Vec::new();
    for Record { id, mut spec, .. } in Record::all(transaction, "user_id = ?", params![user]).await? {
        (spec.greeting, spec.sender) = (String::new(), Person { name: String::new(), avatar: String::new() });
        specs.push((id, serde_json::to_string(&spec)?));
    }
    transaction
        .update_many("packets", &["id"], &["spec"], specs.iter().map(|(id, spec)| (&**id, &**spec)))
        .await
}

impl Packets {
    /// Takes an erased name out of this node's mirrors.
    pub async fn forget(&self, user: &str) -> Result<()> {
        let mut session = self.engine.ledger.read().await?;
        let mut packets = grabbed_by(&mut session, user).await?;
        let sent: Vec<(String,)> =
            session.all("SELECT id FROM packets WHERE user_id = ?", params![user]).await?;
        packets.extend(sent.into_iter().map(|(id,)| id));
        packets.iter().for_each(|id| self.feed.reload(&entity(self.engine, id)));
        Ok(())
    }
}
