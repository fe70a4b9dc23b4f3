//! The ledger's format, which is the number of migrations that it has had.

use anyhow::{Context, Result, ensure};
use sqlx::{
    AnyConnection, AssertSqlSafe, Connection, Executor, SqlSafeStr,
    migrate::{Migrate, Migration, MigrationType, Migrator},
    mysql::MySqlDatabaseError,
};

use super::{Dialect, Ledger, params};

/// A released migration never changes: the database keeps its checksum.
/// On MySQL one that was cut short runs again, so a statement that changes rows must bear repeating.
/// On PostgreSQL each is a transaction, so one that locks two busy tables can deadlock with a running node.
const MIGRATIONS: &[(&str, &str)] = &[
    ("core", include_str!("../../migrations/0001_core.sql")),
    ("money", include_str!("../../migrations/0002_money.sql")),
    ("groups and rewards", include_str!("../../migrations/0003_groups_and_rewards.sql")),
    ("console", include_str!("../../migrations/0004_console.sql")),
    ("wechat", include_str!("../../migrations/0005_wechat.sql")),
    ("list indexes", include_str!("../../migrations/0006_list_indexes.sql")),
    ("reward filters", include_str!("../../migrations/0007_reward_filters.sql")),
    ("group filters", include_str!("../../migrations/0008_group_filters.sql")),
    ("packet filters", include_str!("../../migrations/0009_packet_filters.sql")),
    ("store filters", include_str!("../../migrations/0010_store_filters.sql")),
];

const NEWEST_FORMAT: usize = MIGRATIONS.len();
pub(super) const HISTORY_TABLE: &str = "_sqlx_migrations";

/// The migrator asks for its own lock with a timeout of -1, which MariaDB takes as an error and skips.
const MYSQL_LOCK: &str = "DO GET_LOCK(LEFT(CONCAT('rallycast:', DATABASE()), 64), 86400)";
/// The table, the column or the index is already there, or is already dropped.
const MYSQL_ALREADY_DONE: [u16; 4] = [1050, 1060, 1061, 1091];

impl Ledger {
    pub(super) async fn tables(&self) -> Result<Vec<String>> {
        let sql = match self.dialect {
            Dialect::Sqlite => {
                "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
            }
            Dialect::Postgres => {
                "SELECT CAST(tablename AS TEXT) FROM pg_tables WHERE schemaname = current_schema()"
            }
            Dialect::Mysql => {
                "SELECT CAST(table_name AS CHAR) FROM information_schema.tables WHERE table_schema = DATABASE()"
            }
        };
        let names: Vec<(String,)> = self.read().await?.all(sql, params![]).await?;
        Ok(names.into_iter().map(|(name,)| name).collect())
    }

    /// 0 for a database that holds no ledger. Fails on a format that this version cannot use.
    pub async fn format(&self) -> Result<usize> {
        if !self.tables().await?.iter().any(|table| table == HISTORY_TABLE) {
            return Ok(0);
        }
        let sql = format!("SELECT COALESCE(MAX(version), 0) FROM {HISTORY_TABLE}");
        let (format,): (i64,) = self.read().await?.one(&sql, params![]).await?;
        ensure!(
            format <= NEWEST_FORMAT as i64,
            "the ledger has format {format}, and Rallycast {} knows formats up to {NEWEST_FORMAT}. \
             Nothing was changed; run the newer version that upgraded it",
            env!("CARGO_PKG_VERSION")
        );
        Ok(format as usize)
    }

    pub async fn migrate(&self) -> Result<()> {
        self.format().await?;
        self.migrate_to(NEWEST_FORMAT).await.context("cannot bring the database's schema up to date")
    }

    pub(super) async fn migrate_to(&self, format: usize) -> Result<()> {
        let migrations = MIGRATIONS[..format].iter().zip(1..).map(|(&(name, sql), version)| {
            let sql = AssertSqlSafe(self.dialect.migration(sql)).into_sql_str();
            Migration::new(version, name.into(), MigrationType::Simple, sql, false)
        });
        let migrator = Migrator::with_migrations(migrations.collect());
        let mut connection = AnyConnection::connect(&self.url).await?;
        self.dialect.prepare(&mut connection).await?;
        // A lock keeps two nodes apart, and ends with the connection.
        match self.dialect {
            Dialect::Sqlite => {
                let mut transaction = connection.begin_with(self.dialect.begin_write()).await?;
                migrator.run_direct(None, &mut *transaction, false).await?;
                transaction.commit().await?;
            }
            // The migrator takes this lock itself.
            Dialect::Postgres => migrator.run_direct(None, &mut connection, false).await?,
            Dialect::Mysql => {
                connection.execute(MYSQL_LOCK).await?;
                finish_interrupted(&mut connection, &migrator).await?;
                migrator.run_direct(None, &mut connection, false).await?;
            }
        }
        Ok(connection.close().await?)
    }
}

/// MySQL commits each change to a table by itself, so a node that is killed leaves half a migration.
async fn finish_interrupted(connection: &mut AnyConnection, migrator: &Migrator) -> Result<()> {
    connection.ensure_migrations_table(HISTORY_TABLE).await?;
    let dirty = connection.dirty_version(HISTORY_TABLE).await?;
    let Some(migration) = migrator.iter().find(|migration| Some(migration.version) == dirty) else {
        return Ok(());
    };
    let lines = migration.sql.as_str().split_inclusive('\n');
    let sql: String = lines.filter(|line| !line.trim_start().starts_with("--")).collect();
    for statement in sql.split(";\n").filter(|statement| !statement.trim().is_empty()) {
        if let Err(fault) = connection.execute(AssertSqlSafe(statement)).await {
            let refusal =
                fault.as_database_error().and_then(|it| it.try_downcast_ref::<MySqlDatabaseError>());
            ensure!(refusal.is_some_and(|refusal| MYSQL_ALREADY_DONE.contains(&refusal.number())), fault);
        }
    }
    let sql = format!("UPDATE {HISTORY_TABLE} SET success = TRUE WHERE version = {}", migration.version);
    Ok(connection.execute(AssertSqlSafe(sql)).await.map(drop)?)
}
