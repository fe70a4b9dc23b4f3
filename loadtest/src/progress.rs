//! Progress on stderr: a bar on a terminal, and otherwise a plain line every few seconds.

use std::cell::Cell;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const LINE_INTERVAL: Duration = Duration::from_secs(5);

pub struct Progress {
    bar: ProgressBar,
    /// `None` when no lines are wanted.
    next_line_at: Cell<Option<Instant>>,
}

impl Progress {
    pub fn new(step: &'static str, total: usize) -> Self {
        let style = ProgressStyle::with_template("  {msg:20} {bar:30} {human_pos}/{human_len}");
        let bar = ProgressBar::new(total as u64)
            .with_style(style.expect("the template is valid"))
            .with_message(step)
            .with_finish(ProgressFinish::AndClear);
        let progress = Self { next_line_at: Cell::new(bar.is_hidden().then(Instant::now)), bar };
        progress.advance(0);
        progress
    }

    pub fn hidden() -> Self {
        Self { bar: ProgressBar::hidden(), next_line_at: Cell::new(None) }
    }

    pub fn advance(&self, steps: usize) {
        let bar = &self.bar;
        bar.inc(steps as u64);
        if self.next_line_at.get().is_some_and(|due| due <= Instant::now()) {
            eprintln!("  {}: {}/{}", bar.message(), bar.position(), bar.length().unwrap_or_default());
            self.next_line_at.set(Some(Instant::now() + LINE_INTERVAL));
        }
    }
}
