//! Strips and tiles of plain samples, compressed without loss or not at all.

use std::borrow::Cow;
use std::io::{Read, Seek};

use super::chunks::Chunks;
use super::compression::Compression;
use super::directory::{Directory, Tag};
use super::layout::Layout;
use super::{Rows, assemble};
use crate::buffer::copied;
use crate::decode::Fault;
use crate::decode::colour::{Colour, to_bytes};
use crate::{Alpha, Size, zeroed};

/// How the bytes of a chunk become RGB.
pub(super) struct Samples {
    compression: Compression,
    /// Whether the bits of each stored byte run from the bottom.
    is_reversed: bool,
    /// Whether each sample is stored as its difference from the pixel on its left.
    is_predicted: bool,
    big_endian: bool,
    colour: Colour,
}

impl Samples {
    pub fn read(
        tags: &mut Directory<impl Read + Seek>,
        compression: Compression,
        layout: &Layout,
        alpha: Alpha,
    ) -> Result<Self, Fault> {
        if matches!(compression, Compression::Fax(_)) && layout.bits != 1 {
            return Err(Fault::damaged(format_args!("it is a fax of {layout}")));
        }
        // libtiff ignores a predictor with any other compression.
        let is_predicted = matches!(compression, Compression::Lzw | Compression::Deflate)
            && tags.is_two(Tag::Predictor)?;
        if is_predicted && layout.bits < 8 {
            return Err(Fault::unsupported(format_args!("a predictor for {layout}")));
        }
        Ok(Self {
            compression,
            is_reversed: tags.is_two(Tag::FillOrder)?,
            is_predicted,
            big_endian: tags.big_endian,
            colour: layout.colour(tags, alpha)?,
        })
    }

    pub fn pixels(
        &self,
        file: &[u8],
        size: Size,
        layout: &Layout,
        chunks: &Chunks,
    ) -> Result<Vec<u8>, Fault> {
        // The fax decoder gives a byte for each pixel.
        let (bits, stride) = match self.compression {
            Compression::Fax(_) => (8, chunks.size.width as usize),
            _ => (layout.bits, chunks.stride),
        };
        let (width, used) = (chunks.size.width as usize, self.colour.samples());
        let (planes, samples) = layout.planes();
        let chunk_len = stride.saturating_mul(chunks.size.height.min(size.height) as usize);
        let planes = (0..planes.min(used)).map(|_| zeroed(chunk_len));
        let mut planes = planes.collect::<Result<Vec<Vec<u8>>, _>>()?;
        let (mut bytes, mut pixels) = (zeroed(width * samples)?, zeroed(width * used)?);
        let (mut compression, is_premultiplied) = (self.compression, layout.is_premultiplied());

        assemble(size, chunks.size, |index, rows: Rows| {
            for (plane, chunk) in planes.iter_mut().enumerate() {
                let chunk = &mut chunk[..stride * rows.len()];
                let data = self.in_order(&file[chunks.range(plane, index)])?;
                compression.expand(&data, chunk, stride)?;
                if self.is_predicted {
                    let rows = chunk.chunks_exact_mut(stride);
                    rows.for_each(|row| self.add_differences(row, samples, bits));
                }
            }
            for (y, row) in rows.enumerate() {
                for (plane, chunk) in planes.iter().enumerate() {
                    let stored = &chunk[y * stride..][..stride];
                    let bytes = to_bytes(stored, bits, self.big_endian, &mut bytes);
                    gather(bytes, samples, &mut pixels[plane..], used);
                }
                if is_premultiplied {
                    pixels.chunks_exact_mut(used).for_each(unpremultiply);
                }
                self.colour.to_rgb(&pixels, row);
            }
            Ok(())
        })
    }

    fn in_order<'a>(&self, data: &'a [u8]) -> Result<Cow<'a, [u8]>, Fault> {
        if !self.is_reversed {
            return Ok(Cow::Borrowed(data));
        }
        let mut data = copied(data)?;
        data.iter_mut().for_each(|byte| *byte = byte.reverse_bits());
        Ok(Cow::Owned(data))
    }

    /// Undoes the predictor in a row whose pixels have this many `samples`.
    fn add_differences(&self, row: &mut [u8], samples: usize, bits: u8) {
        if bits == 8 {
            return accumulate(row, samples, u8::wrapping_add);
        }
        accumulate(row.as_chunks_mut().0, samples, |a, b| {
            match self.big_endian {
                true => (u16::from_be_bytes(a).wrapping_add(u16::from_be_bytes(b))).to_be_bytes(),
                false => (u16::from_le_bytes(a).wrapping_add(u16::from_le_bytes(b))).to_le_bytes(),
            }
        });
    }
}

fn accumulate<T: Copy>(values: &mut [T], distance: usize, add: impl Fn(T, T) -> T) {
    for at in distance..values.len() {
        values[at] = add(values[at], values[at - distance]);
    }
}

/// Copies as many samples as fit from each pixel of `from` to the start of each pixel of `to`.
fn gather(from: &[u8], from_samples: usize, to: &mut [u8], to_samples: usize) {
    if from_samples == to_samples {
        return to.copy_from_slice(from);
    }
    for sample in 0..from_samples.min(to_samples) {
        let places = to[sample..].iter_mut().step_by(to_samples);
        let bytes = from[sample..].iter().step_by(from_samples);
        places.zip(bytes).for_each(|(place, &byte)| *place = byte);
    }
}

fn unpremultiply(pixel: &mut [u8]) {
    if let [colours @ .., opacity] = pixel {
        for colour in colours {
            let straight = (u16::from(*colour) * 255).checked_div((*opacity).into());
            *colour = straight.unwrap_or(0).min(255) as u8;
        }
    }
}
