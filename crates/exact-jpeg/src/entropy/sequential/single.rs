//! One block after another: the decoder for any data, and the definition for the lockstep one.

use super::lookup::{
    AC_TABLE, Codes, DC_TABLE, ENTRIES, Entry, Lookup, TABLES, TAIL, TAIL_TABLE, index,
};
use crate::block::{AREA, LAST};
use crate::entropy::bits::Bits;

/// A block of zeros, and another for a damaged run to overshoot into.
pub(super) type Room = [i16; 2 * AREA];

/// Decodes a block of the `member`th component, with a tagged difference for its DC value.
#[inline(always)]
pub(super) fn block(lookup: &Lookup, member: usize, bits: &mut Bits, out: &mut Room) {
    let pair = lookup.members[member];
    let (codes, tables) = (
        &lookup.codes[pair],
        &lookup.entries[pair * TABLES..][..TABLES],
    );
    let [dc, ac, tail] = [DC_TABLE, AC_TABLE, TAIL_TABLE].map(|at| &tables[at..][..ENTRIES]);

    bits.refill();
    let mut place = step(dc, codes, bits, out.len() - 1, out);
    while place < TAIL {
        place = step(ac, codes, bits, place, out);
        if place >= TAIL {
            break;
        }
        place = step(ac, codes, bits, place, out);
        if place >= TAIL {
            break;
        }
        bits.refill();
        place = step(ac, codes, bits, place, out);
    }
    while place < LAST {
        bits.refill();
        place = step(tail, codes, bits, place, out);
    }
    if place > LAST {
        // A run out of the block ends on its last coefficient, as in libjpeg.
        out[LAST] = std::mem::take(&mut out[place]);
    }
}

#[inline(always)]
fn step(table: &[Entry], codes: &Codes, bits: &mut Bits, place: usize, out: &mut Room) -> usize {
    let entry = &table[index(bits.peek())];
    if entry.length == 0 {
        super::rarely();
        bits.refill();
        let (length, place) = codes.step(bits.peek(), place, out);
        bits.skip(length);
        bits.refill();
        return place;
    }
    let place = entry.apply(bits.peek(), place, out);
    bits.skip(entry.length.into());
    place
}
