//! Writes many rows with few statements.

use anyhow::{Result, ensure};

use super::{Contradiction, Params, Session, dialect::value_rows};

const MAX_ROWS_PER_STATEMENT: usize = 256;

/// Rows to write, and how each becomes parameters.
pub struct Rows<'a, T, Bind: Fn(&T, &mut Params)>(pub &'a [T], pub Bind);

impl<T, Bind: Fn(&T, &mut Params)> Rows<'_, T, Bind> {
    /// Statements come in powers of two, so that few distinct ones are ever prepared.
    fn next_statement(&mut self) -> Option<(usize, Params)> {
        let count = 1 << self.0.len().min(MAX_ROWS_PER_STATEMENT).checked_ilog2()?;
        let mut params = Params::default();
        self.0.split_off(..count)?.iter().for_each(|row| self.1(row, &mut params));
        Some((count, params))
    }
}

impl Session {
    pub async fn insert_many<T>(
        &mut self,
        table: &str,
        columns: &[&str],
        mut rows: Rows<'_, T, impl Fn(&T, &mut Params)>,
    ) -> Result<()> {
        while let Some((count, params)) = rows.next_statement() {
            let values = value_rows(columns.len(), count);
            self.execute(&format!("INSERT INTO {table} ({}) VALUES {values}", columns.join(", ")), params).await?;
        }
        Ok(())
    }

    /// Each row binds its `keys`, then its `columns`. It must exist, and appear once.
    pub async fn update_many<T>(
        &mut self,
        table: &str,
        keys: &[&str],
        columns: &[&str],
        mut rows: Rows<'_, T, impl Fn(&T, &mut Params)>,
    ) -> Result<()> {
        while let Some((count, params)) = rows.next_statement() {
            let found = self.execute(&self.dialect.update_many(table, keys, columns, count), params).await?;
            ensure!(found == count as u64, Contradiction(format!("{table} holds {found} of {count} changed rows")));
        }
        Ok(())
    }
}
