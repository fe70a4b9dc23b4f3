use anyhow::Result;

use crate::{ledger::Ledger, protocol::Id, settings::Settings, staff};

#[derive(clap::Args)]
pub struct Admin {
    /// The admin's login
    login: Id,
    #[command(flatten)]
    settings: Settings,
}

impl Admin {
    pub async fn run(self) -> Result<()> {
        let code =
            staff::make_admin(&Ledger::open(&self.settings.database_url()?).await?, &self.login).await?;
        eprintln!("Open this within a day, to choose the password of `{}`:", self.login);
        let address =
            self.settings.pages.public_url.unwrap_or_else(|| format!("http://{}", self.settings.listen));
        println!("{}/console#setup={code}", address.trim_end_matches('/'));
        Ok(())
    }
}
