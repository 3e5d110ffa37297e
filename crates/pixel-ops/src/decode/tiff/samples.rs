//! Strips and tiles of plain samples, compressed without loss or not at all.

use std::borrow::Cow;

use tiff::ColorType;
use tiff::decoder::ChunkType;
use tiff::tags::Tag;

use super::{Page, photometric};
use crate::buffer::copied;
use crate::decode::Fault;
use crate::decode::colour::{Colour, to_bytes};
use crate::deep_grey::high_byte;
use crate::{Alpha, Size, zeroed};

const PREMULTIPLIED: u16 = 1;

pub(super) struct SampleChunks {
    colour: Colour,
    bits: u8,
    premultiplied: bool,
    /// The samples of a pixel in one plane.
    samples: usize,
    chunks_in_a_plane: u32,
    /// A chunk of each plane that is used.
    planes: Vec<Vec<u8>>,
    /// A row of a plane, a byte for each sample.
    bytes: Vec<u8>,
    /// A row of whole pixels.
    pixels: Vec<u8>,
}

impl SampleChunks {
    pub fn new(page: &mut Page, size: Size, photometric: u16, alpha: Alpha) -> Result<Self, Fault> {
        let kind = page.colortype()?;
        let (bits, samples) = (kind.bit_depth(), usize::from(kind.num_samples()));
        let formats = page
            .find_tag_unsigned_vec::<u16>(Tag::SampleFormat)?
            .unwrap_or_default();
        if !matches!(bits, 1 | 2 | 4 | 8 | 16) || formats.iter().any(|&format| format != 1) {
            return Err(Fault::unsupported(
                "samples other than unsigned ones of 1, 2, 4, 8 or 16 bits",
            ));
        }
        let extra = page
            .find_tag_unsigned_vec::<u16>(Tag::ExtraSamples)?
            .unwrap_or_default();
        let grey = matches!(
            photometric,
            photometric::WHITE_IS_ZERO | photometric::BLACK_IS_ZERO
        );
        let colour = match kind {
            ColorType::Gray(_) if grey => Colour::grey(bits),
            ColorType::Gray(..=8) => palette(&page.get_tag_u16_vec(Tag::ColorMap)?),
            ColorType::Multiband {
                bit_depth: 8..,
                num_samples: 2,
            } if grey => Colour::Channels(2, if extra == [0] { Alpha::Drop } else { alpha }),
            ColorType::RGB(_) | ColorType::RGBA(_) => Colour::Channels(samples, alpha),
            ColorType::CMYK(_) if photometric == photometric::CMYK => Colour::Cmyk,
            _ => {
                return Err(Fault::unsupported(format_args!(
                    "{samples} samples of {bits} bits in photometric interpretation {photometric}"
                )));
            }
        };
        let planar = page.find_tag_unsigned::<u16>(Tag::PlanarConfiguration)? == Some(2);
        let (planes, samples) = if planar { (samples, 1) } else { (1, samples) };
        let (chunk_width, chunk_height) = page.chunk_dimensions();
        let chunk = Size::new(chunk_width.min(size.width), chunk_height.min(size.height));
        // The decoder wants room for a whole tile, even where the picture is smaller.
        let (room_width, room_height) = match page.get_chunk_type() {
            ChunkType::Tile => (chunk_width as usize, chunk_height as usize),
            ChunkType::Strip => (chunk.width as usize, chunk.height as usize),
        };
        let chunk_len = (room_width * samples * usize::from(bits)).div_ceil(8) * room_height;

        // The decoder takes the bits of each byte from the top, whatever the file says.
        // It has read its tags by now, so their bits can be reversed with the rest.
        if page.find_tag_unsigned::<u16>(Tag::FillOrder)? == Some(2) {
            let mut reversed = copied(page.inner().get_ref())?;
            reversed
                .iter_mut()
                .for_each(|byte| *byte = byte.reverse_bits());
            *page.inner().get_mut() = Cow::Owned(reversed);
        }
        Ok(Self {
            bits,
            premultiplied: extra.first() == Some(&PREMULTIPLIED),
            samples,
            chunks_in_a_plane: size.width.div_ceil(chunk.width)
                * size.height.div_ceil(chunk.height),
            planes: (0..planes)
                .map(|_| zeroed(chunk_len))
                .collect::<Result<_, _>>()?,
            bytes: zeroed(chunk.width as usize * samples)?,
            pixels: zeroed(chunk.width as usize * colour.samples())?,
            colour,
        })
    }

    pub fn read(
        &mut self,
        page: &mut Page,
        index: u32,
        rows: &mut dyn ExactSizeIterator<Item = &mut [u8]>,
    ) -> Result<(), Fault> {
        for (plane, chunk) in (0..).zip(&mut self.planes) {
            page.read_chunk_bytes(plane * self.chunks_in_a_plane + index, chunk)?;
        }
        for (y, row) in rows.enumerate() {
            let count = row.len() / 3 * self.samples;
            let stride = (count * usize::from(self.bits)).div_ceil(8);
            for (plane, chunk) in self.planes.iter().enumerate() {
                let stored = &chunk[y * stride..][..stride];
                let bytes = &to_bytes(
                    stored,
                    self.bits,
                    cfg!(target_endian = "big"),
                    &mut self.bytes,
                )[..count];
                let places = self.pixels[plane..].iter_mut().step_by(self.planes.len());
                places.zip(bytes).for_each(|(place, &byte)| *place = byte);
            }
            if self.premultiplied {
                self.pixels
                    .chunks_exact_mut(self.colour.samples())
                    .for_each(unpremultiply);
            }
            self.colour.to_rgb(&self.pixels, row);
        }
        Ok(())
    }
}

/// From all the reds, then all the greens, then all the blues, of 16 bits each.
fn palette(map: &[u16]) -> Colour {
    let len = map.len() / 3;
    let colours =
        (0..len).flat_map(|index| [0, 1, 2].map(|channel| high_byte(map[channel * len + index])));
    Colour::palette(&colours.collect::<Vec<_>>(), |_| 255, Alpha::Drop)
}

fn unpremultiply(pixel: &mut [u8]) {
    if let [colours @ .., opacity] = pixel {
        for colour in colours {
            let straight = (u16::from(*colour) * 255).checked_div((*opacity).into());
            *colour = straight.unwrap_or(0).min(255) as u8;
        }
    }
}
