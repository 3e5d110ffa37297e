//! The latest lines out of the horizontal pass.

use std::ops::Range;

use super::aligned::Aligned;
use crate::Error;
use crate::kernel::STRIP;

/// Planes start on cache lines, so that no load of the vertical pass takes two.
const CACHE_LINE: usize = 64;

/// Neighbouring lines, of which those still wanted move to the front when there is no more room.
///
/// A [ring](super::ring) would move nothing, but takes two whole strips even for a short window.
pub(super) struct Shelf {
    bytes: Aligned<u8>,
    /// From one plane to the next.
    pitch: usize,
    /// The lines that are held. They end at a multiple of [`STRIP`], or with the last one.
    held: Range<usize>,
}

impl Shelf {
    /// For `lines` of `width`, of which `reach` are read at once. It starts with the first's strip.
    pub fn new(width: usize, reach: usize, lines: Range<usize>) -> Result<Self, Error> {
        // A sliver has many lines, which would be mostly padding.
        let is_sliver = width < CACHE_LINE;
        let pitch = width.next_multiple_of(if is_sliver { STRIP } else { CACHE_LINE });
        let first = lines.start - lines.start % STRIP;
        let all = (lines.end - first).next_multiple_of(STRIP);
        // More lines come between two moves than are moved.
        let slots = all.min(reach - 1 + reach.next_multiple_of(STRIP));
        Ok(Self {
            bytes: Aligned::new(slots.saturating_mul(3 * pitch), CACHE_LINE)?,
            pitch,
            held: first..first,
        })
    }

    /// The first line that has yet to come.
    pub fn end(&self) -> usize {
        self.held.end
    }

    /// Counts `count` more lines in, and gives room for a strip. Lines before `wanted` may be lost.
    pub fn push(&mut self, count: usize, wanted: usize) -> &mut [u8] {
        let room = STRIP * 3 * self.pitch;
        if self.start(self.held.end) + room > self.bytes.len() {
            let first = wanted.min(self.held.end);
            let kept = self.start(first)..self.start(self.held.end);
            self.bytes.copy_within(kept, 0);
            self.held.start = first;
        }
        let start = self.start(self.held.end);
        self.held.end += count;
        &mut self.bytes[start..][..room]
    }

    /// The bytes in which each line's plane of `channel` is at its [`start`](Self::start).
    pub fn channel(&self, channel: usize) -> &[u8] {
        &self.bytes[channel * self.pitch..]
    }

    pub fn start(&self, line: usize) -> usize {
        (line - self.held.start) * 3 * self.pitch
    }
}
