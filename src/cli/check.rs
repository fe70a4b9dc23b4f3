//! Tries each configured service, and changes nothing.

use anyhow::{Context, Result, ensure};

use super::output::say;
use crate::{engine, ledger::Ledger, settings::Settings, wechat::App};

pub async fn run(settings: Settings) -> Result<()> {
    let mut report = Report::default();
    report.add("database", try_database(&settings).await.map(Some))?;
    report.add("redis", engine::probe(&settings.redis).await.map(Some))?;
    report.add("cashier", try_cashier(&settings).await)?;
    report.add("wechat app", try_app(&settings, settings.wechat.mini_program()).await)?;
    report.add("wechat official account", try_app(&settings, settings.wechat.official_account()).await)?;
    ensure!(report.failures == 0, "{} of the checks failed", report.failures);
    Ok(())
}

#[derive(Default)]
struct Report {
    failures: usize,
}

impl Report {
    /// What is not set up has no finding, and gets no line.
    fn add(&mut self, subject: &str, outcome: Result<Option<String>>) -> Result<()> {
        self.failures += usize::from(outcome.is_err());
        match outcome {
            Ok(None) => Ok(()),
            Ok(Some(finding)) => say!("ok    {subject}: {finding}").map(drop),
            Err(fault) => say!("FAIL  {subject}: {fault:#}").map(drop),
        }
    }
}

async fn try_database(settings: &Settings) -> Result<String> {
    let Ok(url) = settings.existing_database_url() else {
        return Ok(format!("there is no ledger yet; `serve` makes one in {}", settings.data_dir.display()));
    };
    let ledger = Ledger::connect(&url).await;
    let ledger = ledger
        .map_err(|fault| anyhow::anyhow!("{fault:#}; check --database-url, and that its server runs"))?;
    drop(ledger.begin().await.context("it takes no transaction")?);
    Ok(match ledger.format().await? {
        0 => "it is empty; `serve` makes a ledger in it".into(),
        format => format!("it holds a ledger of format {format}"),
    })
}

async fn try_cashier(settings: &Settings) -> Result<Option<String>> {
    let Some(cashier) = settings.cashier.connect(settings.pages.public_url.as_deref())? else {
        return Ok(None);
    };
    settings.wallets.check_limits(cashier.payout_limits())?;
    cashier.probe().await.map(Some)
}

async fn try_app(settings: &Settings, app: Result<Option<App>>) -> Result<Option<String>> {
    let Some(app) = app? else { return Ok(None) };
    settings.wechat.check(settings.pages.public_url.is_some())?;
    app.probe().await.map(Some)
}
