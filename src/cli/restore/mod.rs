//! `backup` and `restore`.

mod jump;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use jiff::Timestamp;

use super::output::note;
use crate::{
    clock,
    ledger::{Ledger, LedgerFile},
    settings::Settings,
};

#[derive(Args)]
pub struct Backup {
    /// The file to write, which must not exist
    file: PathBuf,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Args)]
pub struct Restore {
    /// The backup
    #[arg(required_unless_present = "in_place")]
    file: Option<PathBuf>,
    /// For a database that its own tools have already restored; stop every node first
    #[arg(long, conflicts_with = "file")]
    in_place: bool,
    #[command(flatten)]
    settings: Settings,
}

impl Backup {
    pub async fn run(self) -> Result<()> {
        let ledger = LedgerFile::at(&self.settings.existing_database_url()?)?;
        let written = ledger.back_up(&self.file, clock::now_ms()).await;
        written.with_context(|| format!("cannot back up to {}", self.file.display()))
    }
}

impl Restore {
    pub async fn run(self) -> Result<()> {
        let backup_at_ms = match self.file {
            Some(file) => {
                from_file(LedgerFile(file), LedgerFile::at(&self.settings.database_url()?)?).await?
            }
            None => in_place(&self.settings.existing_database_url()?).await?,
        };
        note!(
            "Restored the ledger as of {}. If it has a cashier, no money goes out until an admin calls \
             `restore.release` with the withdrawals that the cashier has paid since.",
            Timestamp::from_millisecond(backup_at_ms)?
        );
        Ok(())
    }
}

async fn from_file(backup: LedgerFile, ledger: LedgerFile) -> Result<i64> {
    let _lock = ledger.lock_alone()?;
    let draft = ledger.draft_from(&backup).await;
    let draft = draft.with_context(|| format!("cannot restore {}", backup.0.display()))?;
    let backup_at_ms = jump::past_what_was_lost(&draft.ledger).await?;
    if let Some(kept) = ledger.replace_with(draft, clock::now_ms()).await? {
        note!("The ledger that was there is kept as {}.", kept.0.display());
    }
    Ok(backup_at_ms)
}

async fn in_place(url: &str) -> Result<i64> {
    let ledger = Ledger::connect_alone(url).await?;
    ensure!(ledger.format().await? > 0, "the database holds no ledger");
    ledger.migrate().await?;
    let backup_at_ms = jump::past_what_was_lost(&ledger).await?;
    ledger.close().await;
    Ok(backup_at_ms)
}
