//! Keeps the marks that scripts have counted, so that the caps survive a rebuild.

use anyhow::Result;
use serde::Deserialize;

use crate::ledger::{Ledger, Pages, Session, params};

pub const HOLDER_CHARS: usize = 8;

/// As `lua/lib/risk.lua` takes them. Boxed, since a rush holds thousands of requests.
pub type Marks = Box<[String; 4]>;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact<'a> {
    Marked {
        mark: &'a str,
        holder: &'a str,
    },
    /// An account was refused for its device. `ticket` is the one that it meant to boost, or 0.
    Crowded {
        mark: &'a str,
        holder: &'a str,
        ticket: u32,
    },
}

pub async fn store_marks(transaction: &mut Session, entity: &str, facts: &[Fact<'_>]) -> Result<()> {
    let rows = facts.iter().filter_map(|fact| match *fact {
        Fact::Marked { mark, holder } => Some((entity, mark, holder, 0_i64)),
        Fact::Crowded { .. } => None,
    });
    let rows = Vec::from_iter(rows);
    transaction.insert_many("risk_marks", &["entity", "mark", "holder", "refused"], rows.into_iter()).await
}

/// Each mark of an entity with one of its holders.
pub fn admitted_marks(ledger: &'static Ledger, entity: &str) -> Pages<(String, String)> {
    let sql = "SELECT mark, holder FROM risk_marks WHERE entity = ? AND refused = 0 AND mark >= ? \
               AND (mark > ? OR holder > ?) ORDER BY mark, holder";
    let entity = entity.to_owned();
    Pages::new(ledger, sql, move |last: Option<&(String, String)>| {
        let (mark, holder) = last.map_or(("", ""), |(mark, holder)| (mark, holder));
        params![&entity, mark, mark, holder]
    })
}
