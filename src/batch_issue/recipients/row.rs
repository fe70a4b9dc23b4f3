//! One row of a list, whatever its format.

/// Longer than any id. A workbook can use one huge string in every cell, so cells are cut first.
const MAX_CELL_BYTES: usize = 200;
/// Excel's own limit.
const MAX_CELLS: usize = 16_384;

pub struct Row {
    /// From 1, counting blank rows.
    pub number: usize,
    /// The cells that are not blank, each with its column, from 0.
    pub cells: Vec<(usize, String)>,
}

impl Row {
    pub fn new<'a>(number: usize, texts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut row = Self { number, cells: Vec::new() };
        texts.into_iter().enumerate().for_each(|(column, text)| row.push(column, text));
        row
    }

    pub fn push(&mut self, column: usize, text: &str) {
        let text = match text.len() {
            ..=MAX_CELL_BYTES => text.trim_matches(is_invisible),
            _ => &text[..text.floor_char_boundary(MAX_CELL_BYTES)],
        };
        if !text.is_empty() && self.cells.len() < MAX_CELLS {
            self.cells.push((column, text.to_owned()));
        }
    }

    pub fn cell(&self, column: usize) -> Option<&str> {
        self.cells.iter().find(|cell| cell.0 == column).map(|cell| cell.1.as_str())
    }

    pub fn is_blank(&self) -> bool {
        self.cells.is_empty()
    }
}

/// Text copied from a chat or a contact card comes wrapped in zero-width and direction marks.
fn is_invisible(character: char) -> bool {
    character.is_whitespace()
        || matches!(character, '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{FEFF}')
}
