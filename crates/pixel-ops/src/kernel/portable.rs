//! The two passes as loops over fixed-size arrays, which compilers vectorise for any target.

use super::{Lines, STRIP, Strip, Taps, Window, scalar};

/// One column of a strip: the three channels of each of its rows.
pub(super) type Column = [u8; LANES];

const LANES: usize = 3 * STRIP;

/// Turns the strip on its side, so that a horizontal window becomes a sum of whole columns.
/// `columns` is a ring whose length is a power of two and at least that of the longest window.
pub(super) fn horizontal(
    source: Strip,
    taps: &Taps,
    columns: &mut [Column],
    out: &mut [u8],
    pitch: usize,
) {
    let mask = columns.len() - 1;
    let mut ready = 0;
    for x in 0..taps.len() {
        let window = taps.window(x);
        let sources = window.sources();
        for x in ready.max(sources.start)..sources.end {
            let pixels = columns[x & mask].as_chunks_mut::<3>().0;
            for (pixel, row) in pixels.iter_mut().zip(source.rows()) {
                pixel.copy_from_slice(&row[3 * x..][..3]);
            }
        }
        ready = sources.end;
        let samples = weigh(window, sources.map(|x| &columns[x & mask]));
        for (plane, sample) in samples.into_iter().enumerate() {
            out[plane * pitch + x] = sample;
        }
    }
}

pub(super) fn vertical(source: Lines, window: Window, out: &mut [u8]) {
    let Some(last) = out.len().checked_sub(LANES) else {
        return scalar::vertical(source, window, out);
    };
    // The last run overlaps the one before it instead of being short.
    for x in (0..last).step_by(LANES).chain([last]) {
        let runs = source.starts.iter().map(|start| {
            source.bytes[start + x..]
                .first_chunk()
                .expect("each line is as long as the output")
        });
        out[x..x + LANES].copy_from_slice(&weigh(window, runs));
    }
}

#[inline(always)]
fn weigh<'a>(window: Window, runs: impl Iterator<Item = &'a Column>) -> Column {
    let mut sums = [window.half(); LANES];
    // The high halves count 2^16 each, so only 16 bits of their sum matter.
    let mut carries = [0_i16; LANES];
    for ((run, &low), &high) in runs.zip(&window.low[1..]).zip(&window.high[1..]) {
        for (sum, &sample) in sums.iter_mut().zip(run) {
            *sum = sum.wrapping_add(i32::from(low) * i32::from(sample));
        }
        if window.wide {
            for (carry, &sample) in carries.iter_mut().zip(run) {
                *carry = carry.wrapping_add(high.wrapping_mul(i16::from(sample)));
            }
        }
    }
    let mut samples = [0; LANES];
    for ((sample, sum), carry) in samples.iter_mut().zip(sums).zip(carries) {
        *sample = window.sample(sum.wrapping_add(i32::from(carry) << 16));
    }
    samples
}
