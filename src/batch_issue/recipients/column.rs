//! Finds the column that holds the ids, and the row where they start.

use super::{Problem, no_users, row::Row, user_id};
use crate::protocol::{Error, Result, UserId};

/// Normalised.
const ID_HEADERS: &str = "userid uid openid unionid memberid customerid 用户id 用户编号 用户标识 会员id 会员编号 会员号 客户id 客户编号";
/// These count only where there is none of the above.
const WEAKER_HEADERS: &str = "id user users account phone phonenumber mobile email 用户 账号 帐号 会员卡号 手机 手机号 手机号码 电话 邮箱";

pub struct Column {
    pub header: Option<String>,
    /// How many rows of the head are titles and the header.
    pub rows_above: usize,
    index: usize,
    /// Nothing but being the only column marks it, so a row with a second cell is in doubt.
    must_be_alone: bool,
}

impl Column {
    /// `head` is the first rows that are not blank.
    pub fn find(head: &[Row], wanted: Option<&str>) -> Result<Self> {
        let last = head.last().ok_or_else(no_users)?;
        let Some(wanted) = wanted.map(str::trim) else {
            return match known_header(head) {
                Some(found) => Self::under(head, found),
                None => Self::only(head, last.cells[0].0),
            };
        };
        let missing = || {
            Error::bad_request(format!("`column`: there is no column `{wanted}`; {}", choices(widest(head))))
        };
        if let [letter @ b'A'..=b'Z'] = wanted.as_bytes() {
            return Self::lettered(head, usize::from(letter - b'A')).ok_or_else(missing);
        }
        let wanted = normalise(wanted);
        Self::under(head, find_header(head, |name| name == wanted).ok_or_else(missing)?)
    }

    /// `None` for a repeat of the header, as in lists that were joined together.
    pub fn user_in(&self, row: &Row) -> Result<Option<UserId>, Problem> {
        let problem = |text: &str, problem| Problem { row: row.number, text: text.to_owned(), problem };
        match row.cell(self.index) {
            None => Err(problem(&row.cells[0].1, "the row has no id")),
            Some(cell) if self.header.as_deref() == Some(cell) => Ok(None),
            Some(cell) if self.must_be_alone && row.cells.len() > 1 => {
                Err(problem(cell, "the row has several cells; say which holds the id with `column`"))
            }
            Some(cell) => user_id::parse(cell).map(Some).map_err(|cause| problem(cell, cause)),
        }
    }

    fn new(head: &[Row], rows_above: usize, index: usize) -> Self {
        let header = head[..rows_above].last().and_then(|row| row.cell(index)).map(str::to_owned);
        Self { header, rows_above, index, must_be_alone: false }
    }

    fn under(head: &[Row], header: Header) -> Result<Self> {
        match header.columns[..] {
            [index] => Ok(Self::new(head, header.position + 1, index)),
            _ => Err(ambiguous(&head[header.position])),
        }
    }

    fn lettered(head: &[Row], index: usize) -> Option<Self> {
        let rows_above = known_header(head).map_or_else(|| titles(head, index), |found| found.position + 1);
        head.iter().any(|row| row.cell(index).is_some()).then(|| Self::new(head, rows_above, index))
    }

    fn only(head: &[Row], index: usize) -> Result<Self> {
        let rows_above = titles(head, index);
        match head[rows_above..].iter().find(|row| row.cells.len() > 1) {
            Some(_) => Err(ambiguous(widest(head))),
            None => Ok(Self { must_be_alone: true, ..Self::new(head, rows_above, index) }),
        }
    }
}

struct Header {
    /// In the head.
    position: usize,
    columns: Vec<usize>,
}

fn known_header(head: &[Row]) -> Option<Header> {
    let among = |names: &str| find_header(head, |name| names.split(' ').any(|known| known == name));
    // In `u1,mobile` the word is data.
    let is_data =
        |cell: &str| user_id::is_plain(cell) && cell.contains(|character: char| character.is_ascii_digit());
    let has_no_data = |header: &Header| !head[header.position].cells.iter().any(|cell| is_data(&cell.1));
    among(ID_HEADERS).or_else(|| among(WEAKER_HEADERS).filter(has_no_data))
}

fn find_header(head: &[Row], is_wanted: impl Fn(&str) -> bool) -> Option<Header> {
    head.iter().enumerate().find_map(|(position, row)| {
        let wanted = row.cells.iter().filter(|cell| is_wanted(&normalise(&cell.1)));
        let columns: Vec<_> = wanted.map(|cell| cell.0).collect();
        (!columns.is_empty()).then_some(Header { position, columns })
    })
}

/// With no known header, the rows above the first plain id are titles.
fn titles(head: &[Row], index: usize) -> usize {
    head.iter().position(|row| row.cell(index).is_some_and(user_id::is_plain)).unwrap_or(0)
}

/// `*User_ID（必填）` becomes `userid`.
fn normalise(header: &str) -> String {
    let name = header.split(['(', '（']).next().unwrap_or(header);
    name.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn widest(head: &[Row]) -> &Row {
    head.iter().fold(&head[0], |widest, row| if row.cells.len() > widest.cells.len() { row } else { widest })
}

fn ambiguous(row: &Row) -> Error {
    Error::bad_request(format!("say which column holds the user ids with `column`; {}", choices(row)))
}

fn choices(row: &Row) -> String {
    let lettered = row.cells.iter().filter_map(|(index, text)| Some((('A'..='Z').nth(*index)?, text)));
    let choices: Vec<_> = lettered.map(|(letter, text)| format!("{letter} ({text})")).collect();
    format!("give a header or a letter: {}", choices.join(", "))
}
