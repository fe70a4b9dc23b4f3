//! Writes rows as CSV or xlsx. A user's text stays text in both.

use std::io::{self, BufWriter, Write};

use anyhow::Result;
use bytes::Bytes;
use jiff::{Timestamp, tz::TimeZone};
use rust_xlsxwriter::{Format as Style, Workbook};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::sync::mpsc;

use super::words::Language;
use crate::{edge::Download, protocol::in_yuan};

const CHUNK_BYTES: usize = 64 << 10;
const ROWS_A_SHEET: u32 = 1_048_576;

pub enum Cell {
    Empty,
    /// Anything that a user or a merchant wrote.
    Text(String),
    /// A heading or a status, to be translated.
    Word(String),
    Number(f64),
    /// Written in yuan.
    Fen(i64),
    /// Unix milliseconds, written in local time; 0 is empty.
    Instant(i64),
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Csv,
    Xlsx,
}

type Pages = mpsc::Receiver<Result<Vec<Vec<Cell>>>>;

struct Body(mpsc::Sender<io::Result<Bytes>>);

impl Write for Body {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0
            .blocking_send(Ok(Bytes::copy_from_slice(bytes)))
            .map(|()| bytes.len())
            .map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Writer {
    language: Language,
    zone: TimeZone,
}

impl Format {
    pub fn download(self, name: &str, language: Language, zone: TimeZone, pages: Pages) -> Download {
        let (chunks, body) = mpsc::channel(2);
        std::thread::spawn(move || {
            let (writer, mut out) =
                (Writer { language, zone }, BufWriter::with_capacity(CHUNK_BYTES, Body(chunks.clone())));
            let written = match self {
                Self::Csv => writer.csv(pages, &mut out),
                Self::Xlsx => writer.xlsx(pages, &mut out),
            };
            if let Err(fault) = written.and_then(|()| Ok(out.flush()?)) {
                tracing::warn!(cause = format!("{fault:#}"), "an export ended early");
                chunks.blocking_send(Err(io::ErrorKind::Interrupted.into())).ok();
            }
        });
        let (extension, content_type) = match self {
            Self::Csv => ("csv", "text/csv; charset=utf-8"),
            Self::Xlsx => ("xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
        };
        Download { file_name: format!("{name}.{extension}"), content_type, body }
    }
}

/// A leading tab keeps Excel from running text as a formula, or rounding a long id as a number.
fn as_text(text: &str) -> String {
    let is_risky = |first: char| first.is_ascii_digit() || "=+-@.＝＋－＠".contains(first);
    if text.trim_start().starts_with(is_risky) { format!("\t{text}") } else { text.into() }
}

impl Writer {
    fn local(&self, at_ms: i64) -> Result<String> {
        Ok(self
            .zone
            .to_datetime(Timestamp::from_millisecond(at_ms)?)
            .strftime("%Y-%m-%d %H:%M:%S")
            .to_string())
    }

    fn csv(&self, mut pages: Pages, mut out: impl Write) -> Result<()> {
        // Without the byte-order mark, Chinese Excel reads the file as GBK.
        out.write_all("\u{feff}".as_bytes())?;
        let mut csv = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(out);
        let mut width = 0;
        while let Some(page) = pages.blocking_recv() {
            for row in page? {
                width = width.max(row.len());
                for cell in row.into_iter().chain(std::iter::repeat_with(|| Cell::Empty)).take(width) {
                    csv.write_field(match cell {
                        Cell::Empty | Cell::Instant(0) => String::new(),
                        Cell::Text(text) => as_text(&text),
                        Cell::Word(word) => self.language.say(&word),
                        Cell::Number(number) => number.to_string(),
                        Cell::Fen(fen) => in_yuan(fen),
                        Cell::Instant(at_ms) => self.local(at_ms)?,
                    })?;
                }
                csv.write_record(None::<&[u8]>)?;
            }
        }
        Ok(csv.flush()?)
    }

    fn xlsx(&self, mut pages: Pages, out: impl Write + Send) -> Result<()> {
        let (mut workbook, yuan) = (Workbook::new(), Style::new().set_num_format("0.00"));
        let (mut sheet, mut line) =
            (workbook.add_worksheet_with_constant_memory()?.set_column_range_width(0, 31, 20)?, 0);
        while let Some(page) = pages.blocking_recv() {
            for row in page? {
                if line == ROWS_A_SHEET {
                    (sheet, line) = (workbook.add_worksheet_with_constant_memory()?, 0);
                }
                for (column, cell) in (0..).zip(row) {
                    match cell {
                        Cell::Empty | Cell::Instant(0) => continue,
                        Cell::Text(text) => sheet.write_string(line, column, text),
                        Cell::Word(word) => sheet.write_string(line, column, self.language.say(&word)),
                        Cell::Number(number) => sheet.write_number(line, column, number),
                        Cell::Fen(fen) => {
                            sheet.write_number_with_format(line, column, fen as f64 / 100.0, &yuan)
                        }
                        Cell::Instant(at_ms) => sheet.write_string(line, column, self.local(at_ms)?),
                    }?;
                }
                line += 1;
            }
        }
        Ok(workbook.save_to_writer(out)?)
    }
}
