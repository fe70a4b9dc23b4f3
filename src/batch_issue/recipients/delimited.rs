//! Rows from CSV files and pasted text.

use std::borrow::Cow;

use encoding_rs::{GB18030, UTF_8};

use super::{HEAD_ROWS, row::Row};
use crate::protocol::{Error, Result};

/// Of two that fit equally well the later wins, as it is less likely to be part of a cell.
const DELIMITERS: [u8; 3] = *b",;\t";
const INLINE_SEPARATORS: [char; 5] = [',', ';', '，', '；', '、'];

pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    // A byte-order mark overrides this guess. GB18030 contains GBK.
    let guess = if str::from_utf8(bytes).is_ok() { UTF_8 } else { GB18030 };
    let (text, _, is_malformed) = guess.decode(bytes);
    if is_malformed || text.contains('\0') {
        return Err(Error::bad_request(
            "the file is neither xlsx nor CSV in UTF-8, GBK or UTF-16 with a byte-order mark",
        ));
    }
    Ok(text)
}

/// Whether the text is like `u1, u2, u3`. A line with tabs was copied from a table.
pub fn is_inline_list(text: &str) -> bool {
    text.contains(INLINE_SEPARATORS) && !text.trim().contains(['\r', '\n', '\t', '"'])
}

pub fn inline_rows(text: &str) -> impl Iterator<Item = Row> {
    text.split(INLINE_SEPARATORS).zip(1..).map(|(item, number)| Row::new(number, [item]))
}

pub fn rows(text: &str) -> impl Iterator<Item = Result<Row>> {
    let text = without_delimiter_hint(text.trim_start_matches('\u{FEFF}'));
    let delimiter = DELIMITERS.into_iter().max_by_key(|&delimiter| fit(text, delimiter));
    split(text, delimiter.unwrap_or(b','))
}

/// Excel takes a first line such as `sep=;` as a hint, and does not show it.
fn without_delimiter_hint(text: &str) -> &str {
    let first_line = text.strip_prefix("sep=").and_then(|rest| rest.split_once('\n'));
    first_line.map_or(text, |(_, rest)| rest)
}

/// How many of the first rows the delimiter divides; then, for `u1;;`, how often it occurs in them.
fn fit(text: &str, delimiter: u8) -> (usize, usize) {
    let head = split(text, delimiter).flatten().filter(|row| !row.is_blank()).take(HEAD_ROWS);
    let lines = text.lines().filter(|line| !line.is_empty()).take(HEAD_ROWS);
    (
        head.filter(|row| row.cells.len() > 1).count(),
        lines.filter(|line| line.as_bytes().contains(&delimiter)).count(),
    )
}

fn split(text: &str, delimiter: u8) -> impl Iterator<Item = Result<Row>> {
    let bytes = text.as_bytes();
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(bytes);
    let mut record = csv::StringRecord::new();
    let mut number = 0;
    std::iter::from_fn(move || {
        number += 1 + empty_lines_at(bytes, reader.position().byte() as usize);
        let found = reader.read_record(&mut record).map_err(Error::bad_request);
        found.map(|found| found.then(|| Row::new(number, &record))).transpose()
    })
}

/// The parser skips empty lines, which a spreadsheet counts as rows. It may stop inside a CRLF.
fn empty_lines_at(bytes: &[u8], start: usize) -> usize {
    (start..bytes.len())
        .take_while(|&at| matches!(bytes[at], b'\r' | b'\n'))
        .filter(|&at| !bytes[..=at].ends_with(b"\r\n"))
        .count()
}
