//! Reading bits from a window's bytes, highest first.

use super::huffman::{Code, extend};

/// The bytes that a window holds.
pub(super) const CAPACITY: usize = 1 << 15;

/// They are followed by room for a load.
pub(super) type Bytes = [u8; CAPACITY + 8];

/// The 64 bits from byte `at` on. Past the data they are arbitrary, and the window finds out
/// afterwards that they were used, so that no read needs a check.
#[inline(always)]
pub(super) fn load(bytes: &Bytes, at: usize) -> u64 {
    let word = bytes[at % CAPACITY..].first_chunk();
    u64::from_be_bytes(*word.expect("the bytes end in room for a load"))
}

pub(super) struct Bits<'a> {
    bytes: &'a Bytes,
    /// The first byte that is not wholly in `word`.
    next: usize,
    /// The next `count` bits, from the top down.
    word: u64,
    count: u32,
}

impl<'a> Bits<'a> {
    /// Starts at bit `position`, with at least 49 bits at hand.
    #[inline(always)]
    pub fn new(bytes: &'a Bytes, position: usize) -> Self {
        let (at, used) = (position / 8, position as u32 % 8);
        Self {
            bytes,
            next: at + 7,
            word: load(bytes, at) << used,
            count: 56 - used,
        }
    }

    #[inline(always)]
    pub fn position(&self) -> usize {
        8 * self.next - self.count as usize
    }

    /// Brings the bits at hand to at least 56. The load does not wait for the latest symbol.
    #[inline(always)]
    pub fn refill(&mut self) {
        self.word |= load(self.bytes, self.next) >> self.count;
        self.next += (63 - self.count as usize) / 8;
        self.count |= 56;
    }

    #[inline(always)]
    pub fn peek(&self) -> u64 {
        self.word
    }

    #[inline(always)]
    pub fn skip(&mut self, count: u32) {
        self.word <<= count;
        self.count -= count;
    }

    /// The number in the next `count` bits, which may be none.
    #[inline(always)]
    pub fn take(&mut self, count: u32) -> u32 {
        let number = self.word >> 1 >> (63 - count);
        self.skip(count);
        number as u32
    }

    /// The next bit, whether or not any is at hand.
    #[inline(always)]
    pub fn bit(&mut self) -> bool {
        if self.count == 0 {
            self.refill();
        }
        self.take(1) == 1
    }

    /// The next symbol. The bits of its value are then at hand.
    #[inline(always)]
    pub fn symbol(&mut self, code: &Code) -> u8 {
        self.refill();
        let (symbol, length) = code.decode(self.word);
        self.skip(length);
        symbol
    }

    /// The signed value in the next `size` bits.
    #[inline(always)]
    pub fn value(&mut self, size: u32) -> i16 {
        extend(self.take(size), size)
    }
}
