use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Error, Result, Text, Within};

/// The most items on a page.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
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

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Page<Item, After> {
    pub items: Vec<Item>,
    /// The `after` of the next page; null on the last.
    pub next: Option<After>,
}

impl<Item, After> Page<Item, After> {
    /// From at most `limit.to_fetch()` items, each with the cursor that follows it.
    pub fn of(mut fetched: Vec<(After, Item)>, limit: Limit) -> Self {
        let has_more = fetched.len() == limit.to_fetch() && fetched.pop().is_some();
        let (mut cursors, items): (Vec<_>, _) = fetched.into_iter().unzip();
        Self { items, next: cursors.pop().filter(|_| has_more) }
    }
}

/// A request for a page of a list that needs no other field.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Paging<After> {
    pub after: Option<After>,
    #[serde(default)]
    pub limit: Limit,
}

/// A place in a list that is ordered by a number and then an id. Clients only hand it back.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Cursor(Text<1, 256>);

impl Cursor {
    pub fn at(number: i64, id: &str) -> Self {
        Self(format!("{number}:{id}").parse().expect("ids are short and printable"))
    }

    pub fn position(&self) -> Result<(i64, &str)> {
        let parts = self.0.split_once(':').and_then(|(number, id)| Some((number.parse().ok()?, id)));
        parts.ok_or_else(not_a_cursor)
    }

    /// For a list whose id is a number too.
    pub fn numbers(&self) -> Result<(i64, i64)> {
        let (first, second) = self.position()?;
        Ok((first, second.parse().map_err(|_| not_a_cursor())?))
    }
}

fn not_a_cursor() -> Error {
    Error::bad_request("after: must be the `next` of an earlier page")
}
