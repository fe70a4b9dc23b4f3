//! Rows from the first visible sheet of an xlsx file.

use std::{
    borrow::Cow,
    fmt::Display,
    io::{self, Cursor, Read},
};

use calamine::{DataRef, Reader, SheetVisible, Xlsx};

use super::{no_users, row::Row};
use crate::protocol::{Error, Result};

const MAX_UNPACKED_MB: u64 = 128;
/// A number cell keeps 15 digits.
const FIRST_INEXACT_NUMBER: f64 = 1e15;
const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";
/// Of xls files, and of xlsx files with a password.
const COMPOUND_FILE_SIGNATURE: &[u8] = b"\xD0\xCF\x11\xE0";

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

pub fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(ZIP_SIGNATURE) || bytes.starts_with(COMPOUND_FILE_SIGNATURE)
}

pub fn open(bytes: &[u8]) -> Result<Workbook<'_>> {
    if bytes.starts_with(COMPOUND_FILE_SIGNATURE) {
        return Err(Error::bad_request("the file is xls or has a password; save it as plain xlsx or CSV"));
    }
    check_unpacked_size(bytes)?;
    Xlsx::new(Cursor::new(bytes)).map_err(unreadable)
}

/// The sizes that a zip declares can be false, so this counts what really comes out.
fn check_unpacked_size(bytes: &[u8]) -> Result<()> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    let mut bytes_left = MAX_UNPACKED_MB << 20;
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(unreadable)?;
        bytes_left -= io::copy(&mut entry.take(bytes_left), &mut io::sink()).map_err(unreadable)?;
        if bytes_left == 0 {
            return Err(Error::bad_request(format!("the file unpacks to more than {MAX_UNPACKED_MB} MB")));
        }
    }
    Ok(())
}

/// Cell by cell: a whole range would take memory for every blank between two distant cells.
pub fn rows(workbook: &mut Workbook) -> Result<impl Iterator<Item = Result<Row>>> {
    let sheet = workbook.sheets_metadata().iter().find(|sheet| sheet.visible == SheetVisible::Visible);
    let name = sheet.ok_or_else(no_users)?.name.clone();
    let mut reader = workbook.worksheet_cells_reader(&name).map_err(unreadable)?;
    let mut cells = std::iter::from_fn(move || reader.next_cell().transpose()).fuse().peekable();
    Ok(std::iter::from_fn(move || {
        let index = match cells.peek()? {
            Ok(cell) => cell.get_position().0,
            Err(cause) => return Some(Err(unreadable(cause))),
        };
        let mut row = Row::new(index as usize + 1, []);
        while let Some(Ok(cell)) =
            cells.next_if(|cell| cell.as_ref().is_ok_and(|cell| cell.get_position().0 == index))
        {
            row.push(cell.get_position().1 as usize, &text_of(cell.get_value()));
        }
        Some(Ok(row))
    }))
}

/// What cannot be an id is written as a spreadsheet would show it, so one check serves every format.
fn text_of<'a>(value: &'a DataRef) -> Cow<'a, str> {
    match value {
        DataRef::Empty => "".into(),
        DataRef::String(text) => text.into(),
        DataRef::SharedString(text) => (*text).into(),
        DataRef::Int(number) => number.to_string().into(),
        DataRef::Float(number) if number.abs() < FIRST_INEXACT_NUMBER => number.to_string().into(),
        DataRef::Float(number) => format!("{number:E}").replace('E', "E+").into(),
        DataRef::Error(error) => error.to_string().into(),
        DataRef::Bool(_) | DataRef::DateTime(_) | DataRef::DateTimeIso(_) | DataRef::DurationIso(_) => {
            "#VALUE!".into()
        }
    }
}

fn unreadable(cause: impl Display) -> Error {
    Error::bad_request(format!("the file cannot be read as xlsx: {cause}"))
}
