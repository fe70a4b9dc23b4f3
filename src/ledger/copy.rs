//! Copies an SQLite ledger into another database, whatever its tables are.

use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::{Context, Result, ensure};
use futures_util::{Stream, StreamExt, TryStreamExt};
use serde_json::{Map, Value};

use super::{Ledger, Params, Session, params, params::Bind, schema::HISTORY_TABLE};

const BATCH_ROWS: usize = 256;
/// Well within MySQL's limit on a packet.
const BATCH_BYTES: usize = 1 << 20;

/// PostgreSQL wants a type even for a null.
#[derive(Hash)]
enum Cell {
    Integer(Option<i64>),
    Text(Option<String>),
}

impl Bind for Vec<Cell> {
    fn bind(self, params: &mut Params) {
        for cell in self {
            match cell {
                Cell::Integer(integer) => params.push(integer),
                Cell::Text(text) => params.push(text.as_deref()),
            }
        }
    }
}

/// The same for the same rows in any order.
#[derive(Default, PartialEq)]
struct Checksum {
    rows: u64,
    sum: u64,
}

impl Checksum {
    fn add(&mut self, row: &[Cell]) {
        let mut hasher = DefaultHasher::new();
        row.hash(&mut hasher);
        (self.rows, self.sum) = (self.rows + 1, self.sum.wrapping_add(hasher.finish()));
    }
}

struct Table<'a> {
    name: &'a str,
    /// Each one's name and declared type.
    columns: Vec<(String, String)>,
}

impl Table<'_> {
    fn column_names(&self) -> Vec<&str> {
        self.columns.iter().map(|(name, _)| &**name).collect()
    }

    fn cells(&self, mut row: Map<String, Value>) -> Result<Vec<Cell>> {
        let cell = |(name, kind): &(String, String)| {
            let value = row.remove(name).with_context(|| format!("no column {name}"))?;
            Ok(if kind.contains("INT") {
                Cell::Integer(serde_json::from_value(value)?)
            } else {
                Cell::Text(serde_json::from_value(value)?)
            })
        };
        self.columns.iter().map(cell).collect()
    }

    fn rows(&self, session: &mut Session) -> impl Stream<Item = Result<Vec<Cell>>> + Unpin {
        let sql = format!("SELECT {} FROM {}", self.column_names().join(", "), self.name);
        session.stream(&sql, params![]).map(|row| self.cells(row?))
    }

    async fn write(&self, source: &mut Session, target: &mut Session) -> Result<Checksum> {
        let (mut rows, names) = (self.rows(source), self.column_names());
        let (mut checksum, mut batch, mut batch_bytes) = (Checksum::default(), Vec::new(), 0);
        while let Some(row) = rows.try_next().await? {
            checksum.add(&row);
            for cell in &row {
                if let Cell::Text(Some(text)) = cell {
                    batch_bytes += text.len();
                }
            }
            batch.push(row);
            if batch.len() == BATCH_ROWS || batch_bytes > BATCH_BYTES {
                target.insert_many(self.name, &names, batch.drain(..)).await?;
                batch_bytes = 0;
            }
        }
        target.insert_many(self.name, &names, batch.into_iter()).await?;
        Ok(checksum)
    }

    async fn copy(&self, source: &mut Session, target: &mut Session) -> Result<u64> {
        let written = self.write(source, target).await?;
        let (mut rows, mut read) = (self.rows(target), Checksum::default());
        while let Some(row) = rows.try_next().await? {
            read.add(&row);
        }
        ensure!(read == written, "what was read back differs from what was written");
        Ok(read.rows)
    }
}

impl Ledger {
    /// All rows or none. This ledger stays as it is; the target gets its format, its rows, and then the
    /// newest format. `report` hears each table's name and number of rows.
    pub async fn copy_to(&self, target: &Self, report: impl Fn(&str, u64)) -> Result<()> {
        let (format, tables) = (self.format().await?, self.tables().await?);
        ensure!(format > 0, "the source holds no ledger");
        target.check_empty(&tables).await?;
        target.migrate_to(format).await?;

        let (mut source, mut transaction) = (self.snapshot().await?, target.begin().await?);
        for name in tables.iter().filter(|name| *name != HISTORY_TABLE) {
            let columns = source.all("SELECT name, type FROM pragma_table_info(?)", params![name]).await?;
            let copied = Table { name, columns }.copy(&mut source, &mut transaction).await;
            report(name, copied.with_context(|| format!("cannot copy the table {name}"))?);
        }
        transaction.commit().await?;
        target.migrate().await
    }

    /// Allows the empty tables that a failed copy leaves.
    async fn check_empty(&self, allowed_tables: &[String]) -> Result<()> {
        for name in self.tables().await?.iter().filter(|name| *name != HISTORY_TABLE) {
            ensure!(allowed_tables.contains(name), "the target is not empty: it has the table {name}");
            let sql = format!("SELECT COUNT(*) FROM (SELECT 1 AS one FROM {name} LIMIT 1) found");
            let (rows,): (i64,) = self.read().await?.one(&sql, params![]).await?;
            ensure!(rows == 0, "the target is not empty: it has rows in {name}");
        }
        Ok(())
    }
}
