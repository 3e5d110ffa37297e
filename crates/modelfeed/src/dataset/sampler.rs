//! Divides rows into batches that each fill a budget of tokens.

use std::{cmp::Reverse, collections::BTreeSet, collections::BinaryHeap, num::NonZeroUsize};

use crate::vision::Error;

/// The batches of one epoch for all `ranks`, which take them in turn.
///
/// Rows are packed longest first, each into the fullest batch that has room for it. The number of
/// batches thus depends on the lengths alone, and is the same in every epoch. `seed` and `epoch`
/// decide between rows of one length, and the order of the batches.
pub fn packed_batches(
    lengths: &[u64],
    budget: u64,
    ranks: NonZeroUsize,
    (seed, epoch): (u64, u64),
) -> Result<Vec<Vec<usize>>, Error> {
    if let Some(row) = lengths.iter().position(|&length| length > budget) {
        return Err(Error::Option {
            name: "max_tokens",
            problem: format!("is {budget}, but row [{row}] has {} tokens", lengths[row]),
        });
    }
    let mut random = SplitMix(SplitMix(seed).next() ^ epoch);
    let mut rows = Vec::from_iter(0..lengths.len());
    random.shuffle(&mut rows);
    rows.sort_by_key(|&row| Reverse(lengths[row]));

    let (mut batches, mut by_room) = (Vec::<Vec<usize>>::new(), BTreeSet::new());
    for row in rows {
        let fitting = by_room.range((lengths[row], 0)..).next().copied();
        let (room, batch) = fitting.unwrap_or((budget, batches.len()));
        by_room.remove(&(room, batch));
        by_room.insert((room - lengths[row], batch));
        batches.resize_with(batches.len().max(batch + 1), Vec::new);
        batches[batch].push(row);
    }
    let mut batches = evened(batches, ranks);
    random.shuffle(&mut batches);
    Ok(batches)
}

/// A rank with fewer batches would leave the others waiting for ever. So the batches with most rows
/// are halved until each rank has as many, and only batches of one row are ever repeated.
fn evened(batches: Vec<Vec<usize>>, ranks: NonZeroUsize) -> Vec<Vec<usize>> {
    let wanted = batches.len().next_multiple_of(ranks.get());
    let mut by_rows = BinaryHeap::from_iter(batches.into_iter().map(|it| (it.len(), it)));
    while by_rows.len() < wanted
        && by_rows.peek().is_some_and(|&(rows, _)| rows > 1)
        && let Some((rows, mut first)) = by_rows.pop()
    {
        let second = first.split_off(rows / 2);
        by_rows.extend([first, second].map(|it| (it.len(), it)));
    }
    let batches = by_rows
        .into_sorted_vec()
        .into_iter()
        .map(|(_, batch)| batch);
    batches.cycle().take(wanted).collect()
}

/// SplitMix64, written out so that a seed gives the same batches in every release.
struct SplitMix(u64);

impl SplitMix {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, (self.next() % (last as u64 + 1)) as usize);
        }
    }
}
