//! WebP, or the first frame of an animated one.

use std::borrow::Cow;
use std::io::{BufRead, Cursor, Seek};

use image_webp::{DecodingError, WebPDecoder};

use super::colour::Colour;
use super::fault::{check_room, check_size};
use super::{Fault, Stored, metadata, read_array, read_vec};
use crate::buffer::copied;
use crate::{Alpha, Limits, Size, zeroed};

/// Where the flags of an extended file are, and two of them.
const FLAGS_AT: usize = 20;
const HAS_EXIF: u8 = 8;
const HAS_XMP: u8 = 4;

/// What the chunks of an extended file say.
struct Extended {
    stored: Stored,
    /// Where the flags of the first frame of an animation are.
    frame_flags_at: Option<usize>,
    /// Where the file says that it ends.
    end: u64,
}

pub(super) fn header(mut reader: impl BufRead + Seek, limits: &Limits) -> Result<Stored, Fault> {
    if let Some(extended) = read_extended(&mut reader, limits)? {
        return Ok(extended.stored);
    }
    reader.rewind()?;
    let (width, height) = WebPDecoder::new(reader)?.dimensions();
    Ok(Stored {
        size: Size::new(width, height),
        orientation: Default::default(),
    })
}

pub(super) fn pixels(
    bytes: &[u8],
    size: Size,
    alpha: Alpha,
    limits: &Limits,
) -> Result<Vec<u8>, Fault> {
    let mut bytes = Cow::Borrowed(bytes);
    if let Some(extended) = read_extended(&mut Cursor::new(&bytes), limits)? {
        // The decoder would look past the end for chunks, whose sizes nothing has checked.
        let mut changed = copied(&bytes[..extended.end.min(bytes.len() as u64) as usize])?;
        // The decoder refuses a file whose metadata was stripped with these flags left on.
        changed[FLAGS_AT] &= !(HAS_EXIF | HAS_XMP);
        // libwebp copies the first frame to the canvas. The decoder would blend it, and round.
        if let Some(flags) = extended.frame_flags_at.and_then(|at| changed.get_mut(at)) {
            const DO_NOT_BLEND: u8 = 2;
            *flags |= DO_NOT_BLEND;
        }
        bytes = Cow::Owned(changed);
    }
    let mut decoder = WebPDecoder::new(Cursor::new(bytes))?;
    let (width, height) = decoder.dimensions();
    check_size(size, Size::new(width, height))?;
    let channels = if decoder.has_alpha() { 4 } else { 3 };
    let mut pixels = zeroed(size.values(channels)?)?;
    // The decoder's own planes: an animation has a frame and a canvas too.
    check_room(size.values(if decoder.is_animated() { 12 } else { 7 })?)?;
    decoder.read_image(&mut pixels)?;
    Ok(Colour::Channels(channels as usize, alpha).into_rgb(pixels))
}

/// Walks the chunks, unless this is a simple file, which is one chunk of pixels.
fn read_extended(
    reader: &mut (impl BufRead + Seek),
    limits: &Limits,
) -> Result<Option<Extended>, Fault> {
    let (_, riff_len) = chunk_header(reader)?;
    reader.seek_relative(4)?;
    let (kind, len) = chunk_header(reader)?;
    if &kind != b"VP8X" {
        return Ok(None);
    }
    if len != 10 {
        return Err(Fault::damaged(format_args!(
            "its VP8X chunk has {len} bytes"
        )));
    }
    let [flags, _, _, _, sides @ ..] = read_array::<10>(reader)?;
    let size = extended_size(sides);

    let (mut exif, mut xmp, mut frame_flags_at) = (None, None, None);
    let (mut at, mut metadata_bytes) = (FLAGS_AT as u64 + len, 0);
    while at <= riff_len {
        let (kind, len) = chunk_header(reader)?;
        let body_at = at + 8;
        at = body_at + len + len % 2;
        let wanted = match &kind {
            b"EXIF" if flags & HAS_EXIF != 0 => Some(&mut exif),
            b"XMP " if flags & HAS_XMP != 0 => Some(&mut xmp),
            b"VP8 " => {
                check_size(size, lossy_size(reader)?)?;
                None
            }
            b"ANMF" if frame_flags_at.is_none() => {
                frame_flags_at = Some(body_at as usize + 15);
                check_frame(reader, size)?;
                None
            }
            _ => None,
        };
        if let Some(place @ None) = wanted {
            metadata_bytes += len;
            limits.check_metadata(metadata_bytes)?;
            *place = Some(read_vec(reader, len)?);
        }
        let unread = at as i64 - reader.stream_position()? as i64;
        reader.seek_relative(unread)?;
    }
    let orientation = metadata::orientation(exif.as_deref(), xmp.as_deref());
    Ok(Some(Extended {
        stored: Stored { size, orientation },
        frame_flags_at,
        end: riff_len + 8,
    }))
}

/// Checks that a frame of an animation fits the canvas, and that lossy data is of its size.
fn check_frame(reader: &mut (impl BufRead + Seek), canvas: Size) -> Result<(), Fault> {
    let [_, _, _, _, _, _, sides @ .., _, _, _, _] = read_array::<16>(reader)?;
    let size = extended_size(sides);
    if size.width > canvas.width || size.height > canvas.height {
        return Err(Fault::damaged(format_args!(
            "it has a frame of {size} on a canvas of {canvas}"
        )));
    }
    let (kind, len) = chunk_header(reader)?;
    match &kind {
        b"VP8L" => return Ok(()),
        b"VP8 " => {}
        // Transparency, and then the header of the lossy data.
        _ => reader.seek_relative((len + len % 2 + 8) as i64)?,
    }
    check_size(size, lossy_size(reader)?)
}

/// The size that lossy data gives itself. The decoder allocates and decodes that much before it
/// compares, if it does, so a tiny canvas would get a huge picture past the limits.
fn lossy_size(reader: &mut impl BufRead) -> Result<Size, Fault> {
    let [.., w0, w1, h0, h1] = read_array::<10>(reader)?;
    let side = |bytes| u32::from(u16::from_le_bytes(bytes) & 0x3fff);
    Ok(Size::new(side([w0, w1]), side([h0, h1])))
}

fn extended_size([w0, w1, w2, h0, h1, h2]: [u8; 6]) -> Size {
    Size::new(
        u32::from_le_bytes([w0, w1, w2, 0]) + 1,
        u32::from_le_bytes([h0, h1, h2, 0]) + 1,
    )
}

fn chunk_header(reader: &mut impl BufRead) -> Result<([u8; 4], u64), Fault> {
    Ok((
        read_array(reader)?,
        u32::from_le_bytes(read_array(reader)?).into(),
    ))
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
