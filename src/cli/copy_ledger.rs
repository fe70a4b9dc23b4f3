use anyhow::{Context, Result};

use super::output::note;
use crate::{
    ledger::{Ledger, LedgerFile},
    settings::Settings,
};

#[derive(clap::Args)]
pub struct CopyLedger {
    /// An empty database: postgres://… or mysql://…
    #[arg(long, value_name = "URL")]
    target_url: String,
    #[command(flatten)]
    settings: Settings,
}

impl CopyLedger {
    pub async fn run(self) -> Result<()> {
        let file = LedgerFile::at(&self.settings.existing_database_url()?)?;
        let source = Ledger::connect_alone(&file.url()?).await?;
        let target = Ledger::connect(&self.target_url).await.context("--target-url")?;
        source.copy_to(&target, |table, rows| note!("{rows:>10} {table}")).await?;
        tokio::join!(source.close(), target.close());
        note!(
            "Copied and verified. Give every node the target as --database-url, and start none on {} again.",
            file.0.display()
        );
        Ok(())
    }
}
