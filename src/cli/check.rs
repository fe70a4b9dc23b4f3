//! Tries each configured service and what the ledger asks of a node, and changes nothing.

use anyhow::{Context, Result, ensure};

use super::output::say;
use crate::{
    engine,
    ledger::Ledger,
    payment,
    settings::{Settings, secrets},
    wechat::App,
};

pub async fn run(settings: Settings) -> Result<()> {
    let mut report = Report::default();
    let (finding, ledger) = match try_database(&settings).await {
        Ok((finding, ledger)) => (Ok(Some(finding)), ledger),
        Err(fault) => (Err(fault), None),
    };
    let ledger = ledger.as_ref();
    report.add("database", finding)?;
    report.add("secret", secrets::probe(&settings.data_dir, ledger).await.map(Some))?;
    report.add("partitions", try_partitions(&settings, ledger).await)?;
    report.add("redis", engine::probe(&settings.redis).await.map(Some))?;
    report.add("cashier", try_cashier(&settings, ledger).await)?;
    report.add("wallet", try_wallet(&settings, ledger).await)?;
    report.add("webhooks", settings.webhooks.probe())?;
    report.add("pages", settings.load_pages().map(|_| None))?;
    report.add("wechat", settings.wechat.check(settings.pages.public_url.is_some()).map(|()| None))?;
    report.add("wechat app", try_app(settings.wechat.mini_program()).await)?;
    report.add("wechat official account", try_app(settings.wechat.official_account()).await)?;
    ensure!(report.failures == 0, "{} of the checks failed", report.failures);
    Ok(())
}

#[derive(Default)]
struct Report {
    failures: usize,
}

impl Report {
    /// An outcome with no finding gets no line.
    fn add(&mut self, subject: &str, outcome: Result<Option<String>>) -> Result<()> {
        self.failures += usize::from(outcome.is_err());
        match outcome {
            Ok(None) => Ok(()),
            Ok(Some(finding)) => say!("ok    {subject}: {finding}").map(drop),
            Err(fault) => say!("FAIL  {subject}: {fault:#}").map(drop),
        }
    }
}

/// Also returns the ledger, if the database holds one.
async fn try_database(settings: &Settings) -> Result<(String, Option<Ledger>)> {
    let Ok(url) = settings.existing_database_url() else {
        let folder = settings.data_dir.display();
        return Ok((format!("there is no ledger yet; `serve` makes one in {folder}"), None));
    };
    let ledger = Ledger::connect(&url).await;
    let ledger = ledger
        .map_err(|fault| anyhow::anyhow!("{fault:#}; check --database-url, and that its server runs"))?;
    drop(ledger.begin().await.context("it takes no transaction")?);
    Ok(match ledger.format().await? {
        0 => ("it is empty; `serve` makes a ledger in it".into(), None),
        format => (format!("it holds a ledger of format {format}"), Some(ledger)),
    })
}

async fn try_partitions(settings: &Settings, ledger: Option<&Ledger>) -> Result<Option<String>> {
    let Some(ledger) = ledger else { return Ok(None) };
    let count = engine::recorded_partitions(ledger, settings.partitions).await?;
    Ok(count.map(|count| format!("the ledger has {count}")))
}

async fn try_cashier(settings: &Settings, ledger: Option<&Ledger>) -> Result<Option<String>> {
    let Some(cashier) = settings.cashier.connect(settings.pages.public_url.as_deref())? else {
        return Ok(None);
    };
    settings.wallets.check_limits(cashier.payout_limits())?;
    if let Some(ledger) = ledger {
        payment::check_ledger(ledger, cashier).await?;
    }
    cashier.probe().await.map(Some)
}

async fn try_wallet(settings: &Settings, ledger: Option<&Ledger>) -> Result<Option<String>> {
    if let Some(ledger) = ledger {
        settings.wallets.check_ledger(ledger).await?;
    }
    settings.wallets.merchants(&settings.cashier).map(|_| None)
}

async fn try_app(app: Result<Option<App>>) -> Result<Option<String>> {
    let Some(app) = app? else { return Ok(None) };
    app.probe().await.map(Some)
}
