//! A canonical Huffman code, read one symbol at a time.

use crate::error::{Error, Result};
use crate::syntax::HuffmanTable;

const LONGEST: u32 = 16;
/// Codes up to this length take one look-up.
const SHORT: u32 = 8;

/// The AC symbol for 16 zeros. Any other with a size of 0 ends a block.
pub(super) const SIXTEEN_ZEROS: u8 = 0xf0;

/// One of a code's words.
#[derive(Clone, Copy)]
pub(crate) struct Word {
    pub bits: u32,
    pub length: u32,
    pub symbol: u8,
}

pub(crate) struct Code {
    /// Shortest first.
    pub words: Vec<Word>,
    /// By the next [`SHORT`] bits, the symbol and length of the word that they start with, or 0.
    short: [(u8, u8); 1 << SHORT],
    /// For each length from 1, the 16 bits from which on a word is longer.
    limits: [u32; LONGEST as usize],
    /// For each length from 1, what to add to a word for its index in `words`.
    offsets: [u32; LONGEST as usize],
}

impl Code {
    /// A code for differences, whose symbols are sizes of up to `largest` bits.
    pub fn of_sizes(table: HuffmanTable, largest: u8) -> Result<Self> {
        match table.symbols.iter().all(|&size| size <= largest) {
            true => Self::new(table),
            false => Err(Error::Damaged("a Huffman table has an impossible symbol")),
        }
    }

    pub fn new(table: HuffmanTable) -> Result<Self> {
        let mut code = Self {
            words: Vec::with_capacity(table.symbols.len()),
            short: [(0, 0); _],
            limits: [0; _],
            offsets: [0; _],
        };
        let (mut bits, mut symbols) = (0, table.symbols.iter());
        for (length, &count) in (1..).zip(table.counts) {
            // No word may be all ones.
            if bits + u32::from(count) >= 1 << length {
                return Err(Error::Damaged("a Huffman table has too many codes"));
            }
            code.offsets[length as usize - 1] = (code.words.len() as u32).wrapping_sub(bits);
            for &symbol in symbols.by_ref().take(count.into()) {
                code.words.push(Word {
                    bits,
                    length,
                    symbol,
                });
                if let Some(free) = SHORT.checked_sub(length) {
                    code.short[(bits << free) as usize..][..1 << free].fill((symbol, length as u8));
                }
                bits += 1;
            }
            code.limits[length as usize - 1] = bits << (LONGEST - length);
            bits <<= 1;
        }
        Ok(code)
    }

    /// The symbol at the top of `word`, and its length. As in libjpeg, bits that are no word of
    /// the code read as the symbol 0, of 17 bits.
    #[inline(always)]
    pub fn decode(&self, word: u64) -> (u8, u32) {
        match self.short[(word >> (64 - SHORT)) as usize] {
            (_, 0) => self.decode_long((word >> (64 - LONGEST)) as u32),
            (symbol, length) => (symbol, length.into()),
        }
    }

    #[inline(always)]
    fn decode_long(&self, top: u32) -> (u8, u32) {
        let longer = self.limits[SHORT as usize..].iter();
        let length = 1 + SHORT + longer.map(|&limit| u32::from(top >= limit)).sum::<u32>();
        let symbol = self.offsets.get(length as usize - 1).map(|offset| {
            self.words[offset.wrapping_add(top >> (LONGEST - length)) as usize].symbol
        });
        (symbol.unwrap_or(0), length)
    }
}

/// A symbol's run of zeros, and the size in bits of the value after them.
#[inline(always)]
pub(super) fn run_and_size(symbol: u8) -> (usize, u32) {
    (usize::from(symbol >> 4), u32::from(symbol & 15))
}

/// The value that `size` bits stand for: themselves if they start with 1, else a negative one.
#[inline(always)]
pub(super) fn extend(bits: u32, size: u32) -> i16 {
    let (bits, largest) = (bits as i32, (1 << size) - 1);
    let negative = (2 * bits - largest) >> 31;
    (bits - (largest & negative)) as i16
}
