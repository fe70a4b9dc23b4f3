//! All that differs between the databases.

use std::fmt::Write;

use anyhow::{Result, bail};
use sqlx::{AnyConnection, AssertSqlSafe, Executor};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Sqlite,
    Postgres,
}

impl Dialect {
    pub fn of(url: &str) -> Result<Self> {
        match url.split(':').next() {
            Some("sqlite") => Ok(Self::Sqlite),
            Some("postgres" | "postgresql") => Ok(Self::Postgres),
            _ => bail!("the database URL must start with sqlite:// or postgres://"),
        }
    }

    pub fn connect_url(self, url: &str) -> String {
        match self {
            Self::Sqlite => format!("{url}{}mode=rwc", if url.contains('?') { '&' } else { '?' }),
            Self::Postgres => url.into(),
        }
    }

    pub async fn prepare(self, connection: &mut AnyConnection) -> sqlx::Result<()> {
        let settings = match self {
            Self::Sqlite => "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -16000",
            // A node that freezes inside a transaction must not hold a cursor's lock for ever.
            Self::Postgres => "SET idle_in_transaction_session_timeout = '10s'",
        };
        connection.execute(settings).await.map(drop)
    }

    pub fn begin_write(self) -> &'static str {
        match self {
            // A transaction that reads first fails at once, without waiting, when it comes to write.
            Self::Sqlite => "BEGIN IMMEDIATE",
            Self::Postgres => "BEGIN ISOLATION LEVEL READ COMMITTED",
        }
    }

    pub fn begin_snapshot(self) -> &'static str {
        match self {
            Self::Sqlite => "BEGIN",
            Self::Postgres => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
        }
    }

    pub fn table_options(self) -> &'static str {
        match self {
            Self::Sqlite => "WITHOUT ROWID",
            Self::Postgres => "",
        }
    }

    /// Queries are written with `?`, and hold no question mark in a literal.
    pub fn placeholders(self, sql: &str) -> AssertSqlSafe<String> {
        if self != Self::Postgres {
            return AssertSqlSafe(sql.into());
        }
        let mut pieces = sql.split('?');
        let mut numbered = String::from(pieces.next().unwrap_or_default());
        for (index, piece) in pieces.enumerate() {
            write!(numbered, "${}{piece}", index + 1).expect("writing to a string cannot fail");
        }
        AssertSqlSafe(numbered)
    }

    /// Sets `columns` in `rows` rows, each named by `keys`. A row's parameters are its keys, then its columns.
    pub fn update_many(self, table: &str, keys: &[&str], columns: &[&str], rows: usize) -> String {
        let equal = |target: &str, names: &[&str], separator| {
            names.iter().map(|name| format!("{target}{name} = v.{name}")).collect::<Vec<_>>().join(separator)
        };
        let names = [keys, columns].concat();
        format!(
            "WITH v ({}) AS (VALUES {}) UPDATE {table} SET {} FROM v WHERE {}",
            names.join(", "),
            value_rows(names.len(), rows),
            equal("", columns, ", "),
            equal(&format!("{table}."), keys, " AND "),
        )
    }
}

/// `(?,?),(?,?)`
pub fn value_rows(columns: usize, rows: usize) -> String {
    let mut values = format!("({}),", vec!["?"; columns].join(",")).repeat(rows);
    values.pop();
    values
}
