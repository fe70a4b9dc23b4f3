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
        eprintln!("Open this on the server within a day, to choose the password of `{}`:", self.login);
        println!("http://{}/console#setup={code}", self.settings.listen);
        Ok(())
    }
}
