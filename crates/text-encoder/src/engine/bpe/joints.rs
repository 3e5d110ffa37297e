//! Where a text can be cut without changing its tokens.
//!
//! A merge across a place makes a token that holds what lies on both sides of it. If the vocabulary
//! has no such token, each side merges as it would alone.

use std::fmt;

const BYTE_PAIRS: usize = 1 << 16;
const CHAR_PAIRS: usize = 1 << 19;

/// What some token holds on the two sides of a boundary between characters.
pub(in crate::engine) struct Joints {
    /// Whole characters beyond ASCII, as a Bloom filter: a false alarm only costs a cut.
    chars: Box<[u64; CHAR_PAIRS / 64]>,
    /// The two bytes at any other boundary, as where a token has only part of a character.
    bytes: Box<[u64; BYTE_PAIRS / 64]>,
}

impl Joints {
    pub fn new() -> Self {
        Self {
            chars: Box::new([0; _]),
            bytes: Box::new([0; _]),
        }
    }

    /// Joints at which nothing is ever cut.
    pub fn everywhere() -> Self {
        let mut joints = Self::new();
        joints.bytes.fill(u64::MAX);
        joints
    }

    /// Takes note of the bytes of text that a token stands for.
    pub fn add(&mut self, token: &[u8]) {
        let starts_char = |&at: &usize| token[at] & 0xc0 != 0x80;
        let (mut start, mut before) = (0, None);
        for end in (1..token.len()).filter(starts_char).chain([token.len()]) {
            let after = wide_char(&token[start..end]);
            match before.zip(after) {
                Some((before, after)) => set(&mut *self.chars, char_pair(before, after)),
                None if start > 0 => set(&mut *self.bytes, byte_pair(token, start)),
                None => {}
            }
            (start, before) = (end, after);
        }
    }

    /// Calls `each` with every place inside `text` at which it can be cut.
    #[inline(always)]
    pub fn cuts(&self, text: &str, mut each: impl FnMut(usize)) {
        let mut chars = text.char_indices();
        let Some((_, mut before)) = chars.next() else {
            return;
        };
        for (at, after) in chars {
            let is_joined = get(&*self.bytes, byte_pair(text.as_bytes(), at))
                || !after.is_ascii() && get(&*self.chars, char_pair(before, after));
            if !is_joined {
                each(at);
            }
            before = after;
        }
    }
}

/// The character beyond ASCII that `bytes` are, if they are one.
fn wide_char(bytes: &[u8]) -> Option<char> {
    match bytes {
        [_] => None,
        _ => str::from_utf8(bytes).ok()?.chars().next(),
    }
}

#[inline]
fn char_pair(before: char, after: char) -> usize {
    let pair = u64::from(before) << 32 | u64::from(after);
    (pair.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - CHAR_PAIRS.ilog2())) as usize
}

#[inline]
fn byte_pair(bytes: &[u8], at: usize) -> usize {
    usize::from(bytes[at - 1]) << 8 | usize::from(bytes[at])
}

fn set(bits: &mut [u64], bit: usize) {
    bits[bit / 64] |= 1 << (bit % 64);
}

#[inline]
fn get(bits: &[u64], bit: usize) -> bool {
    bits[bit / 64] >> (bit % 64) & 1 == 1
}

impl fmt::Debug for Joints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Joints").finish_non_exhaustive()
    }
}
