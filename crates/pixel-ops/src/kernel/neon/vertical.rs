//! The vertical pass: 32 columns at a time.

use super::{LANES, load, store, weigh, widen};
use crate::kernel::{Lines, Window, scalar};

const RUN: usize = 2 * LANES;

#[target_feature(enable = "neon")]
pub(super) fn run<const WIDE: bool>(source: Lines, window: Window, out: &mut [u8]) {
    let Some(last) = out.len().checked_sub(RUN) else {
        return scalar::vertical(source, window, out);
    };
    // The last run overlaps the one before it instead of being short.
    for x in (0..last).step_by(RUN).chain([last]) {
        let runs = source.starts.iter().map(|start| {
            let run = source.bytes[start + x..][..RUN].as_chunks().0;
            [widen(load(&run[0])), widen(load(&run[1]))]
        });
        let [left, right] = weigh::<2, WIDE>(window, runs);
        store(left, &mut out[x..]);
        store(right, &mut out[x + LANES..]);
    }
}
