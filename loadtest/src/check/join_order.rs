//! Joins race, so any order is right, provided that the ranks are a permutation of `1..=count`.

use anyhow::{Context, Result, bail};

pub struct JoinOrder {
    shopper_by_rank: Vec<Option<usize>>,
}

impl JoinOrder {
    pub fn new(count: usize) -> Self {
        Self { shopper_by_rank: vec![None; count] }
    }

    pub fn record(&mut self, shopper: usize, rank: usize) -> Result<()> {
        let count = self.shopper_by_rank.len();
        match rank.checked_sub(1).and_then(|index| self.shopper_by_rank.get_mut(index)) {
            None => bail!("wrong rank: one of {count} joins got rank {rank}"),
            Some(Some(_)) => bail!("wrong rank: two joins got rank {rank}"),
            Some(slot) => *slot = Some(shopper),
        }
        Ok(())
    }

    /// The shoppers, front first.
    pub fn shoppers(self) -> Result<Vec<usize>> {
        self.shopper_by_rank.into_iter().collect::<Option<_>>().context("wrong rank: the joins left a gap")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_permutation_passes() {
        let order_of = |ranks: &[usize]| {
            let mut order = JoinOrder::new(3);
            ranks.iter().enumerate().try_for_each(|(shopper, &rank)| order.record(shopper, rank))?;
            order.shoppers()
        };
        assert_eq!(order_of(&[2, 3, 1]).unwrap(), [2, 0, 1]);
        for wrong in [&[1, 2, 2][..], &[0, 1, 2], &[1, 2, 4], &[1, 3]] {
            assert!(order_of(wrong).is_err(), "{wrong:?}");
        }
    }
}
