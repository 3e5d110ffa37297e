//! The definition of each kernel, one sample at a time.

use std::mem::MaybeUninit;

use super::{BLOCK, Lines, Strip, Taps, Window, planes};
use crate::levels::Channel;

pub(super) fn horizontal(source: Strip, taps: &Taps, out: &mut [u8], pitch: usize) {
    for (row, line) in source.rows().zip(out.chunks_exact_mut(3 * pitch)) {
        for (channel, plane) in planes(line).into_iter().enumerate() {
            for (x, sample) in plane[..taps.len()].iter_mut().enumerate() {
                let window = taps.window(x);
                *sample = weigh(window, window.sources().map(|x| row[3 * x + channel]));
            }
        }
    }
}

pub(super) fn vertical(source: Lines, window: Window, out: &mut [u8]) {
    for (x, sample) in out.iter_mut().enumerate() {
        *sample = weigh(
            window,
            source.starts.iter().map(|start| source.bytes[start + x]),
        );
    }
}

fn weigh(window: Window, samples: impl Iterator<Item = u8>) -> u8 {
    let products = window
        .taps()
        .zip(samples)
        .map(|(tap, sample)| tap * i32::from(sample));
    window.sample(window.half() + products.sum::<i32>())
}

#[inline(always)]
pub(super) fn split(row: &[u8], [red, green, blue]: [&mut [u8]; 3]) {
    for (((pixel, r), g), b) in row.as_chunks().0.iter().zip(red).zip(green).zip(blue) {
        [*r, *g, *b] = *pixel;
    }
}

#[inline(always)]
pub(super) fn join([red, green, blue]: [&[u8]; 3], row: &mut [u8]) {
    for (((pixel, r), g), b) in row
        .as_chunks_mut()
        .0
        .iter_mut()
        .zip(red)
        .zip(green)
        .zip(blue)
    {
        *pixel = [*r, *g, *b];
    }
}

pub(super) fn gather(from: &[u8], stride: usize, side: usize, out: &mut [u8]) {
    for row in 0..side {
        let (from, out) = (&from[row * stride..], &mut out[row * side..]);
        if side <= BLOCK {
            // One move instead of a call. The next row overwrites the excess.
            out[..BLOCK].copy_from_slice(&from[..BLOCK]);
        } else {
            out[..side].copy_from_slice(&from[..side]);
        }
    }
}

pub(super) fn transpose(from: &[u8], stride: usize, out: &mut [u8], pitch: usize) {
    for column in 0..BLOCK {
        for (row, byte) in out[column * pitch..][..BLOCK].iter_mut().enumerate() {
            *byte = from[row * stride + column];
        }
    }
}

pub(super) fn normalise<T: Copy>(bytes: &[u8], levels: &Channel<T>, out: &mut [MaybeUninit<T>]) {
    for (value, &byte) in out.iter_mut().zip(bytes) {
        value.write(levels.table[usize::from(byte)]);
    }
}
