//! A list of merges, by the two tokens that each joins.

use rustc_hash::FxHashMap;

use super::Merge;

pub(super) struct Pairs(FxHashMap<u64, Merge>);

impl Pairs {
    /// Takes the left, the right and the result of each merge, by rank. Of two merges of the same
    /// pair the later counts. `None` if there are too many.
    pub fn new(merges: &[[u32; 3]]) -> Option<Self> {
        let entry =
            |(&[left, right, id], rank): (&[u32; 3], _)| (key(left, right), Merge { rank, id });
        (merges.len() <= Merge::NONE.rank as usize)
            .then(|| Self(merges.iter().zip(0..Merge::NONE.rank).map(entry).collect()))
    }

    #[inline(always)]
    pub fn get(&self, left: u32, right: u32) -> Merge {
        self.0
            .get(&key(left, right))
            .copied()
            .unwrap_or(Merge::NONE)
    }

    /// The left, the right and the result of each merge, in no order.
    pub fn iter(&self) -> impl Iterator<Item = [u32; 3]> {
        (self.0.iter()).map(|(&key, merge)| [(key >> 32) as u32, key as u32, merge.id])
    }
}

#[inline(always)]
fn key(left: u32, right: u32) -> u64 {
    u64::from(left) << 32 | u64::from(right)
}
