//! The waiting tickets in order, with each one's rank two binary searches away.
//!
//! A B-tree that is filled from the back leaves every node half empty. These blocks fill up whole.

const BLOCK_PLACES: usize = 1024;
/// Three cache lines.
const NEAR_PLACES: usize = 16;

/// Packed, since there is one for every waiting ticket.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C, packed(4))]
pub struct Place {
    pub order_key: i64,
    pub number: u32,
}

#[derive(Default)]
pub struct Ranking {
    /// Each is sorted, and none is empty.
    blocks: Vec<Vec<Place>>,
    /// For each block, the places in it and before it.
    ends: Vec<u32>,
}

impl Ranking {
    pub fn len(&self) -> usize {
        self.ends.last().map_or(0, |&end| end as usize)
    }

    fn start_of(&self, block: usize) -> u32 {
        self.ends[..block].last().copied().unwrap_or(0)
    }

    /// The block that holds the place or would take it, and where in it.
    fn find(&self, place: Place) -> (usize, Result<usize, usize>) {
        let block = self.blocks.partition_point(|block| block[0] <= place).saturating_sub(1);
        (block, self.blocks.get(block).map_or(Err(0), |block| block.binary_search(&place)))
    }

    /// From 1.
    pub fn rank(&self, place: Place) -> Option<u32> {
        let (block, index) = self.find(place);
        Some(self.start_of(block) + index.ok()? as u32 + 1)
    }

    /// As `rank`, but quicker if the place has moved up only a little from `earlier_rank`.
    pub fn rank_near(&self, place: Place, earlier_rank: u32) -> Option<u32> {
        let block = self.ends.partition_point(|&end| end < earlier_rank);
        let start = self.start_of(block);
        let before =
            self.blocks.get(block).map_or(&[][..], |places| &places[..(earlier_rank - start) as usize]);
        match before.iter().rev().take(NEAR_PLACES).position(|other| other.number == place.number) {
            Some(gained) => Some(earlier_rank - gained as u32),
            None => self.rank(place),
        }
    }

    /// Returns its rank.
    pub fn insert(&mut self, place: Place) -> u32 {
        let (mut block, Ok(mut index) | Err(mut index)) = self.find(place);
        let rank = self.start_of(block) + index as u32 + 1;
        if self.blocks.is_empty() {
            (self.blocks, self.ends) = (vec![Vec::new()], vec![0]);
        } else if self.blocks[block].len() == BLOCK_PLACES {
            let kept = if rank as usize > self.len() { BLOCK_PLACES } else { BLOCK_PLACES / 2 };
            let rest = self.blocks[block].split_off(kept);
            self.ends.insert(block, self.ends[block] - rest.len() as u32);
            self.blocks.insert(block + 1, rest);
            if index >= kept {
                (block, index) = (block + 1, index - kept);
            }
        }
        self.blocks[block].insert(index, place);
        self.ends[block..].iter_mut().for_each(|end| *end += 1);
        rank
    }

    /// Returns the rank that it had.
    pub fn remove(&mut self, place: Place) -> Option<u32> {
        let (block, Ok(index)) = self.find(place) else { return None };
        let rank = self.start_of(block) + index as u32 + 1;
        self.blocks[block].remove(index);
        self.ends[block..].iter_mut().for_each(|end| *end -= 1);
        if self.blocks[block].is_empty() {
            self.blocks.remove(block);
            self.ends.remove(block);
        }
        Some(rank)
    }

    pub fn after(&self, rank: u32) -> impl Iterator<Item = &Place> {
        let block = self.ends.partition_point(|&end| end <= rank);
        self.blocks[block..].iter().flatten().skip((rank - self.start_of(block)) as usize)
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    #[test]
    fn it_agrees_with_a_sorted_list_while_it_grows_and_empties() {
        let (mut random, mut ranking, mut list) =
            (StdRng::seed_from_u64(7), Ranking::default(), Vec::<Place>::new());
        for number in 0..24_000 {
            let removals_in_ten = if number < 10_000 { 1 } else { 9 };
            if !list.is_empty() && random.random_range(0..10) < removals_in_ten {
                let index = if random.random_bool(0.5) { 0 } else { random.random_range(0..list.len()) };
                let place = list.remove(index);
                assert_eq!(ranking.remove(place), Some(index as u32 + 1));
                assert_eq!((ranking.rank(place), ranking.remove(place)), (None, None));
            } else {
                let lead =
                    if number < 3000 || random.random_bool(0.5) { 0 } else { random.random_range(0..12_000) };
                let place = Place { order_key: i64::from(number) - lead, number };
                let index = list.partition_point(|other| *other < place);
                list.insert(index, place);
                assert_eq!(ranking.insert(place), index as u32 + 1);
            }
            let rank = random.random_range(0..list.len() + 2);
            assert_eq!(ranking.len(), list.len());
            assert!(ranking.after(rank as u32).take(3).eq(list.iter().skip(rank).take(3)));
            assert!(list.get(rank).is_none_or(|&place| ranking.rank(place) == Some(rank as u32 + 1)));
            let earlier_rank = (rank as u32 + random.random_range(0..30)).saturating_sub(5);
            assert!(
                list.get(rank)
                    .is_none_or(|&place| ranking.rank_near(place, earlier_rank) == Some(rank as u32 + 1))
            );
        }
    }
}
