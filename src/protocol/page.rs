use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Within;

/// The most items on a page.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub struct Limit(Within<1, 200>);

impl Default for Limit {
    fn default() -> Self {
        Self(Within(50))
    }
}

impl Limit {
    /// One more than the page holds, which shows whether another page follows.
    pub fn to_fetch(self) -> usize {
        self.0.0 as usize + 1
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Page<Item, Cursor> {
    pub items: Vec<Item>,
    /// The `after` of the next page; null on the last.
    pub next: Option<Cursor>,
}

impl<Item, Cursor> Page<Item, Cursor> {
    /// From at most `limit.to_fetch()` items, each with the cursor that follows it.
    pub fn of(mut fetched: Vec<(Cursor, Item)>, limit: Limit) -> Self {
        let has_more = fetched.len() == limit.to_fetch() && fetched.pop().is_some();
        let (mut cursors, items): (Vec<_>, _) = fetched.into_iter().unzip();
        Self { items, next: cursors.pop().filter(|_| has_more) }
    }
}
