//! Writes many rows with few statements.

use anyhow::{Result, ensure};
use futures_util::{FutureExt, TryFutureExt, future::BoxFuture};

use super::{Contradiction, Params, Row, Session, dialect::value_rows, params::Bind, question_marks};

const MAX_ROWS_PER_STATEMENT: usize = 256;
const LIST: &str = "?..";

/// The row count and parameters of each statement. Counts are powers of two, so that few
/// distinct statements are ever prepared.
fn statements(head: impl Bind + Copy, mut rows: impl ExactSizeIterator<Item: Bind>) -> Vec<(usize, Params)> {
    let next = || {
        let count = 1 << rows.len().min(MAX_ROWS_PER_STATEMENT).checked_ilog2()?;
        let mut params = Params::default();
        head.bind(&mut params);
        rows.by_ref().take(count).for_each(|row| row.bind(&mut params));
        Some((count, params))
    };
    std::iter::from_fn(next).collect()
}

/// These are not `async`, so that their futures do not hold the rows' iterators.
impl Session {
    /// Returns the number of rows that the statements matched.
    fn execute_all<'a>(
        &'a mut self,
        statements: Vec<(usize, Params)>,
        sql_for: impl Fn(usize) -> String + Send + 'a,
    ) -> BoxFuture<'a, Result<u64>> {
        Box::pin(async move {
            let mut found = 0;
            for (count, params) in statements {
                found += self.execute(&sql_for(count), params).await?;
            }
            Ok(found)
        })
    }

    pub fn insert_many<'a>(
        &'a mut self,
        table: &'a str,
        columns: &'a [&str],
        rows: impl ExactSizeIterator<Item: Bind>,
    ) -> BoxFuture<'a, Result<()>> {
        self.execute_all(statements((), rows), |count| insert(table, columns, count)).map_ok(drop).boxed()
    }

    /// Each row holds a distinct key and, last, an amount to add to its column, which starts at 0.
    pub fn add_many<'a>(
        &'a mut self,
        table: &'a str,
        columns: &'a [&str],
        rows: impl ExactSizeIterator<Item: Bind>,
    ) -> BoxFuture<'a, Result<()>> {
        let or_add = self.dialect.or_add(table, columns);
        self.execute_all(statements((), rows), move |count| insert(table, columns, count) + &or_add)
            .map_ok(drop)
            .boxed()
    }

    /// Each row holds its `keys`, then its `columns`. It must exist, and appear once.
    pub fn update_many<'a>(
        &'a mut self,
        table: &'a str,
        keys: &'a [&str],
        columns: &'a [&str],
        rows: impl ExactSizeIterator<Item: Bind>,
    ) -> BoxFuture<'a, Result<()>> {
        let (dialect, changed) = (self.dialect, rows.len() as u64);
        let updating = self
            .execute_all(statements((), rows), move |count| dialect.update_many(table, keys, columns, count));
        Box::pin(async move {
            let found = updating.await?;
            ensure!(
                found == changed,
                Contradiction(format!("{table} holds {found} of {changed} changed rows"))
            );
            Ok(())
        })
    }

    /// For a statement whose last parameter is a list of any length, written `?..`. `head` holds the others.
    pub fn execute_among<'a>(
        &'a mut self,
        sql: &'a str,
        head: impl Bind + Copy,
        list: impl ExactSizeIterator<Item: Bind>,
    ) -> BoxFuture<'a, Result<u64>> {
        self.execute_all(statements(head, list), |count| sql.replace(LIST, &question_marks(count)))
    }

    /// Likewise for a query. A long list is sent in parts, and `ORDER BY` holds only within each.
    pub fn all_among<'a, T: Row>(
        &'a mut self,
        sql: &'a str,
        head: impl Bind + Copy,
        list: impl ExactSizeIterator<Item: Bind>,
    ) -> BoxFuture<'a, Result<Vec<T>>> {
        let statements = statements(head, list);
        Box::pin(async move {
            let mut rows = Vec::new();
            for (count, params) in statements {
                rows.extend(self.all(&sql.replace(LIST, &question_marks(count)), params).await?);
            }
            Ok(rows)
        })
    }
}

fn insert(table: &str, columns: &[&str], rows: usize) -> String {
    format!("INSERT INTO {table} ({}) VALUES {}", columns.join(", "), value_rows(columns.len(), rows))
}
