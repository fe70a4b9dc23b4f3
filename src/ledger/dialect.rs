//! All that differs between the databases.

use std::fmt::Write;

use anyhow::{Result, bail};
use sqlx::{AnyConnection, AssertSqlSafe, Executor};

/// Tells letter case and trailing spaces apart. MySQL reads the first comment, MariaDB the second.
const MYSQL_COLLATION: &str = "COLLATE /*!80017 utf8mb4_0900_bin */ /*M! utf8mb4_nopad_bin */";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Sqlite,
    Postgres,
    /// And MariaDB.
    Mysql,
}

impl Dialect {
    pub fn of(url: &str) -> Result<Self> {
        match url.split(':').next() {
            Some("sqlite") => Ok(Self::Sqlite),
            Some("postgres" | "postgresql") => Ok(Self::Postgres),
            Some("mysql" | "mariadb") => Ok(Self::Mysql),
            _ => bail!("the database URL must start with sqlite://, postgres:// or mysql://"),
        }
    }

    pub async fn prepare(self, connection: &mut AnyConnection) -> sqlx::Result<()> {
        let settings = match self {
            Self::Sqlite => return Ok(()),
            // A node that freezes inside a transaction must not hold a cursor's lock for ever.
            Self::Postgres => "SET idle_in_transaction_session_timeout = '10s'",
            Self::Mysql => &format!(
                "SET NAMES utf8mb4 {MYSQL_COLLATION}; SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED; \
                 SET sql_mode = 'STRICT_ALL_TABLES' /*M! , idle_transaction_timeout = 10 */"
            ),
        };
        connection.execute(AssertSqlSafe(settings)).await.map(drop)
    }

    pub fn begin_write(self) -> &'static str {
        match self {
            // A transaction that reads first fails at once, without waiting, when it comes to write.
            Self::Sqlite => "BEGIN IMMEDIATE",
            Self::Postgres => "BEGIN ISOLATION LEVEL READ COMMITTED",
            Self::Mysql => "BEGIN",
        }
    }

    pub fn begin_snapshot(self) -> &'static str {
        match self {
            Self::Sqlite => "BEGIN",
            Self::Postgres => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
            Self::Mysql => "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; START TRANSACTION READ ONLY",
        }
    }

    pub fn migration(self, sql: &str) -> String {
        let with_options = |options: &str| sql.replace("/* table options */", options);
        match self {
            Self::Sqlite => with_options("WITHOUT ROWID"),
            Self::Postgres => with_options("").replace("/* stored */", "STORED"),
            Self::Mysql => with_options(&format!("ENGINE InnoDB CHARSET utf8mb4 {MYSQL_COLLATION}"))
                .replace(" TEXT", " MEDIUMTEXT"),
        }
    }

    /// Queries are written with `?`, and hold no question mark in a literal.
    pub fn placeholders(self, sql: &str) -> String {
        match self {
            Self::Sqlite => return sql.into(),
            Self::Mysql => return sql.replace(" AS BIGINT)", " AS SIGNED)"),
            Self::Postgres => {}
        }
        let mut pieces = sql.split('?');
        let mut numbered = String::from(pieces.next().unwrap_or_default());
        for (index, piece) in pieces.enumerate() {
            write!(numbered, "${}{piece}", index + 1).expect("writing to a string cannot fail");
        }
        numbered
    }

    /// Ends an `INSERT` that adds to the last column where the others, its key, are taken.
    pub fn or_add(self, table: &str, columns: &[&str]) -> String {
        let (column, key) = (columns[columns.len() - 1], columns[..columns.len() - 1].join(", "));
        match self {
            Self::Mysql => format!(" ON DUPLICATE KEY UPDATE {column} = {column} + VALUES({column})"),
            _ => {
                format!(" ON CONFLICT ({key}) DO UPDATE SET {column} = {table}.{column} + excluded.{column}")
            }
        }
    }

    /// Sets `columns` in `rows` rows, each named by `keys`. A row's parameters are its keys, then its columns.
    pub fn update_many(self, table: &str, keys: &[&str], columns: &[&str], rows: usize) -> String {
        let equal = |target: &str, names: &[&str], separator| {
            names.iter().map(|name| format!("{target}{name} = v.{name}")).collect::<Vec<_>>().join(separator)
        };
        let names = [keys, columns].concat();
        let matching = equal(&format!("{table}."), keys, " AND ");
        if self == Self::Mysql {
            let more_rows =
                format!(" UNION ALL SELECT {}", super::question_marks(names.len())).repeat(rows - 1);
            let (first_row, changes) = (names.join(", ? AS "), equal(&format!("{table}."), columns, ", "));
            return format!(
                "UPDATE (SELECT ? AS {first_row}{more_rows}) v STRAIGHT_JOIN {table} ON {matching} SET {changes}"
            );
        }
        let (values, changes) = (value_rows(names.len(), rows), equal("", columns, ", "));
        format!(
            "WITH v ({}) AS (VALUES {values}) UPDATE {table} SET {changes} FROM v WHERE {matching}",
            names.join(", ")
        )
    }
}

/// `(?,?),(?,?)`
pub fn value_rows(columns: usize, rows: usize) -> String {
    let mut values = format!("({}),", super::question_marks(columns)).repeat(rows);
    values.pop();
    values
}
