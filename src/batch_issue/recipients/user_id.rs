//! Tells a user id from what a spreadsheet has made of one.

use crate::protocol::UserId;

pub fn parse(cell: &str) -> Result<UserId, &'static str> {
    let text = without_text_marker(cell);
    if is_scientific(text) {
        Err("the spreadsheet rounded this id; format the column as text and enter the ids again")
    } else if is_decimal(text) {
        Err("a number with decimals or separators; format the column as text")
    } else if is_error_value(text) {
        Err("a formula error, a date or another value that is not text")
    } else if is_total(text) {
        Err("a total, not a user")
    } else if !text.contains(char::is_alphanumeric) {
        Err("no letter or digit")
    } else if text.contains(|character: char| character.is_whitespace() || ",;，；、".contains(character))
    {
        Err("more than one word; put one id in each row")
    } else {
        text.parse().map_err(|_| "an id is 1 to 128 bytes long, with no control characters")
    }
}

/// Whether the cell is more like an id than like a title.
pub fn is_plain(cell: &str) -> bool {
    cell.bytes().all(|byte| byte.is_ascii_graphic())
}

/// Exports write `="007"`, `'007` or `` `007 `` to stop a spreadsheet from reading a number.
fn without_text_marker(cell: &str) -> &str {
    let formula = cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    formula.or_else(|| cell.strip_prefix(['\'', '`'])).unwrap_or(cell)
}

/// `1.38E+10`, `1,38E+10` or `1E+11`, but not `12e45`, which may be a hexadecimal id.
fn is_scientific(text: &str) -> bool {
    text.split_once(['E', 'e']).is_some_and(|(mantissa, exponent)| match exponent.strip_prefix('+') {
        Some(exponent) => is_digits(exponent) && (is_digits(mantissa) || is_decimal(mantissa)),
        None => is_digits(exponent) && is_decimal(mantissa),
    })
}

/// `1001.0` or `13,800,138,000`.
fn is_decimal(text: &str) -> bool {
    !is_digits(text) && text.splitn(2, '.').flat_map(|part| part.split(',')).all(is_digits)
}

/// `#N/A`, `#REF!`, `#NAME?`, or the `####` of a narrow column.
fn is_error_value(text: &str) -> bool {
    text == "#N/A" || (text.starts_with('#') && text.ends_with(['!', '?', '#']))
}

fn is_total(text: &str) -> bool {
    ["合计", "总计", "小计"].iter().any(|word| text.starts_with(word))
        || text.trim_end_matches(':').eq_ignore_ascii_case("total")
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
