//! The memory that the overflow windows of a pair take.

use std::hint::black_box;
use std::ops::Range;

use encoding_core::{Encoding, Offset};

use crate::ProcessError;

/// The joined encoding lists each combination, and so do two of its windows.
const COPIES: usize = 3;

/// Refuses a pair whose joined windows cannot fit in memory, which two long texts and a short
/// maximum length are enough for. The windows are allocated one by one, so the system would end
/// the process before it refused any. Here it is asked for a lower bound of their sum at once.
pub(crate) fn check_memory<U: Offset>(
    first: &Encoding<U>,
    second: &Encoding<U>,
) -> Result<(), ProcessError> {
    // The windows of each text but its first, and their tokens.
    let [(a, a_tokens), (b, b_tokens)] = [first, second].map(|text| {
        let windows = text.overflowing();
        (windows.len(), windows.iter().map(Encoding::len).sum())
    });
    let tokens = a
        .saturating_mul(b_tokens)
        .saturating_add(b.saturating_mul(a_tokens));
    let token = 4 * size_of::<u32>() + size_of::<(Option<u32>, Range<U>, usize)>();
    let all = (a.saturating_mul(b).saturating_mul(size_of::<Encoding<U>>()))
        .saturating_add(tokens.saturating_mul(token))
        .saturating_mul(COPIES);
    // The compiler may drop an allocation that nothing sees.
    let mut room = Vec::<u8>::new();
    let granted = room.try_reserve_exact(all);
    black_box(room);
    granted.map_err(|_| ProcessError::OutOfMemory {
        first: a + 1,
        second: b + 1,
    })
}
