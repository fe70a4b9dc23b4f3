use anyhow::Result;

use super::{Ledger, Params, Row};
use crate::protocol::{self, Cursor, Limit};

const PAGE_ROWS: usize = 1000;

type After<T> = Box<dyn Fn(Option<&T>) -> Params + Send>;

/// Reads an ordered result of any size a page at a time, holding no connection in between.
pub struct Pages<T> {
    ledger: &'static Ledger,
    sql: String,
    after: After<T>,
    next: Option<Params>,
}

impl<T: Row> Pages<T> {
    /// `after` gives the parameters that go on after a row, or from the start.
    pub fn new(
        ledger: &'static Ledger,
        sql: &str,
        after: impl Fn(Option<&T>) -> Params + Send + 'static,
    ) -> Self {
        Self {
            ledger,
            sql: format!("{sql} LIMIT {PAGE_ROWS}"),
            next: Some(after(None)),
            after: Box::new(after),
        }
    }

    pub async fn rest(mut self) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        while self.next.is_some() {
            rows.extend(self.next().await?);
        }
        Ok(rows)
    }

    /// Empty at the end.
    pub async fn next(&mut self) -> Result<Vec<T>> {
        let Some(params) = self.next.take() else { return Ok(Vec::new()) };
        let rows: Vec<T> = self.ledger.read().await?.all(&self.sql, params).await?;
        self.next = (rows.len() == PAGE_ROWS).then(|| (self.after)(rows.last()));
        Ok(rows)
    }
}

/// Ends the filter of a page of rows that have `created_at_ms` and `id`.
pub const NEWEST_FIRST: &str =
    "created_at_ms <= ? AND (created_at_ms < ? OR id < ?) ORDER BY created_at_ms DESC, id DESC LIMIT ?";

impl Params {
    /// Adds the values of `NEWEST_FIRST`.
    pub fn newest_first(mut self, after: Option<&Cursor>, limit: Limit) -> protocol::Result<Self> {
        let (at_ms, id) = after.map_or(Ok((i64::MAX, "")), Cursor::position)?;
        self.push(at_ms);
        self.push(at_ms);
        self.push(id);
        self.push(limit.to_fetch() as i64);
        Ok(self)
    }
}
