use anyhow::Result;

use super::{
    on_this_machine,
    output::{note, say},
};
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
        note!("Open this within a day, to choose the password of `{}`:", self.login);
        let local = format!("http://{}", on_this_machine(self.settings.listen));
        let address = self.settings.pages.public_url.unwrap_or(local);
        say!("{}/console#setup={code}", address.trim_end_matches('/'))?;
        Ok(())
    }
}
