//! Judges what a server sent: whether each rank is right, and how late it came. No I/O.

mod join_order;
mod push;
mod releases;
mod screens;

use anyhow::{Result, ensure};

pub use join_order::JoinOrder;
pub use push::{PushScanner, Shown};
pub use releases::Releases;
pub use screens::{Screens, Tally};

pub fn ensure_rank(shown: usize, expected: usize) -> Result<()> {
    ensure!(shown == expected, "wrong rank: a screen shows {shown} and should show {expected}");
    Ok(())
}
