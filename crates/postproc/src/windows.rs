//! The memory that the overflow windows of a pair take.

use std::hint::black_box;
use std::ops::Range;

use encoding_core::{Encoding, Offset};

use crate::ProcessError;

/// Refuses a pair whose joined windows cannot fit in memory, which two long texts and a short
/// maximum length are enough for. The windows are allocated one by one, so the system would end
/// the process before it refused any. Here it is asked for a lower bound of their sum at once.
pub(crate) fn check_memory<U: Offset>(
    first: &Encoding<U>,
    second: &Encoding<U>,
) -> Result<(), ProcessError> {
    if first.overflowing().is_empty() || second.overflowing().is_empty() {
        return Ok(());
    }
    let token = 4 * size_of::<u32>() + size_of::<Option<u32>>() + size_of::<Range<U>>();
    let bytes = |text: &Encoding<U>, times: usize| {
        let tokens: usize = text.windows().map(Encoding::len).sum();
        (tokens * token).saturating_mul(times)
    };
    let counts = [first, second].map(|text| text.windows().count());
    let all = (counts[0].saturating_mul(counts[1]))
        .saturating_mul(size_of::<Encoding<U>>())
        .saturating_add(bytes(first, counts[1]))
        .saturating_add(bytes(second, counts[0]));
    // The compiler may drop an allocation that nothing sees.
    let mut room = Vec::<u8>::new();
    let granted = room.try_reserve_exact(all);
    black_box(room);
    let [first, second] = counts;
    granted.map_err(|_| ProcessError::OutOfMemory { first, second })
}
