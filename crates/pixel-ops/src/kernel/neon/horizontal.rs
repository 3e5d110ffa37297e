//! The horizontal pass, on a strip of 16 rows turned on its side.
//!
//! With a row in each lane, a tap is the same for the whole vector. Both turns are transpositions
//! of 16 by 16 bytes. For each 16 outputs:
//!
//! ```text
//! packed rows ─ turn ─▶ ring of columns ─ weigh ─▶ 16 columns ─ turn back ─▶ planes
//! ```

use std::arch::aarch64::*;

use super::transpose::transpose;
use super::{LANES, Samples, load, store, weigh, widen};
use crate::Error;
use crate::buffer::filled;
use crate::kernel::{STRIP, Strip, Taps};

/// The source columns that are turned at once, which are three vectors of each row.
const BLOCK: usize = LANES;

/// One source column of a strip: its red, its green and its blue, each with a row in each lane.
pub(in crate::kernel) type Column = [Samples; 3];

/// A ring in which any run of `columns` fits, once it is widened to whole blocks.
pub(in crate::kernel) fn ring(columns: usize) -> Result<Vec<Column>, Error> {
    // SAFETY: any bits are a valid vector.
    let zero = unsafe { std::mem::zeroed() };
    filled(zero, (columns + 2 * BLOCK).next_power_of_two())
}

#[target_feature(enable = "neon")]
pub(super) fn run<const WIDE: bool>(
    source: Strip,
    taps: &Taps,
    ring: &mut [Column],
    out: &mut [u8],
    pitch: usize,
) {
    let mask = ring.len() - 1;
    let mut turned = 0;
    let mut columns = [[vdupq_n_u8(0); STRIP]; 3];

    for first in (0..taps.len()).step_by(STRIP) {
        let outputs = first..taps.len().min(first + STRIP);
        let sources = taps.sources(outputs.clone());
        let blocks = turned.max(sources.start / BLOCK)..sources.end.div_ceil(BLOCK);
        turned = blocks.end;
        for x in blocks.map(|block| block * BLOCK) {
            turn(source, x, &mut ring[x & mask..][..BLOCK]);
        }
        for (column, x) in outputs.enumerate() {
            let window = taps.window(x);
            [columns[0][column], columns[1][column], columns[2][column]] =
                weigh::<3, WIDE>(window, window.sources().map(|x| ring[x & mask]));
        }
        for (channel, &columns) in columns.iter().enumerate() {
            for (row, bytes) in transpose(columns).into_iter().enumerate() {
                store(bytes, &mut out[(3 * row + channel) * pitch + first..]);
            }
        }
    }
}

/// Fills `block` with the columns from `x` on. Channels keep their order, so they need no sorting.
#[inline]
#[target_feature(enable = "neon")]
fn turn(source: Strip, x: usize, block: &mut [Column]) {
    let thirds = block.as_flattened_mut().as_chunks_mut::<LANES>().0;
    for (at, third) in (3 * x..).step_by(LANES).zip(thirds) {
        let mut rows = [vdupq_n_u8(0); STRIP];
        for (row, bytes) in rows.iter_mut().zip(source.rows()) {
            let rest = bytes.get(at..).unwrap_or_default();
            *row = match rest.first_chunk() {
                Some(whole) => load(whole),
                None => load(&padded(rest)),
            };
        }
        for (samples, bytes) in third.iter_mut().zip(transpose(rows)) {
            *samples = widen(bytes);
        }
    }
}

/// The end of the buffer, where a whole load would run off it.
#[cold]
fn padded(rest: &[u8]) -> [u8; LANES] {
    let mut bytes = [0; LANES];
    bytes[..rest.len()].copy_from_slice(rest);
    bytes
}
