use std::collections::HashMap;

use super::{Ledger, Session};
use crate::{batch::Batcher, protocol::Result};

/// A row that can be read by its id, many at a time.
pub trait ById: Clone + Send + Sync + 'static {
    fn id(&self) -> &str;

    fn read_among(
        session: &mut Session,
        ids: &[&str],
    ) -> impl Future<Output = anyhow::Result<Vec<Self>>> + Send;
}

/// Lets requests that each want one row share a query. The query starts after each of them has asked.
pub struct Lookups<T>(Batcher<(), String, Option<T>>);

impl<T> Default for Lookups<T> {
    fn default() -> Self {
        Self(Batcher::default())
    }
}

impl<T: ById> Lookups<T> {
    pub async fn get(&'static self, ledger: &'static Ledger, id: &str) -> Result<Option<T>> {
        let read = move |(), ids: Vec<String>| async move {
            let wanted = Vec::from_iter(ids.iter().map(String::as_str));
            let rows = T::read_among(&mut ledger.read().await?, &wanted).await?;
            let by_id: HashMap<_, _> = rows.iter().map(|row| (row.id(), row)).collect();
            Ok(wanted.iter().map(|id| by_id.get(id).copied().cloned()).collect())
        };
        self.0.submit((), id.into(), read).await
    }
}
