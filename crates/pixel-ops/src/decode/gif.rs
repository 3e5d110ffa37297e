//! The first frame of a GIF.

use std::io::Read;

use gif::{ColorOutput, DecodeOptions, Decoder, DecodingError, Frame, MemoryLimit};

use super::colour::Colour;
use super::{Fault, Stored};
use crate::{Alpha, Limits, Size, zeroed};

pub(super) fn header(reader: impl Read, limits: &Limits) -> Result<Stored, Fault> {
    let room = limits
        .max_metadata_bytes
        .try_into()
        .unwrap_or(std::num::NonZeroU64::MIN);
    let (decoder, frame) = open(reader, MemoryLimit::Bytes(room)).map_err(|error| match error {
        DecodingError::MemoryLimit => Fault::from(limits.too_much_metadata(0)),
        _ => error.into(),
    })?;
    // A frame that sticks out of the screen enlarges it.
    let side = |screen: u16, start: u16, len: u16| {
        u32::from(screen).max(u32::from(start) + u32::from(len))
    };
    let width = side(decoder.width(), frame.left, frame.width);
    let height = side(decoder.height(), frame.top, frame.height);
    Ok(Stored {
        size: Size::new(width, height),
        orientation: Default::default(),
    })
}

pub(super) fn pixels(bytes: &[u8], size: Size, alpha: Alpha) -> Result<Vec<u8>, Fault> {
    let (mut decoder, frame) = open(bytes, MemoryLimit::Unlimited)?;
    let mut indices = zeroed(decoder.buffer_size())?;
    decoder.read_into_buffer(&mut indices)?;
    let opacity = |index| {
        if frame.transparent == Some(index as u8) {
            0
        } else {
            255
        }
    };
    // Pillow reads a palette in which each index is its own grey as grey, past its end too.
    let greys: [[u8; 3]; 256] = std::array::from_fn(|index| [index as u8; 3]);
    let palette = decoder
        .palette()
        .ok()
        .filter(|palette| !greys.as_flattened().starts_with(palette));
    let colour = Colour::palette(palette.unwrap_or(greys.as_flattened()), opacity, alpha);

    let mut rgb = zeroed(size.values(3)?)?;
    if Size::new(frame.width.into(), frame.height.into()) != size {
        // Around the frame is the transparent index or index 0, whatever the file's background.
        let mut around = [0; 3];
        colour.to_rgb(&[frame.transparent.unwrap_or(0)], &mut around);
        rgb.as_chunks_mut().0.fill(around);
    }
    let (left, width) = (usize::from(frame.left), usize::from(frame.width));
    let rows = rgb
        .chunks_exact_mut(3 * size.width as usize)
        .skip(frame.top.into());
    for (row, indices) in rows.zip(indices.chunks_exact(width.max(1))) {
        colour.to_rgb(indices, &mut row[3 * left..][..3 * width]);
    }
    Ok(rgb)
}

/// Reads up to the pixels of the first frame.
fn open<R: Read>(
    reader: R,
    limit: MemoryLimit,
) -> Result<(Decoder<R>, Frame<'static>), DecodingError> {
    let mut options = DecodeOptions::new();
    options.set_color_output(ColorOutput::Indexed);
    options.set_memory_limit(limit);
    let mut decoder = options.read_info(reader)?;
    let frame = decoder
        .next_frame_info()?
        .ok_or(DecodingError::UnexpectedEof)?
        .clone();
    Ok((decoder, frame))
}

impl From<DecodingError> for Fault {
    fn from(error: DecodingError) -> Self {
        match error {
            DecodingError::Io(error) => error.into(),
            DecodingError::UnexpectedEof => Self::Truncated,
            _ => Self::damaged(error),
        }
    }
}
