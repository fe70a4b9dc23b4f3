use anyhow::Result;
use sqlx::{
    AssertSqlSafe, SqlSafeStr,
    migrate::{Migration, MigrationType, Migrator},
};

use super::{Dialect, Ledger};

/// A released migration never changes: the database keeps its checksum.
const MIGRATIONS: &[(&str, &str)] = &[("core", include_str!("../../migrations/0001_core.sql"))];

pub async fn migrate(ledger: &Ledger) -> Result<()> {
    let migrations = MIGRATIONS.iter().zip(1..).map(|(&(name, sql), version)| {
        let sql = ledger.dialect.migration(sql);
        Migration::new(version, name.into(), MigrationType::Simple, AssertSqlSafe(sql).into_sql_str(), false)
    });
    // The migrator locks the other databases itself; on SQLite the write lock keeps two nodes apart.
    let mut session =
        if ledger.dialect == Dialect::Sqlite { ledger.begin().await? } else { ledger.write().await? };
    Migrator::with_migrations(migrations.collect()).run_direct(None, session.connection(), false).await?;
    session.commit().await
}
