//! From the samples that a file stores to RGB, as Pillow converts them.

use crate::Alpha;
use crate::deep_grey::high_byte;
use crate::image::{map_pixels, scale_byte};

/// What the one-byte samples of a pixel mean.
pub(super) enum Colour {
    /// An index into a table, whose transparency is already dealt with.
    Indexed(Box<[[u8; 3]; 256]>),
    /// An index into a table, and then alpha.
    IndexedWithAlpha(Box<[[u8; 3]; 256]>, Alpha),
    /// Grey, grey and alpha, RGB or RGBA.
    Channels(usize, Alpha),
    /// Cyan, magenta, yellow and black, with 255 for full ink.
    Cmyk,
}

impl Colour {
    /// From RGB triples. An index past the last one is black.
    pub fn palette(colours: &[u8], opacity: impl Fn(usize) -> u8, alpha: Alpha) -> Self {
        Self::Indexed(Box::new(std::array::from_fn(|index| {
            let colour: [u8; 3] = colours
                .as_chunks()
                .0
                .get(index)
                .copied()
                .unwrap_or_default();
            colour.map(|sample| alpha.flatten(sample, opacity(index)))
        })))
    }

    /// Grey of `bits` bits, after [`to_bytes`].
    pub fn grey(bits: u8) -> Self {
        if bits >= 8 {
            return Self::Channels(1, Alpha::Drop);
        }
        let step = 255 / ((1 << bits) - 1);
        Self::Indexed(Box::new(std::array::from_fn(|level| {
            [(level * step) as u8; 3]
        })))
    }

    pub fn samples(&self) -> usize {
        match self {
            Self::Indexed(_) => 1,
            Self::IndexedWithAlpha(..) => 2,
            Self::Channels(channels, _) => *channels,
            Self::Cmyk => 4,
        }
    }

    /// Fills `rgb` from as many pixels at the front of `samples`.
    pub fn to_rgb(&self, samples: &[u8], rgb: &mut [u8]) {
        let samples = &samples[..rgb.len() / 3 * self.samples()];
        match self {
            Self::Indexed(table) => map_pixels(samples, rgb, |[index]| table[usize::from(index)]),
            Self::IndexedWithAlpha(table, alpha) => map_pixels(samples, rgb, |[index, opacity]| {
                table[usize::from(index)].map(|sample| alpha.flatten(sample, opacity))
            }),
            Self::Channels(channels, alpha) => alpha.to_rgb(samples, *channels, rgb),
            Self::Cmyk => map_pixels(samples, rgb, |[c, m, y, k]| {
                [scale_byte(!c, !k), scale_byte(!m, !k), scale_byte(!y, !k)]
            }),
        }
    }

    /// Turns pixels of three or four samples into RGB in their own buffer.
    pub fn into_rgb(self, mut pixels: Vec<u8>) -> Vec<u8> {
        const BATCH: usize = 1024;
        let samples = self.samples();
        if samples == 3 {
            return pixels;
        }
        let count = pixels.len() / samples;
        let mut rgb = [0; 3 * BATCH];
        for first in (0..count).step_by(BATCH) {
            let rgb = &mut rgb[..3 * BATCH.min(count - first)];
            self.to_rgb(&pixels[first * samples..], rgb);
            pixels[3 * first..][..rgb.len()].copy_from_slice(rgb);
        }
        pixels.truncate(3 * count);
        pixels.shrink_to_fit();
        pixels
    }
}

/// A row with a byte for each sample: small ones unpacked, and the high byte of 16-bit ones.
/// `scratch` has room for them.
pub(super) fn to_bytes<'a>(
    row: &'a [u8],
    bits: u8,
    big_endian: bool,
    scratch: &'a mut [u8],
) -> &'a [u8] {
    match bits {
        8 => return row,
        16 => {
            for (byte, &pair) in scratch.iter_mut().zip(row.as_chunks().0) {
                *byte = high_byte(match big_endian {
                    true => u16::from_be_bytes(pair),
                    false => u16::from_le_bytes(pair),
                });
            }
        }
        _ => {
            for (samples, &packed) in scratch.chunks_mut(usize::from(8 / bits)).zip(row) {
                for (index, sample) in (0..).zip(samples) {
                    *sample = packed << (index * bits) >> (8 - bits);
                }
            }
        }
    }
    scratch
}
