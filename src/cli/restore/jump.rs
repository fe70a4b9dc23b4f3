//! Moves a restored ledger past every number that was given out after its backup.
//! What was lost is unknown, and a backup may be restored twice, so the new numbers come from the clock.

use anyhow::Result;

use crate::{
    campaign, clock, engine, events, group,
    ledger::{BACKUP_AT_MS, Ledger, Session, params},
    packet,
    payment::MONEY_HELD,
    queue, staff,
};

/// Faster than any ledger counts, and still within 15 digits, which Lua and JavaScript hold exactly.
const SEQS_PER_MS: i64 = 100;
/// Campaigns and seats have 32 bits, so they jump to the seconds since 2025.
const NUMBERS_START_S: i64 = 1_735_689_600;

/// Also holds outgoing money. Returns the time of the backup.
pub async fn past_what_was_lost(ledger: &Ledger) -> Result<i64> {
    let (backup_at_ms, now_ms) = (backup_time_ms(ledger).await?, clock::now_ms());
    let mut transaction = ledger.begin().await?;
    jump(&mut transaction, now_ms).await?;

    let sql = "DELETE FROM settings WHERE name IN (?, ?)";
    transaction.execute(sql, params![BACKUP_AT_MS, MONEY_HELD]).await?;
    let sql = "INSERT INTO settings (name, value) VALUES (?, ?)";
    transaction.execute(sql, params![MONEY_HELD, backup_at_ms.to_string()]).await?;
    transaction.commit().await?;
    Ok(backup_at_ms)
}

/// Never later than the truth. A hold that was not lifted reaches further back than the backup.
async fn backup_time_ms(ledger: &Ledger) -> Result<i64> {
    for name in [MONEY_HELD, BACKUP_AT_MS] {
        if let Some(at_ms) = ledger.setting_if_any(name).await? {
            return Ok(at_ms.parse()?);
        }
    }
    engine::from_backup::last_commit_at_ms(&mut ledger.read().await?).await
}

async fn jump(transaction: &mut Session, now_ms: i64) -> Result<()> {
    let used = engine::from_backup::highest_seq(transaction)
        .await?
        .max(events::from_backup::highest_seq(transaction).await?);
    let (seq, number) = ((now_ms * SEQS_PER_MS).max(used + 1), now_ms / 1000 - NUMBERS_START_S);
    engine::from_backup::jump(transaction, seq, now_ms).await?;
    events::from_backup::jump(transaction, seq).await?;
    campaign::from_backup::jump(transaction, number).await?;
    queue::from_backup::jump(transaction, seq).await?;
    group::from_backup::jump(transaction, seq, number).await?;
    packet::from_backup::jump(transaction, seq).await?;
    staff::from_backup::jump(transaction, number).await
}
