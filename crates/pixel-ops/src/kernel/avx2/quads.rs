//! The way along a strip of packed rows, four pixels at a time.

use std::arch::x86_64::*;
use std::ops::Range;

use crate::kernel::{STRIP, Strip};

/// The source columns that are read at once.
pub(in crate::kernel) const QUAD: usize = 4;
/// The bytes that are loaded for the 12 of a quad.
const LOAD: usize = 16;

/// Reads a strip from left to right.
pub(in crate::kernel) struct Quads<'a> {
    strip: Strip<'a>,
    /// The first quad that has not been handed out.
    next: usize,
    /// The quads that all [`STRIP`] rows can be loaded for in place.
    in_place: usize,
    /// A copy of any other quad.
    spare: [[u8; LOAD]; STRIP],
}

impl<'a> Quads<'a> {
    pub fn new(strip: Strip<'a>) -> Self {
        let last_row = strip
            .bytes
            .len()
            .saturating_sub(strip.stride.saturating_mul(STRIP - 1));
        Self {
            strip,
            next: 0,
            in_place: last_row.saturating_sub(LOAD - 3 * QUAD) / (3 * QUAD),
            spare: Default::default(),
        }
    }

    /// The quads that hold `columns`, less those of earlier calls.
    #[inline]
    pub fn advance(&mut self, columns: Range<usize>) -> Range<usize> {
        let quads = self.next.max(columns.start / QUAD)..columns.end.div_ceil(QUAD);
        self.next = quads.end;
        quads
    }

    /// A quad of every row. Below a short strip the rows are arbitrary.
    #[inline]
    #[target_feature(enable = "sse")]
    pub fn rows(&mut self, quad: usize) -> Rows<'_> {
        let (Strip { bytes, stride, .. }, at) = (self.strip, 3 * QUAD * quad);
        // Sixteen rows at once are too many for the CPU to foresee. The strip below is one run of
        // memory, so each quad asks for its share of it.
        let share = bytes.as_ptr().wrapping_add(STRIP * (stride + at));
        for line in 0..3 {
            _mm_prefetch::<_MM_HINT_T1>(share.wrapping_add(64 * line).cast());
        }
        match quad < self.in_place {
            true => Rows {
                bytes: &bytes[at..],
                stride,
            },
            false => self.copied(at),
        }
    }

    #[cold]
    fn copied(&mut self, at: usize) -> Rows<'_> {
        for (spare, row) in self.spare.iter_mut().zip(self.strip.rows()) {
            match row[at..].first_chunk() {
                Some(whole) => *spare = *whole,
                None => spare[..row.len() - at].copy_from_slice(&row[at..]),
            }
        }
        Rows {
            bytes: self.spare.as_flattened(),
            stride: LOAD,
        }
    }
}

/// [`STRIP`] rows, `stride` apart, each followed by at least [`LOAD`] of the bytes.
#[derive(Clone, Copy)]
pub(in crate::kernel) struct Rows<'a> {
    bytes: &'a [u8],
    stride: usize,
}

impl Rows<'_> {
    /// Four packed pixels, and four bytes more.
    #[inline]
    pub fn load(self, row: usize) -> __m128i {
        assert!(row < STRIP);
        // SAFETY: `Quads` only makes rows with room for this load.
        unsafe { _mm_loadu_si128(self.bytes.as_ptr().add(row * self.stride).cast()) }
    }
}
