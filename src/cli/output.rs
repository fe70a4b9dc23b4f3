//! Printing that outlives its reader. `println!` panics once a reader such as `head` has left.

use std::io::{ErrorKind, Write, stdout};

use anyhow::{Context, Result};

/// Returns whether anyone still reads.
pub fn write(bytes: &[u8]) -> Result<bool> {
    match stdout().write_all(bytes) {
        Err(fault) if fault.kind() == ErrorKind::BrokenPipe => Ok(false),
        written => written.map(|()| true).context("cannot write the output"),
    }
}

/// `write`, for a line.
macro_rules! say {
    ($($line:tt)*) => {
        $crate::cli::output::write((format!($($line)*) + "\n").as_bytes())
    };
}

/// A line on standard error, where a failure to write has nowhere to be told.
macro_rules! note {
    ($($line:tt)*) => {{
        use std::io::Write;
        _ = writeln!(std::io::stderr(), $($line)*);
    }};
}

pub(crate) use {note, say};
