//! WebP, or the first frame of an animated one.

mod chunks;

use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};

use image_webp::{DecodingError, WebPDecoder};

use self::chunks::Mends;
use super::colour::Colour;
use super::fault::{check_room, check_size};
use super::{Fault, Stored};
use crate::{Alpha, Limits, Size, zeroed};

pub(super) fn header(reader: impl BufRead + Seek, limits: &Limits) -> Result<Stored, Fault> {
    Ok(open(reader, limits)?.0)
}

pub(super) fn pixels(
    bytes: &[u8],
    size: Size,
    alpha: Alpha,
    limits: &Limits,
) -> Result<Vec<u8>, Fault> {
    let (_, mut decoder) = open(Cursor::new(bytes), limits)?;
    let channels = if decoder.has_alpha() { 4 } else { 3 };
    let mut pixels = zeroed(size.values(channels)?)?;
    // The decoder's own planes: an animation has a frame and a canvas too.
    check_room(size.values(if decoder.is_animated() { 12 } else { 7 })?)?;
    decoder.read_image(&mut pixels)?;
    Ok(Colour::Channels(channels as usize, alpha).into_rgb(pixels))
}

/// The decoder, once it has read and accepted the chunks.
fn open(
    mut file: impl BufRead + Seek,
    limits: &Limits,
) -> Result<(Stored, WebPDecoder<impl BufRead + Seek>), Fault> {
    let (stored, mends) = chunks::walk(&mut file, limits)?;
    file.rewind()?;
    let decoder = WebPDecoder::new(BufReader::new(Mended { file, mends }))?;
    let (width, height) = decoder.dimensions();
    check_size(stored.size, Size::new(width, height))?;
    Ok((stored, decoder))
}

/// A file as the decoder must see it in order to do what libwebp does.
struct Mended<R> {
    file: R,
    mends: Mends,
}

impl<R: Read + Seek> Read for Mended<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let start = self.file.stream_position()?;
        let left = self.mends.end.saturating_sub(start);
        let len = self.file.by_ref().take(left).read(buffer)?;
        for &(at, byte) in &self.mends.bytes {
            if (start..start + len as u64).contains(&at) {
                buffer[(at - start) as usize] = byte;
            }
        }
        Ok(len)
    }
}

impl<R: Seek> Seek for Mended<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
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
