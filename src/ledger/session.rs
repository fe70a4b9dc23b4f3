use anyhow::Result;
use futures_util::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use sqlx::{Any, AnyConnection, AssertSqlSafe, Transaction, any::AnyRow, pool::PoolConnection};

use super::{Dialect, Params, Row, Signals, is_rejection, params, row::Source, sqlite::Lease};

pub(super) enum Connection {
    Sqlite(Lease),
    Server(ServerConnection),
}

pub(super) enum ServerConnection {
    Plain(PoolConnection<Any>),
    Transaction(Transaction<'static, Any>),
}

impl ServerConnection {
    fn get(&mut self) -> &mut AnyConnection {
        match self {
            Self::Plain(connection) => connection,
            Self::Transaction(transaction) => transaction,
        }
    }
}

/// One connection, inside a transaction or not.
pub struct Session {
    pub(super) dialect: Dialect,
    connection: Connection,
    /// Only a transaction has them.
    signals: Option<Signals>,
    announced: Vec<String>,
}

fn read<T: Row>(row: sqlx::Result<AnyRow>) -> Result<T> {
    Source::Server(&row?).read()
}

impl Session {
    pub(super) fn new(dialect: Dialect, connection: Connection, signals: Option<Signals>) -> Self {
        Self { dialect, connection, signals, announced: Vec::new() }
    }

    pub(super) fn run_in_place(mut self) -> Self {
        if let Connection::Sqlite(lease) = &mut self.connection {
            lease.runs_in_place = true;
        }
        self
    }

    /// Returns the number of rows that the statement matched.
    pub async fn execute(&mut self, sql: &str, params: Params) -> Result<u64> {
        let sql = self.dialect.placeholders(sql);
        match &mut self.connection {
            Connection::Sqlite(lease) => lease.execute(sql, params).await,
            Connection::Server(server) => {
                let query = sqlx::query_with(AssertSqlSafe(sql), params.for_server());
                // Boxed, so that every request's future does not grow by the size of this one.
                Ok(Box::pin(query.execute(server.get())).await?.rows_affected())
            }
        }
    }

    /// For `SAVEPOINT` and the like, which MySQL cannot prepare.
    pub async fn execute_plain(&mut self, sql: &'static str) -> Result<()> {
        match &mut self.connection {
            Connection::Sqlite(lease) => lease.execute(sql.into(), params![]).await.map(drop),
            Connection::Server(server) => Ok(sqlx::Executor::execute(server.get(), sql).await.map(drop)?),
        }
    }

    /// False if a row with the same key is there. Not for transactions: PostgreSQL would abort them.
    pub async fn insert_if_absent(&mut self, sql: &str, params: Params) -> Result<bool> {
        match self.execute(sql, params).await {
            Ok(_) => Ok(true),
            Err(fault) if is_rejection(&fault) => Ok(false),
            Err(fault) => Err(fault),
        }
    }

    pub(super) fn stream<T: Row>(&mut self, sql: &str, params: Params) -> BoxStream<'_, Result<T>> {
        let sql = self.dialect.placeholders(sql);
        match &mut self.connection {
            Connection::Sqlite(lease) => {
                let rows = |chunk: Vec<T>| stream::iter(chunk.into_iter().map(Ok));
                lease.chunks(sql, params).map_ok(rows).try_flatten().boxed()
            }
            Connection::Server(server) => sqlx::query_with(AssertSqlSafe(sql), params.for_server())
                .fetch(server.get())
                .map(read)
                .boxed(),
        }
    }

    /// Visits a result of any size without holding it in memory.
    pub async fn each<T: Row>(
        &mut self,
        sql: &str,
        params: Params,
        mut visit: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let mut rows = self.stream(sql, params);
        while let Some(row) = rows.try_next().await? {
            visit(row)?;
            tokio::task::coop::consume_budget().await;
        }
        Ok(())
    }

    pub async fn all<T: Row>(&mut self, sql: &str, params: Params) -> Result<Vec<T>> {
        match &mut self.connection {
            Connection::Sqlite(lease) => lease.all(sql.into(), params).await,
            Connection::Server(_) => self.stream(sql, params).try_collect().await,
        }
    }

    pub async fn optional<T: Row>(&mut self, sql: &str, params: Params) -> Result<Option<T>> {
        Ok(self.all(sql, params).await?.pop())
    }

    pub async fn one<T: Row>(&mut self, sql: &str, params: Params) -> Result<T> {
        Ok(self.optional(sql, params).await?.ok_or(sqlx::Error::RowNotFound)?)
    }

    /// Ends a `SELECT` that claims rows which no other transaction holds.
    pub fn skip_locked(&self) -> &'static str {
        if self.dialect == Dialect::Sqlite { "" } else { "FOR UPDATE SKIP LOCKED" }
    }

    /// Has the commit wake whoever waits for this signal on this node.
    pub fn announce(&mut self, signal: &str) {
        if !self.announced.iter().any(|announced| announced == signal) {
            self.announced.push(signal.into());
        }
    }

    pub async fn commit(self) -> Result<()> {
        let Some(signals) = self.signals else { return Ok(()) };
        match self.connection {
            Connection::Sqlite(lease) => lease.commit().await?,
            Connection::Server(ServerConnection::Transaction(open)) => open.commit().await?,
            Connection::Server(ServerConnection::Plain(_)) => {}
        }
        self.announced.iter().filter_map(|name| signals.get(name)).for_each(|signal| signal.notify_one());
        Ok(())
    }
}
