use anyhow::{Result, ensure};

use super::output::say;
use crate::{
    audit,
    engine::{Engine, PrivateRedis},
    forever,
    ledger::Ledger,
    settings::Settings,
};

pub async fn run(settings: Settings) -> Result<()> {
    let ledger = forever(Ledger::open(&settings.existing_database_url()?).await?);
    let redis = settings.redis.address()?.or_else(|| PrivateRedis::running_in(&settings.data_dir));
    let engine = match redis {
        Some(redis) => Some(Engine::open(ledger, redis, settings.partitions).await?),
        None => None,
    };
    let report = audit::run(ledger, engine.as_ref()).await?;
    say!("{}", serde_json::to_string_pretty(&report)?)?;
    ensure!(report.balanced, "the books do not balance:\n{}", report.faults.join("\n"));
    Ok(())
}
