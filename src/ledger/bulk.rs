//! Writes many rows with few statements.

use anyhow::{Result, ensure};
use futures_util::future::BoxFuture;

use super::{Contradiction, Params, Session, dialect::value_rows};

const MAX_ROWS_PER_STATEMENT: usize = 256;

/// A column's value, or a tuple of them.
pub trait Bind {
    fn bind(self, params: &mut Params);
}

impl Bind for i64 {
    fn bind(self, params: &mut Params) {
        params.push(self);
    }
}

impl Bind for u32 {
    fn bind(self, params: &mut Params) {
        params.push(i64::from(self));
    }
}

impl Bind for &str {
    fn bind(self, params: &mut Params) {
        params.push(self);
    }
}

macro_rules! bind_tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        #[expect(non_snake_case, reason = "each value is named after its type")]
        impl<$first: Bind, $($rest: Bind),*> Bind for ($first, $($rest),*) {
            fn bind(self, params: &mut Params) {
                let ($first, $($rest),*) = self;
                $first.bind(params);
                $($rest.bind(params);)*
            }
        }
        bind_tuples!($($rest)*);
    };
}
bind_tuples!(A B C D E F G H I J K L);

/// The row count and parameters of each statement. Counts are powers of two, so that few
/// distinct statements are ever prepared.
fn statements(mut rows: impl ExactSizeIterator<Item: Bind>) -> Vec<(usize, Params)> {
    let next = || {
        let count = 1 << rows.len().min(MAX_ROWS_PER_STATEMENT).checked_ilog2()?;
        let mut params = Params::default();
        rows.by_ref().take(count).for_each(|row| row.bind(&mut params));
        Some((count, params))
    };
    std::iter::from_fn(next).collect()
}

impl Session {
    pub fn insert_many<'a, Rows: ExactSizeIterator<Item: Bind>>(
        &'a mut self,
        table: &'a str,
        columns: &'a [&str],
        rows: Rows,
    ) -> BoxFuture<'a, Result<()>> {
        let statements = statements(rows);
        Box::pin(async move {
            for (count, params) in statements {
                let values = value_rows(columns.len(), count);
                self.execute(
                    &format!("INSERT INTO {table} ({}) VALUES {values}", columns.join(", ")),
                    params,
                )
                .await?;
            }
            Ok(())
        })
    }

    /// Each row holds its `keys`, then its `columns`. It must exist, and appear once.
    pub fn update_many<'a, Rows: ExactSizeIterator<Item: Bind>>(
        &'a mut self,
        table: &'a str,
        keys: &'a [&str],
        columns: &'a [&str],
        rows: Rows,
    ) -> BoxFuture<'a, Result<()>> {
        let statements = statements(rows);
        Box::pin(async move {
            for (count, params) in statements {
                let found =
                    self.execute(&self.dialect.update_many(table, keys, columns, count), params).await?;
                ensure!(
                    found == count as u64,
                    Contradiction(format!("{table} holds {found} of {count} changed rows"))
                );
            }
            Ok(())
        })
    }
}
