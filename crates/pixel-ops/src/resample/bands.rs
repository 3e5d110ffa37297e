//! How an image is divided among threads: into bands of rows, each with a reader of its own.

use std::iter;
use std::num::NonZeroUsize;

use crate::source::Cost;

/// The [`Cost`] that makes another thread worth starting.
const COST_PER_THREAD: u64 = 2 << 20;
/// No thread is started that would spend less than this part of its time on its own rows.
const LEAST_USE: f64 = 0.25;

/// How far down each band after the first starts, between 0 and 1.
///
/// A reader may have to decode what lies above its band in part. For all to end together, each band
/// is then lower than the one before it by what skipping that one costs.
pub(super) fn cuts(cost: Cost, threads: NonZeroUsize) -> Vec<f64> {
    let worthwhile = (cost.read / COST_PER_THREAD).clamp(1, threads.get() as u64);
    let ratio = 1.0 - cost.skip as f64 / cost.read as f64;
    let heights = iter::successors(Some(1.0), |height| Some(height * ratio))
        .take_while(|&height| height >= LEAST_USE)
        .take(worthwhile as usize);
    let mut ends = Vec::from_iter(heights.scan(0.0, |end, height| {
        *end += height;
        Some(*end)
    }));
    let total = ends.pop().expect("the first band is always taken");
    ends.into_iter().map(|end| end / total).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cuts_for(read: u64, skip: u64, threads: usize) -> Vec<f64> {
        let (read, skip) = (read * COST_PER_THREAD, skip * COST_PER_THREAD);
        cuts(Cost { read, skip }, NonZeroUsize::new(threads).unwrap())
    }

    #[test]
    fn bands_are_equal_where_skipping_is_free() {
        assert_eq!(cuts_for(100, 0, 4), [0.25, 0.5, 0.75]);
        assert_eq!(cuts_for(2, 0, 4), [0.5]);
        assert_eq!(cuts_for(0, 0, 4), [0.0; 0]);
    }

    #[test]
    fn bands_end_together_and_none_mostly_skips() {
        assert_eq!(cuts_for(100, 50, 2), [2.0 / 3.0]);
        assert_eq!(cuts_for(100, 50, 64), [4.0 / 7.0, 6.0 / 7.0]);
        assert_eq!(cuts_for(100, 80, 64), [0.0; 0]);
    }
}
