//! Windows and OS/2 bitmaps.

use std::io::{BufRead, Cursor, Seek};

use image::codecs::bmp::BmpDecoder;
use image::{ImageDecoder, ImageError};

use super::colour::Colour;
use super::{Fault, Stored};
use crate::{Alpha, Size, zeroed};

pub(super) fn header(reader: impl BufRead + Seek) -> Result<Stored, Fault> {
    let (width, height) = BmpDecoder::new(reader)?.dimensions();
    Ok(Stored {
        size: Size::new(width, height),
        orientation: Default::default(),
    })
}

pub(super) fn pixels(bytes: &[u8], size: Size, alpha: Alpha) -> Result<Vec<u8>, Fault> {
    let decoder = BmpDecoder::new(Cursor::new(bytes))?;
    let channels = decoder.color_type().channel_count();
    let mut pixels = zeroed(size.values(channels.into())?)?;
    decoder.read_image(&mut pixels)?;
    let Some(greatest) = greatest_samples(bytes) else {
        return Ok(Colour::Channels(channels.into(), alpha).into_rgb(pixels));
    };
    // Pillow reads no alpha from 16 bits, and widens a sample rounding down, not to nearest.
    let mut rgb = Colour::Channels(channels.into(), Alpha::Drop).into_rgb(pixels);
    for pixel in rgb.as_chunks_mut::<3>().0 {
        for (sample, greatest) in pixel.iter_mut().zip(greatest) {
            let stored = (u16::from(*sample) * greatest + 127) / 255;
            *sample = (stored * 255 / greatest) as u8;
        }
    }
    Ok(rgb)
}

/// The greatest red, green and blue of a file with 16-bit pixels in one of the two usual splits.
fn greatest_samples(bytes: &[u8]) -> Option<[u16; 3]> {
    const BIT_FIELDS: u32 = 3;
    let field = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
    let (header_len, bits, compression) = (field(14)?, field(28)? as u16, field(30)?);
    if header_len < 40 || bits != 16 {
        return None;
    }
    match (compression, field(58)) {
        (BIT_FIELDS, Some(0x07e0)) => Some([31, 63, 31]),
        (BIT_FIELDS, Some(0x03e0)) | (0, _) => Some([31; 3]),
        _ => None,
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
