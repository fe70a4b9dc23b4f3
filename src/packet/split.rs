//! Splits a packet's total into shares.

use std::ops::RangeInclusive;

use rand::{Rng, RngExt, seq::SliceRandom};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Split {
    Equal,
    Lucky,
}

impl Split {
    /// `total_fen` must be within `count` times the bounds of a share.
    pub fn draw(
        self,
        total_fen: i64,
        count: i64,
        bounds: RangeInclusive<i64>,
        rng: &mut impl Rng,
    ) -> Vec<i64> {
        let (min, max) = bounds.into_inner();
        match self {
            Self::Equal => equal(total_fen, count, max),
            Self::Lucky => lucky(total_fen - count * min, count, max - min, rng)
                .into_iter()
                .map(|extra| min + extra)
                .collect(),
        }
    }
}

/// The first share takes the remainder; what it has no room for goes to the next.
fn equal(total: i64, count: i64, max: i64) -> Vec<i64> {
    let (base, mut remainder) = (total / count, total % count);
    let share = |_| {
        let extra = remainder.min(max - base);
        remainder -= extra;
        base + extra
    };
    (0..count).map(share).collect()
}

/// Each share is drawn evenly around the mean of what is left. The shuffle then gives every
/// position the same chances, where the last draws would otherwise vary the most.
fn lucky(mut left: i64, count: i64, max: i64, rng: &mut impl Rng) -> Vec<i64> {
    let share = |shares_left: i64| {
        let (lowest, highest) = ((left - (shares_left - 1) * max).max(0), left.min(max));
        // Rounded at random, so that small means are not always rounded down.
        let mean = (left + rng.random_range(0..shares_left)) / shares_left;
        let reach = (mean - lowest).min(highest - mean);
        let share = rng.random_range(mean - reach..=mean + reach);
        left -= share;
        share
    };
    let mut shares: Vec<_> = (1..=count).rev().map(share).collect();
    shares.shuffle(rng);
    shares
}

#[cfg(test)]
mod tests {
    use rand::{SeedableRng, rngs::StdRng};

    use super::*;

    #[test]
    fn every_split_is_exact_and_within_bounds() {
        let mut rng = StdRng::seed_from_u64(1);
        for case in 0..4000 {
            let (count, min) =
                (rng.random_range(1..=if case % 100 == 0 { 10_000 } else { 40 }), rng.random_range(1..=3));
            let max = min + [0, 1, 7, 19_999][rng.random_range(0..4)];
            let (least, most) = (count * min, count * max);
            let total =
                [least, most, (least + 1).min(most), (most - 1).max(least), rng.random_range(least..=most)]
                    [case % 5];
            for split in [Split::Equal, Split::Lucky] {
                let shares = split.draw(total, count, min..=max, &mut rng);
                assert_eq!((shares.len() as i64, shares.iter().sum::<i64>()), (count, total), "case {case}");
                assert!(shares.iter().all(|share| (min..=max).contains(share)), "case {case}: {shares:?}");
            }
        }
    }

    #[test]
    fn an_equal_split_gives_the_remainder_to_one_share() {
        let shares = Split::Equal.draw(100, 18, 1..=20_000, &mut rand::rng());
        assert_eq!(shares, [vec![15], vec![5; 17]].concat());
        assert_eq!(Split::Equal.draw(59_999, 3, 1..=20_000, &mut rand::rng()), [20_000, 20_000, 19_999]);
    }

    #[test]
    fn every_position_of_a_lucky_split_has_the_same_chances() {
        const PACKETS: i64 = 20_000;
        let mut rng = StdRng::seed_from_u64(2);
        let (mut sums, mut luckiest) = ([0; 10], [0_i64; 10]);
        for _ in 0..PACKETS {
            let shares = Split::Lucky.draw(100_000, 10, 1..=20_000, &mut rng);
            shares.iter().zip(&mut sums).for_each(|(share, sum)| *sum += share);
            luckiest[(0..10).max_by_key(|&position| shares[position]).unwrap()] += 1;
            assert!(shares.iter().any(|share| *share != shares[0]));
        }
        assert!(sums.iter().all(|sum| (sum / PACKETS - 10_000).abs() < 200), "{sums:?}");
        assert!(luckiest.iter().all(|wins| (wins - PACKETS / 10).abs() < 200), "{luckiest:?}");
    }
}
