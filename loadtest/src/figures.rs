//! What a workload measured, and how figures are printed.

use std::fmt;

/// A figure's name and unit. Each workload declares its own.
#[derive(Clone, Copy, PartialEq)]
pub struct Metric {
    pub name: &'static str,
    pub unit: &'static str,
}

pub const GENERATOR_CPU: Metric = Metric::new("generator CPU", "%");

impl Metric {
    pub const fn new(name: &'static str, unit: &'static str) -> Self {
        Self { name, unit }
    }

    /// The value to at least three significant digits, with its unit.
    pub fn format(self, value: f64) -> String {
        let decimals = [100.0, 10.0].into_iter().filter(|&bound| value.abs() < bound).count();
        format!("{value:.decimals$} {}", self.unit).trim_end().to_owned()
    }
}

#[derive(Default)]
pub struct Figures(Vec<(Metric, f64)>);

impl Figures {
    /// Adds a figure, unless it could not be measured.
    pub fn with(mut self, metric: Metric, value: impl Into<Option<f64>>) -> Self {
        self.0.extend(value.into().map(|value| (metric, value)));
        self
    }

    pub fn iter(&self) -> impl Iterator<Item = (Metric, f64)> {
        self.0.iter().copied()
    }
}

/// A target for a figure.
#[derive(Clone, Copy)]
pub enum Bound {
    AtMost(f64),
    AtLeast(f64),
}

impl Bound {
    pub fn better(self, a: f64, b: f64) -> f64 {
        match self {
            Self::AtMost(_) => a.min(b),
            Self::AtLeast(_) => a.max(b),
        }
    }

    pub fn verdict(self, value: f64) -> &'static str {
        let (Self::AtMost(limit) | Self::AtLeast(limit)) = self;
        if self.better(value, limit) == value { "met" } else { "missed" }
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::AtMost(limit) => write!(formatter, "at most {limit}"),
            Self::AtLeast(limit) => write!(formatter, "at least {limit}"),
        }
    }
}

pub fn markdown_table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = format!("| {} |\n|{}\n", header.join(" | "), "-|".repeat(header.len()));
    table.extend(rows.into_iter().map(|row| format!("| {} |\n", row.join(" | "))));
    table
}
