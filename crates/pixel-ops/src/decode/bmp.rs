//! Windows and OS/2 bitmaps.

use std::borrow::Cow;
use std::io::{BufRead, Cursor, Read, Seek};
use std::ops::Range;

use image::codecs::bmp::BmpDecoder;
use image::{ImageDecoder, ImageError};

use super::colour::Colour;
use super::fault::check_end;
use super::{Fault, Stored};
use crate::buffer::copied;
use crate::{Alpha, Size, zeroed};

const FILE_HEADER_LEN: usize = 14;
const PIXEL_OFFSET_AT: usize = 10;
const OS2_HEADER_LEN: usize = 12;
/// The bytes at the start of a file that [`Info`] is read from.
const INFO_LEN: u64 = 66;

/// The values of the compression field.
const UNCOMPRESSED: u32 = 0;
const RUN_LENGTHS: [u32; 2] = [1, 2];
const BIT_FIELDS: u32 = 3;

pub(super) fn header(mut reader: impl BufRead + Seek) -> Result<Stored, Fault> {
    let (width, height) = BmpDecoder::new(&mut reader)?.dimensions();
    let mut start = Vec::new();
    reader.rewind()?;
    reader.by_ref().take(INFO_LEN).read_to_end(&mut start)?;
    let info = Info::read(&start).ok_or(Fault::Truncated)?;
    if info.pixel_offset == 0 {
        return Err(Fault::damaged(
            "its header does not say where its pixels are",
        ));
    }
    check_end(&mut reader, info.least_len(width, height))?;
    Ok(Stored {
        size: Size::new(width, height),
        orientation: Default::default(),
    })
}

pub(super) fn pixels(bytes: &[u8], size: Size, alpha: Alpha) -> Result<Vec<u8>, Fault> {
    let info = Info::read(bytes).ok_or(Fault::Truncated)?;
    let mut bytes = Cow::Borrowed(bytes);
    let mut background = [0; 3];
    if !info.palette.is_empty() && (info.offset_is_short() || info.has_run_lengths()) {
        let mut changed = copied(&bytes)?;
        background = info.mend(&mut changed).ok_or(Fault::Truncated)?;
        bytes = Cow::Owned(changed);
    }
    let decoder = BmpDecoder::new(Cursor::new(bytes))?;
    let channels = decoder.color_type().channel_count();
    let mut pixels = zeroed(size.values(channels.into())?)?;
    decoder.read_image(&mut pixels)?;
    // Pillow reads no alpha from 16 bits.
    let alpha = if info.bits == 16 { Alpha::Drop } else { alpha };
    let mut rgb = Colour::Channels(channels.into(), alpha).into_rgb(pixels);

    if let Some(greatest) = info.greatest_samples() {
        // Pillow widens a sample rounding down, where the decoder rounds to nearest.
        map_samples(&mut rgb, |sample, channel| {
            let stored = (u16::from(sample) * greatest[channel] + 127) / 255;
            (stored * 255 / greatest[channel]) as u8
        });
    } else if background != [0; 3] {
        map_samples(&mut rgb, |sample, channel| sample ^ background[channel]);
    }
    Ok(rgb)
}

fn map_samples(rgb: &mut [u8], map: impl Fn(u8, usize) -> u8) {
    for pixel in rgb.as_chunks_mut::<3>().0 {
        *pixel = [0, 1, 2].map(|channel| map(pixel[channel], channel));
    }
}

/// The fields of a header that place the pixels, or on which the decoder and Pillow differ.
#[derive(Default)]
struct Info {
    pixel_offset: usize,
    bits: u16,
    compression: u32,
    /// Only meaningful with `BIT_FIELDS`.
    masks: [Option<u32>; 3],
    palette: Range<usize>,
}

impl Info {
    fn read(bytes: &[u8]) -> Option<Self> {
        let field = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
        let pixel_offset = field(PIXEL_OFFSET_AT)? as usize;
        let start = FILE_HEADER_LEN + field(FILE_HEADER_LEN)? as usize;
        if start == FILE_HEADER_LEN + OS2_HEADER_LEN {
            return Some(Self {
                pixel_offset,
                bits: (field(22)? >> 16) as u16,
                ..Self::default()
            });
        }
        let bits = field(28)? as u16;
        let colours = match (bits, field(46)?) {
            (9.., _) => 0,
            (_, 0) => 1 << bits,
            (_, colours) => colours.min(256) as usize,
        };
        Some(Self {
            pixel_offset,
            bits,
            compression: field(30)?,
            masks: [54, 58, 62].map(field),
            palette: start..start + 4 * colours,
        })
    }

    /// Some writers leave the palette out of the offset of the pixels.
    fn offset_is_short(&self) -> bool {
        self.pixel_offset == self.palette.start
    }

    /// The length of the shortest file that could hold the pixels.
    fn least_len(&self, width: u32, height: u32) -> u64 {
        let start = match self.offset_is_short() {
            true => self.palette.end,
            false => self.pixel_offset,
        };
        let stride = (u64::from(width) * u64::from(self.bits)).div_ceil(32) * 4;
        let len = match self.has_run_lengths() {
            true => 2,
            false => stride.saturating_mul(height.into()),
        };
        len.saturating_add(start as u64)
    }

    fn has_run_lengths(&self) -> bool {
        RUN_LENGTHS.contains(&self.compression)
    }

    /// Corrects a short offset. And the decoder leaves black the pixels that runs skip, where Pillow
    /// gives the first colour: so that colour is XORed out of the palette, to be XORed back in.
    fn mend(&self, file: &mut [u8]) -> Option<[u8; 3]> {
        if self.offset_is_short() {
            *file[PIXEL_OFFSET_AT..].first_chunk_mut()? = (self.palette.end as u32).to_le_bytes();
        }
        let colours = file.get_mut(self.palette.clone())?.as_chunks_mut::<4>().0;
        let first @ [blue, green, red, _] = *colours.first()?;
        for colour in colours {
            *colour = (u32::from_ne_bytes(*colour) ^ u32::from_ne_bytes(first)).to_ne_bytes();
        }
        Some([red, green, blue])
    }

    /// The greatest red, green and blue of 16-bit pixels in one of the two usual splits.
    fn greatest_samples(&self) -> Option<[u16; 3]> {
        match (
            self.bits,
            self.compression,
            self.masks.map(Option::unwrap_or_default),
        ) {
            (16, BIT_FIELDS, [0xf800, 0x07e0, 0x1f]) => Some([31, 63, 31]),
            (16, BIT_FIELDS, [0x7c00, 0x03e0, 0x1f]) | (16, UNCOMPRESSED, _) => Some([31; 3]),
            _ => None,
        }
    }
}

impl From<ImageError> for Fault {
    fn from(error: ImageError) -> Self {
        match error {
            ImageError::IoError(error) => error.into(),
            ImageError::Unsupported(error) => Self::unsupported(error),
            _ => Self::damaged(error),
        }
    }
}
