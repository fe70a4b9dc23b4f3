//! What the features fill in when a user's data is handed over. Each has a `user_data.rs` for its own tables.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Map, Value};

use crate::ledger::{Params, Session, params, question_marks};

/// Far below any database's limit on parameters.
const KEYS_AT_ONCE: usize = 256;

/// Rows by column name, under the name of their section.
pub type Sections = BTreeMap<&'static str, Vec<Map<String, Value>>>;

pub struct Export<'a> {
    pub snapshot: Session,
    pub user: &'a str,
    pub sections: Sections,
    /// No index leads from a user to their payments, so the features that took them name them.
    pub payments: Vec<String>,
}

impl Export<'_> {
    /// The query's `?` is the user.
    pub async fn add(&mut self, section: &'static str, sql: &str) -> Result<()> {
        self.add_with(section, sql, params![self.user]).await
    }

    /// The query's `?` is the user, and its `?..` stands for `keys`.
    pub async fn add_among(&mut self, section: &'static str, sql: &str, keys: &[String]) -> Result<()> {
        self.sections.entry(section).or_default();
        for keys in keys.chunks(KEYS_AT_ONCE) {
            let mut params = params![self.user];
            keys.iter().for_each(|key| params.push(key));
            self.add_with(section, &sql.replace("?..", &question_marks(keys.len())), params).await?;
        }
        Ok(())
    }

    pub async fn add_with(&mut self, section: &'static str, sql: &str, params: Params) -> Result<()> {
        let rows = self.snapshot.all(sql, params).await?;
        self.sections.entry(section).or_default().extend(rows);
        Ok(())
    }

    /// The query's `?` is the user, and its one column has payments' ids.
    pub async fn name_payments(&mut self, sql: &str) -> Result<()> {
        let ids: Vec<(String,)> = self.snapshot.all(sql, params![self.user]).await?;
        self.payments.extend(ids.into_iter().map(|(id,)| id));
        Ok(())
    }
}
