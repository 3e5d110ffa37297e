//! PNG, a row at a time.

mod chunks;

use std::io::Cursor;

use png::{ColorType, DecodeOptions, Decoder, DecodingError, Info, InterlaceInfo};

pub(super) use self::chunks::header;
use super::colour::{Colour, to_bytes};
use super::fault::{Fault, check_room, check_size};
use crate::{Alpha, Size, zeroed};

pub(super) fn pixels(bytes: &[u8], size: Size, alpha: Alpha) -> Result<Vec<u8>, Fault> {
    let mut options = DecodeOptions::default();
    options.set_ignore_text_chunk(true);
    options.set_ignore_iccp_chunk(true);
    // As in Pillow, the pixel data answers to its own checksum and not to those of its chunks.
    options.set_ignore_crc(true);
    options.set_ignore_adler32(false);
    let mut decoder = Decoder::new_with_options(Cursor::new(bytes), options);
    decoder.set_limits(png::Limits { bytes: usize::MAX });
    // The decoder holds a few rows in a buffer that grows by doubling.
    let rows = size.height.min(8) as usize + 1;
    check_room(
        decoder
            .read_header_info()?
            .raw_row_length()
            .saturating_mul(2 * rows),
    )?;
    let mut reader = decoder.read_info()?;

    let info = reader.info();
    check_size(size, Size::new(info.width, info.height))?;
    if let Some(frame) = info.frame_control {
        check_size(size, Size::new(frame.width, frame.height))?;
    }
    let (colour, key) = (colour(info, alpha)?, colour_key(info));
    let (bits, interlaced) = (info.bit_depth as u8, info.interlaced);
    let stride = 3 * size.width as usize;
    let mut rgb = zeroed(size.values(3)?)?;

    if !interlaced && bits == 8 && colour.samples() == 3 {
        for row in rgb.chunks_exact_mut(stride) {
            reader.read_row(row)?.ok_or(Fault::Truncated)?;
        }
    } else {
        let mut scratch = zeroed((size.width as usize + 8) * colour.samples())?;
        let mut pass_row = zeroed(stride)?;
        let mut next_row = 0;
        while next_row < rgb.len()
            && let Some(row) = reader.next_interlaced_row()?
        {
            let samples = to_bytes(row.data(), bits, true, &mut scratch);
            if let InterlaceInfo::Adam7(pass) = row.interlace() {
                let pixels = row.data().len() * 8 / usize::from(bits) / colour.samples();
                let pass_row = &mut pass_row[..stride.min(3 * pixels)];
                colour.to_rgb(samples, pass_row);
                png::expand_interlaced_row(&mut rgb, stride, pass_row, pass, 24);
            } else {
                colour.to_rgb(samples, &mut rgb[next_row..][..stride]);
                next_row += stride;
            }
        }
    }
    if let Some(key) = key {
        alpha.flatten_key(key, &mut rgb);
    }
    Ok(rgb)
}

fn colour(info: &Info, alpha: Alpha) -> Result<Colour, Fault> {
    Ok(match info.color_type {
        ColorType::Grayscale => Colour::grey(info.bit_depth as u8),
        ColorType::Indexed => {
            let palette = info
                .palette
                .as_deref()
                .ok_or(Fault::damaged("it has no palette"))?;
            let opacities = info.trns.as_deref().unwrap_or_default();
            Colour::palette(
                palette,
                |index| opacities.get(index).copied().unwrap_or(255),
                alpha,
            )
        }
        other => Colour::Channels(other.samples(), alpha),
    })
}

/// The one colour that is transparent. Below 16 bits the decoder keeps a byte of each sample.
fn colour_key(info: &Info) -> Option<[u16; 3]> {
    match (info.color_type, info.trns.as_deref()?) {
        (ColorType::Grayscale, &[grey]) => Some([grey.into(); 3]),
        (ColorType::Rgb, &[r, g, b]) => Some([r, g, b].map(u16::from)),
        (colour_type, bytes) => match (colour_type, bytes.as_chunks().0) {
            (ColorType::Grayscale, &[grey, ..]) => Some([u16::from_be_bytes(grey); 3]),
            (ColorType::Rgb, &[r, g, b, ..]) => Some([r, g, b].map(u16::from_be_bytes)),
            _ => None,
        },
    }
}

impl From<DecodingError> for Fault {
    fn from(error: DecodingError) -> Self {
        match error {
            DecodingError::IoError(error) => error.into(),
            _ => Self::damaged(error),
        }
    }
}
