//! Lookup tables that decode up to two coefficients and an end of block in one step.
//!
//! All steps go by the *place* of the last coefficient written, in a buffer of zeroed blocks that
//! follow each other. So the place before a block is the last of the block before.

use crate::block::{AREA, LAST};
use crate::entropy::huffman::{Code, SIXTEEN_ZEROS, extend, run_and_size};
use crate::error::Result;
use crate::memory::boxed;
use crate::syntax::{Member, Scan, Tables};

/// The bits that choose an entry.
const INDEX_BITS: u32 = 11;
/// The bits that an entry may stand for, so that three need only one refill.
const MOST_BITS: u32 = 18;
/// The largest size of a value in an entry, which is the largest that an encoder writes.
const LARGEST_SIZE: u32 = 11;
/// An entry takes another symbol only while it has advanced by no more than this.
const MOST_ADVANCE: usize = 10;
/// From this place in a block on, an entry's first symbol might end it, so each has only one.
pub(super) const TAIL: usize = LAST - MOST_ADVANCE;

/// Added to every DC difference. A run that leaves its block makes the next one lack this.
pub(super) const DC_TAG: i16 = 0x4000;

pub(super) type Table = [Entry; 1 << INDEX_BITS];

/// What some bits stand for. With one value, both writes go to its place.
#[derive(Clone, Copy, Default)]
#[repr(align(8))]
pub(super) struct Entry {
    /// The bits of all its symbols and values, or 0 if the first is too long for an entry.
    pub length: u8,
    first_advance: u8,
    advance: u8,
    /// [`LAST`] if it ends the block.
    end: u8,
    first_value: i16,
    /// The last value, less all the entry's bits as a number. The last of them may lie past the
    /// index, and a value is linear in them once its sign is known.
    base: i16,
}

/// The places that a buffer must have from any place on, so that one check serves every advance.
pub(super) const REACH: usize = 1 << u8::BITS;

impl Entry {
    /// Writes the values at the top of `word`, and returns the new place.
    #[inline(always)]
    pub fn apply(&self, word: u64, place: usize, out: &mut [i16]) -> usize {
        let out = &mut out[place..place + REACH];
        out[usize::from(self.first_advance)] = self.first_value;
        let bits = word.wrapping_shr(u32::from(self.length).wrapping_neg());
        let advance = usize::from(self.advance);
        out[advance] = self.base.wrapping_add(bits as i16);
        (place + advance) | usize::from(self.end)
    }
}

/// The index of the entry for the bits at the top of `word`.
#[inline(always)]
pub(super) fn index(word: u64) -> usize {
    (word >> (64 - INDEX_BITS)) as usize
}

/// The two codes of a component, and its tables: for a block's start, its middle and its [`TAIL`].
pub(super) struct Codes {
    dc: Code,
    ac: Code,
    pub dc_table: Box<Table>,
    pub ac_table: Box<Table>,
    pub tail_table: Box<Table>,
}

impl Codes {
    fn new(dc: Code, ac: Code) -> Result<Self> {
        let table = |code, tag, next| {
            let mut table: Box<Table> = boxed(Entry::default())?;
            Prefix::default().fill(&mut *table, code, tag, next);
            Ok(table)
        };
        Ok(Self {
            dc_table: table(&dc, DC_TAG, Some(&ac))?,
            ac_table: table(&ac, 0, Some(&ac))?,
            tail_table: table(&ac, 0, None)?,
            dc,
            ac,
        })
    }

    /// Decodes one symbol with no table, and returns its bits and the new place.
    #[inline(always)]
    pub fn step(&self, word: u64, place: usize, out: &mut [i16]) -> (u32, usize) {
        let is_dc = place % AREA == LAST;
        let (symbol, length) = if is_dc { &self.dc } else { &self.ac }.decode(word);
        let (run, size) = run_and_size(symbol);
        if !is_dc && size == 0 && symbol != SIXTEEN_ZEROS {
            return (length, place | LAST);
        }
        // A run out of the block ends on its last coefficient, as in libjpeg.
        let place = ((place + 1) | LAST).min(place + 1 + run);
        let value = extend((word << length >> 1 >> (63 - size)) as u32, size);
        out[place] = value.wrapping_add(if is_dc { DC_TAG } else { 0 });
        (length + size, place)
    }
}

