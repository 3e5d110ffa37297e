//! WebP, or the first frame of an animated one.

use std::borrow::Cow;
use std::io::{BufRead, Cursor, Seek};

use image_webp::{DecodingError, WebPDecoder};

use super::colour::Colour;
use super::fault::check_room;
use super::{Fault, Stored, metadata};
use crate::buffer::copied;
use crate::{Alpha, Limits, Size, zeroed};

pub(super) fn header(reader: impl BufRead + Seek, limits: &Limits) -> Result<Stored, Fault> {
    let mut decoder = WebPDecoder::new(reader)?;
    decoder.set_memory_limit(limits.metadata_room());
    let within_limit = |chunk| match chunk {
        Err(DecodingError::MemoryLimitExceeded) => Err(Fault::from(limits.too_much_metadata(0))),
        chunk => Ok(chunk?),
    };
    let exif: Option<Vec<u8>> = within_limit(decoder.exif_metadata())?;
    let xmp = within_limit(decoder.xmp_metadata())?;
    let (width, height) = decoder.dimensions();
    let orientation = metadata::orientation(exif.as_deref(), xmp.as_deref());
    Ok(Stored {
        size: Size::new(width, height),
        orientation,
    })
}

pub(super) fn pixels(bytes: &[u8], size: Size, alpha: Alpha) -> Result<Vec<u8>, Fault> {
    let mut bytes = Cow::Borrowed(bytes);
    // libwebp copies the first frame to the canvas. This decoder would blend it, and round.
    if let Some(flags) = first_frame_flags(&bytes) {
        const DO_NOT_BLEND: u8 = 2;
        let mut changed = copied(&bytes)?;
        changed[flags] |= DO_NOT_BLEND;
        bytes = Cow::Owned(changed);
    }
    let mut decoder = WebPDecoder::new(Cursor::new(bytes))?;
    let channels = if decoder.has_alpha() { 4 } else { 3 };
    let mut pixels = zeroed(size.values(channels)?)?;
    // The decoder's own planes: an animation has a frame and a canvas too.
    check_room(size.values(if decoder.is_animated() { 12 } else { 7 })?)?;
    decoder.read_image(&mut pixels)?;
    Ok(Colour::Channels(channels as usize, alpha).into_rgb(pixels))
}

/// Where the flags of the first frame of an animation are.
fn first_frame_flags(bytes: &[u8]) -> Option<usize> {
    let mut at = 12;
    loop {
        let chunk = bytes.get(at..)?.first_chunk::<24>()?;
        if chunk.starts_with(b"ANMF") {
            return Some(at + 23);
        }
        let len = u32::from_le_bytes(*chunk[4..].first_chunk()?) as usize;
        at = (at + 8 + len % 2).checked_add(len)?;
    }
}

impl From<DecodingError> for Fault {
    fn from(error: DecodingError) -> Self {
        match error {
            DecodingError::IoError(error) => error.into(),
            DecodingError::UnsupportedFeature(feature) => Self::Unsupported(feature),
            _ => Self::damaged(error),
        }
    }
}
