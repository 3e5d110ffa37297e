//! One block after another: the decoder for any data, and the definition for the lockstep one.

use super::lookup::{Codes, REACH, TAIL, Table, index};
use crate::block::{AREA, LAST};
use crate::entropy::bits::Bits;

/// The block before, which is left alone, and then zeros.
pub(super) type Room = [i16; 2 * AREA + REACH];

/// Decodes a block, with a tagged difference for its DC value.
#[inline(always)]
pub(super) fn block(codes: &Codes, bits: &mut Bits, out: &mut Room) {
    let (dc, ac, tail) = (&*codes.dc_table, &*codes.ac_table, &*codes.tail_table);
    bits.refill();
    let mut place = step(dc, codes, bits, LAST, out);
    while place < AREA + TAIL {
        place = step(ac, codes, bits, place, out);
        if place >= AREA + TAIL {
            break;
        }
        place = step(ac, codes, bits, place, out);
        if place >= AREA + TAIL {
            break;
        }
        bits.refill();
        place = step(ac, codes, bits, place, out);
    }
    while place < AREA + LAST {
        bits.refill();
        place = step(tail, codes, bits, place, out);
    }
    if place > AREA + LAST {
        // A run out of the block ends on its last coefficient, as in libjpeg.
        out[AREA + LAST] = std::mem::take(&mut out[place]);
    }
}

#[inline(always)]
fn step(table: &Table, codes: &Codes, bits: &mut Bits, place: usize, out: &mut Room) -> usize {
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