/// A member's DC code and AC code.
fn huffman_codes(member: &Member, tables: &Tables) -> Result<(Code, Code)> {
    let dc = Code::of_sizes(tables.dc(member.dc_table)?, 15)?;
    Ok((dc, Code::new(tables.ac(member.ac_table)?)?))
}

/// The tables of a scan. Members with the same two codes share theirs.
pub(crate) struct Lookup {
    codes: Vec<Codes>,
    /// For each member, its index in `codes`.
    members: Vec<usize>,
}

impl Lookup {
    pub fn new(scan: &Scan, tables: &Tables) -> Result<Self> {
        let (mut pairs, mut codes, mut members) = (Vec::new(), Vec::new(), Vec::new());
        for member in &scan.members {
            let pair = (member.dc_table, member.ac_table);
            let known = pairs.iter().position(|&other| other == pair);
            members.push(known.unwrap_or(pairs.len()));
            if known.is_none() {
                let (dc, ac) = huffman_codes(member, tables)?;
                codes.push(Codes::new(dc, ac)?);
                pairs.push(pair);
            }
        }
        Ok(Self { codes, members })
    }

    /// Rejects the codes that [`new`](Self::new) rejects, without the cost of filling the tables.
    pub fn check(scan: &Scan, tables: &Tables) -> Result<()> {
        let check = |member| huffman_codes(member, tables).map(drop);
        scan.members.iter().try_for_each(check)
    }

    pub(super) fn codes(&self, member: usize) -> &Codes {
        &self.codes[self.members[member]]
    }
}

/// Whole symbols at the start of an index, and what they stand for.
#[derive(Clone, Copy, Default)]
struct Prefix {
    bits: u32,
    length: u32,
    values: u32,
    first: (u8, i16),
    /// The advance to the last value, and that value.
    last: (u8, i16),
}

impl Prefix {
    /// Fills `entries`, those that start with this prefix, for each word of `code` that fits, and
    /// then for the words of `next` after it. Only the DC code has a `tag`.
    fn fill(self, entries: &mut [Entry], code: &Code, tag: i16, next: Option<&Code>) {
        let room = INDEX_BITS - self.length;
        for word in code.words.iter().take_while(|word| word.length <= room) {
            let (run, size) = run_and_size(word.symbol);
            let room = room - word.length;
            let entries = &mut entries[(word.bits << room) as usize..][..1 << room];
            let coded = self.then(word.bits, word.length);
            if tag == 0 && size == 0 && word.symbol != SIXTEEN_ZEROS {
                // Every entry writes, so one with no value writes a zero that is there already.
                let ended = if self.values == 0 {
                    coded.with(0, 0)
                } else {
                    coded
                };
                entries.fill(ended.entry(LAST));
                continue;
            }
            let seen = size.min(room);
            let has_sign = seen > 0 || size == 0;
            if self.values == 2
                || !has_sign
                || size > LARGEST_SIZE
                || coded.length + size > MOST_BITS
            {
                continue;
            }
            for (top, entries) in (0..).zip(entries.chunks_exact_mut(1 << (room - seen))) {
                let bits = top << (size - seen);
                let longer = coded.then(bits, size).with(run, extend(bits, size) + tag);
                entries.fill(longer.entry(0));
                if let Some(code) = next
                    && entries.len() > 2
                    && usize::from(longer.last.0) <= MOST_ADVANCE
                {
                    longer.fill(entries, code, 0, next);
                }
            }
        }
    }

    fn then(self, bits: u32, length: u32) -> Self {
        Self {
            bits: self.bits << length | bits,
            length: self.length + length,
            ..self
        }
    }

    /// With one more value, after a `run` of zeros.
    fn with(self, run: usize, value: i16) -> Self {
        let last = (self.last.0 + run as u8 + 1, value);
        Self {
            values: self.values + 1,
            first: if self.values == 0 { last } else { self.first },
            last,
            ..self
        }
    }

    fn entry(self, end: usize) -> Entry {
        Entry {
            length: self.length as u8,
            first_advance: self.first.0,
            advance: self.last.0,
            end: end as u8,
            first_value: self.first.1,
            base: self.last.1.wrapping_sub(self.bits as i16),
        }
    }
}
