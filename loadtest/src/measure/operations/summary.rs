//! Turns the samples into tables. No I/O.

use std::collections::HashSet;

use super::script::Step;
use crate::figures::Metric;
use crate::measure::report::Delays;

/// A step grows if both its fastest call and its median take this many times as long and this much longer.
/// One lucky sync of the disk moves only the first, and a busy spell only the second.
const GROWTH_FACTOR: f64 = 1.5;
const GROWTH_MS: f64 = 0.3;
const MEDIAN: Metric = Metric::new("median", "ms");
const WORST_SHOWN: usize = 5;
const LITTLE: usize = 0;
const MUCH: usize = 1;

/// One step's samples, by transport and then with little data and with much.
pub type SamplesUs = [[Vec<u64>; 2]; 2];

pub struct Timed<'a> {
    pub step: &'a Step<'a>,
    pub samples_us: SamplesUs,
}

impl Timed<'_> {
    /// Over both transports.
    fn all_us(&self, size: usize) -> Vec<u64> {
        self.samples_us.iter().flat_map(|by_size| by_size[size].clone()).collect()
    }

    fn median_ms(&self, size: usize) -> f64 {
        Delays::from_us(self.all_us(size)).percentile_ms(50)
    }

    fn fastest_ms(&self, size: usize) -> f64 {
        self.all_us(size).into_iter().min().unwrap_or(0) as f64 / 1000.0
    }

    fn ratio(&self) -> f64 {
        self.median_ms(MUCH) / self.median_ms(LITTLE)
    }

    fn grows(&self) -> bool {
        [Self::fastest_ms, Self::median_ms].iter().all(|figure| {
            let (little_ms, much_ms) = (figure(self, LITTLE), figure(self, MUCH));
            much_ms > little_ms * GROWTH_FACTOR && much_ms > little_ms + GROWTH_MS
        })
    }

    pub fn row(&self) -> Vec<String> {
        let growth = match self.step.why_it_grows {
            _ if !self.grows() => String::new(),
            Some(why) => format!("known: {why}"),
            None => "**grows**".into(),
        };
        let median = |samples_us: &Vec<u64>| match samples_us[..] {
            [] => String::new(),
            _ => MEDIAN.format(Delays::from_us(samples_us.clone()).percentile_ms(50)),
        };
        let cells = self.samples_us.iter().flatten().map(median);
        [self.step.name.to_owned()].into_iter().chain(cells).chain([growth]).collect()
    }
}

pub fn rows(timed: &[Timed]) -> Vec<Vec<String>> {
    let operations = HashSet::<_>::from_iter(timed.iter().map(|one| one.step.op)).len();
    let typical = Delays::from_us(timed.iter().flat_map(|one| one.all_us(MUCH))).percentile_ms(50);
    let (known, unexplained): (Vec<_>, Vec<_>) =
        timed.iter().filter(|one| one.grows()).partition(|one| one.step.why_it_grows.is_some());
    let rows = [
        ("timed", format!("{operations} operations, in {} steps", timed.len())),
        ("the median call", MEDIAN.format(typical)),
        ("slowest", worst(timed.iter().collect(), |one| one.median_ms(MUCH))),
        (&format!("{} grow for a known reason", known.len()), worst(known, Timed::ratio)),
        (&format!("{} grow without one", unexplained.len()), worst(unexplained, Timed::ratio)),
    ];
    rows.map(|(name, value)| vec![name.into(), value]).into()
}

fn worst<'a>(mut timed: Vec<&Timed<'a>>, by: impl Fn(&Timed<'a>) -> f64) -> String {
    timed.sort_by(|one, other| by(other).total_cmp(&by(one)));
    let show = |one: &&Timed| {
        format!("`{}` {} (×{:.1})", one.step.name, MEDIAN.format(one.median_ms(MUCH)), one.ratio())
    };
    Vec::from_iter(timed.iter().take(WORST_SHOWN).map(show)).join("; ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_grows_only_if_its_fastest_call_and_its_median_both_do() {
        let step = &Step::parse("ping | |").unwrap();
        let grows = |little_us: [u64; 3], much_us: [u64; 3]| {
            Timed { step, samples_us: [[little_us.into(), much_us.into()], Default::default()] }.grows()
        };
        assert!(grows([1000; 3], [1600; 3]));
        assert!(!grows([1000; 3], [1400, 9000, 9000]));
        assert!(!grows([1000, 4000, 4000], [4000; 3]));
    }
}
