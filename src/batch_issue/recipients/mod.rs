//! Reads a list of users from pasted text, a CSV file or a workbook. Nothing here does I/O.

mod column;
mod delimited;
mod row;
mod user_id;
mod workbook;

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;

use self::{column::Column, row::Row};
use crate::protocol::{Error, Result, UserId};

const MAX_USERS: usize = 200_000;
const MAX_PROBLEMS: usize = 1_000;
/// How many rows, blank ones aside, are searched for the header and the delimiter.
const HEAD_ROWS: usize = 20;

pub enum Source<'a> {
    Text(&'a str),
    File(&'a [u8]),
}

#[derive(Default)]
pub struct Recipients {
    /// Distinct, in the order of the list.
    pub users: Vec<UserId>,
    pub duplicates: usize,
    /// The header of the column that was read, if it has one.
    pub column: Option<String>,
    /// The first thousand.
    pub problems: Vec<Problem>,
}

#[derive(Serialize, JsonSchema)]
pub struct Problem {
    /// As the spreadsheet numbers it.
    pub row: usize,
    pub text: String,
    pub problem: &'static str,
}

/// `column` is a header or a column's letter. A large list takes a while: call this off the async threads.
pub fn read(source: Source, column: Option<&str>) -> Result<Recipients> {
    match source {
        Source::Text(text) if column.is_none() && delimited::is_inline_list(text) => {
            collect(delimited::inline_rows(text).map(Ok), None)
        }
        Source::Text(text) => collect(delimited::rows(text), column),
        Source::File(bytes) if workbook::is_workbook(bytes) => {
            collect(workbook::rows(&mut workbook::open(bytes)?)?, column)
        }
        Source::File(bytes) => collect(delimited::rows(&delimited::decode(bytes)?), column),
    }
}

fn collect(rows: impl Iterator<Item = Result<Row>>, wanted: Option<&str>) -> Result<Recipients> {
    let mut rows = rows.filter(|row| !row.as_ref().is_ok_and(Row::is_blank));
    let head = rows.by_ref().take(HEAD_ROWS).collect::<Result<Vec<_>>>()?;
    let column = Column::find(&head, wanted)?;

    let mut recipients = Recipients { column: column.header.clone(), ..Recipients::default() };
    let mut seen = HashSet::new();
    for row in head.into_iter().skip(column.rows_above).map(Ok).chain(rows) {
        let row = row?;
        match column.user_in(&row) {
            Ok(None) => {}
            Ok(Some(user)) if seen.insert(user.clone()) => recipients.users.push(user),
            Ok(Some(_)) => recipients.duplicates += 1,
            Err(problem) if recipients.problems.len() < MAX_PROBLEMS => recipients.problems.push(problem),
            Err(_) => {}
        }
        if recipients.users.len() > MAX_USERS {
            return Err(Error::bad_request(format!("the list has more than {MAX_USERS} users; split it")));
        }
    }
    if recipients.users.is_empty() && recipients.problems.is_empty() {
        return Err(no_users());
    }
    Ok(recipients)
}

fn no_users() -> Error {
    Error::bad_request("the list has no users")
}
