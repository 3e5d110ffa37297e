//! A walk over the chunks of a WebP for its size and its orientation, and for what the decoder would
//! only find wrong once it has begun on the pixels.

use std::io::{BufRead, Seek};

use crate::decode::fault::{check_end, check_size};
use crate::decode::{Fault, Stored, metadata, read_array, read_vec};
use crate::{Limits, Size};

/// Where the body of the first chunk is. In an extended file it starts with flags, such as these.
const FIRST_BODY_AT: u64 = 20;
const HAS_ALPHA: u8 = 16;
const HAS_EXIF: u8 = 8;
const HAS_XMP: u8 = 4;

/// Where the flags of a frame are in its chunk, and one of them.
const FRAME_FLAGS_AT: u64 = 15;
const DO_NOT_BLEND: u8 = 2;

/// What the decoder is to be told differently from what the file says.
pub(super) struct Mends {
    /// The decoder would look past this end for chunks, whose sizes nothing has checked.
    pub end: u64,
    /// Bytes to replace, each after its position.
    pub bytes: Vec<(u64, u8)>,
}

pub(super) fn walk(
    reader: &mut (impl BufRead + Seek),
    limits: &Limits,
) -> Result<(Stored, Mends), Fault> {
    let (_, riff_len) = chunk_header(reader)?;
    let (end, mut bytes) = (riff_len + 8, Vec::new());
    check_end(reader, end)?;
    reader.seek_relative(4)?;
    let (kind, len) = chunk_header(reader)?;
    // A simple file is one chunk of pixels.
    if &kind != b"VP8X" {
        let (size, orientation) = (coded_size(reader, kind)?, Default::default());
        let end = FIRST_BODY_AT + len;
        check_end(reader, end)?;
        return Ok((Stored { size, orientation }, Mends { end, bytes }));
    }
    if len != 10 {
        return Err(Fault::damaged(format_args!(
            "its VP8X chunk has {len} bytes"
        )));
    }
    let [flags, _, _, _, sides @ ..] = read_array::<10>(reader)?;
    let size = extended_size(sides);

    let (mut exif, mut xmp) = (None, None);
    let (mut is_lossy, mut has_alpha_chunk, mut has_frame) = (false, false, false);
    let (mut at, mut metadata_bytes) = (FIRST_BODY_AT + len, 0);
    while at <= riff_len {
        let (kind, len) = chunk_header(reader)?;
        let body_at = at + 8;
        at = body_at + len + len % 2;
        let mut wanted = None;
        match &kind {
            b"VP8 " | b"VP8L" | b"ALPH" | b"ANMF" if body_at + len > end && !has_frame => {
                return Err(Fault::Truncated);
            }
            b"EXIF" if flags & HAS_EXIF != 0 => wanted = Some(&mut exif),
            b"XMP " if flags & HAS_XMP != 0 => wanted = Some(&mut xmp),
            b"ALPH" => has_alpha_chunk = true,
            b"VP8 " | b"VP8L" => {
                is_lossy = &kind == b"VP8 ";
                check_size(size, coded_size(reader, kind)?)?;
            }
            b"ANMF" if !has_frame => {
                has_frame = true;
                // libwebp copies the first frame to the canvas. The decoder would blend it, and round.
                let flags = check_frame(reader, len, size)? | DO_NOT_BLEND;
                bytes.push((body_at + FRAME_FLAGS_AT, flags));
            }
            _ => {}
        }
        if let Some(place @ None) = wanted {
            metadata_bytes += len;
            limits.check_metadata(metadata_bytes)?;
            *place = Some(read_vec(reader, len)?);
        }
        let unread = at as i64 - reader.stream_position()? as i64;
        reader.seek_relative(unread)?;
    }
    // The decoder rejects a file whose chunks were stripped with their flags left on.
    let stale = match is_lossy && !has_alpha_chunk {
        true => HAS_EXIF | HAS_XMP | HAS_ALPHA,
        false => HAS_EXIF | HAS_XMP,
    };
    bytes.push((FIRST_BODY_AT, flags & !stale));
    let orientation = metadata::orientation(exif.as_deref(), xmp.as_deref());
    Ok((Stored { size, orientation }, Mends { end, bytes }))
}

/// Checks that a frame of `len` bytes fits the canvas and holds data of its size. Returns its flags.
fn check_frame(reader: &mut (impl BufRead + Seek), len: u64, canvas: Size) -> Result<u8, Fault> {
    let [x0, x1, x2, y0, y1, y2, sides @ .., _, _, _, flags] = read_array::<16>(reader)?;
    let [left, top] = [[x0, x1, x2, 0], [y0, y1, y2, 0]].map(|half| 2 * u32::from_le_bytes(half));
    let size = extended_size(sides);
    if left + size.width > canvas.width || top + size.height > canvas.height {
        return Err(Fault::damaged(format_args!(
            "it has a frame of {size} at {left}, {top} on a canvas of {canvas}"
        )));
    }
    let (mut kind, mut data_len) = chunk_header(reader)?;
    let mut used = 16 + 8;
    if &kind == b"ALPH" {
        used += data_len.next_multiple_of(2) + 8;
        reader.seek_relative(data_len.next_multiple_of(2) as i64)?;
        // The decoder takes what follows for lossy data, whatever its name.
        (kind, data_len) = (*b"VP8 ", chunk_header(reader)?.1);
    }
    if used + data_len > len {
        return Err(Fault::damaged(
            "the data of a frame is longer than the frame",
        ));
    }
    check_size(size, coded_size(reader, kind)?)?;
    Ok(flags)
}

/// The size that a chunk of pixels gives itself. The decoder allocates and decodes that much before
/// it compares, if it does, so a tiny canvas would get a huge image past the limits.
fn coded_size(reader: &mut impl BufRead, kind: [u8; 4]) -> Result<Size, Fault> {
    let fields = |bytes, shift: u32| {
        let word = u32::from_le_bytes(bytes);
        (word & 0x3fff, word >> shift & 0x3fff)
    };
    match (&kind, read_array::<6>(reader)?) {
        // A key frame and its start code.
        (b"VP8 ", [tag, _, _, 0x9d, 0x01, 0x2a]) if tag & 1 == 0 => {
            let (width, height) = fields(read_array(reader)?, 16);
            Ok(Size::new(width, height))
        }
        // The signature and version 0.
        (b"VP8L", [0x2f, a, b, c, d @ ..0x20, _]) => {
            let (width, height) = fields([a, b, c, d], 14);
            Ok(Size::new(width + 1, height + 1))
        }
        _ => Err(Fault::damaged(format_args!(
            "its \"{}\" chunk does not start as an image does",
            kind.escape_ascii()
        ))),
    }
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
