//! The ledger's database in each dialect, and a back door into it for provoking faults.

use std::path::Path;

use sqlx::{AnyConnection, AssertSqlSafe, Connection};

use super::{mysql, postgres};

/// Runs each listed `async fn(Site)` as one test for each database.
macro_rules! on_every_database {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            use $crate::support::{Site, database::Dialect};

            #[tokio::test]
            async fn sqlite() {
                super::$test(Site::new(Dialect::Sqlite).await).await;
            }

            #[tokio::test]
            async fn postgres() {
                super::$test(Site::new(Dialect::Postgres).await).await;
            }

            #[tokio::test]
            async fn mysql() {
                super::$test(Site::new(Dialect::Mysql).await).await;
            }
        }
    )+};
}
pub(crate) use on_every_database;

/// Runs each listed `async fn(Site)` once, for tests that reach no SQL that another test does not.
macro_rules! on_sqlite {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            #[tokio::test]
            async fn sqlite() {
                super::$test($crate::support::Site::on_sqlite().await).await;
            }
        }
    )+};
}
pub(crate) use on_sqlite;

#[derive(Clone, Copy)]
pub enum Dialect {
    Sqlite,
    Postgres,
    Mysql,
}

pub struct Database {
    pub url: String,
    _scratch: Option<postgres::Scratch>,
}

/// An open transaction that holds up every commit, and no read.
pub struct CommitBlock(AnyConnection);

impl Database {
    pub async fn create(dialect: Dialect, folder: &Path) -> Self {
        match dialect {
            Dialect::Sqlite => {
                Self { url: format!("sqlite://{}", folder.join("shared.sqlite").display()), _scratch: None }
            }
            Dialect::Postgres => {
                let scratch = postgres::Scratch::create().await;
                Self { url: scratch.url(), _scratch: Some(scratch) }
            }
            Dialect::Mysql => Self { url: mysql::create_database().await, _scratch: None },
        }
    }

    pub async fn execute(&self, sql: &str) {
        execute(&mut connect(&self.url).await, sql).await;
    }

    pub async fn integer(&self, sql: &'static str) -> i64 {
        sqlx::query_scalar(sql).fetch_one(&mut connect(&self.url).await).await.unwrap()
    }

    pub async fn block_commits(&self) -> CommitBlock {
        let mut connection = connect(&self.url).await;
        execute(&mut connection, "BEGIN; UPDATE cursors SET seq = seq").await;
        CommitBlock(connection)
    }
}

impl CommitBlock {
    pub async fn lift(mut self) {
        execute(&mut self.0, "ROLLBACK").await;
    }
}

pub async fn connect(url: &str) -> AnyConnection {
    sqlx::any::install_default_drivers();
    AnyConnection::connect(url).await.unwrap()
}

pub async fn execute(connection: &mut AnyConnection, sql: &str) {
    let result = sqlx::raw_sql(AssertSqlSafe(sql)).execute(connection).await;
    result.unwrap_or_else(|error| panic!("{sql}: {error}"));
}
