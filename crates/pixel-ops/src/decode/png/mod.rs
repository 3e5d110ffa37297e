//! PNG, a row at a time.

mod chunks;

use std::io::{BufRead, Cursor, Seek};

use png::{ColorType, DecodeOptions, Decoder, DecodingError, Info, InterlaceInfo};

use super::colour::{Colour, to_bytes};
use super::fault::{Fault, check_room, check_size, guarded};
use super::{Pixels, Stored};
use crate::source::{Cost, Reader, Stream};
use crate::{Alpha, Error, Format, Limits, Size, zeroed};

pub(super) fn header(mut reader: impl BufRead + Seek, limits: &Limits) -> Result<Stored, Fault> {
    let stored = chunks::walk(&mut reader, limits)?;
    reader.rewind()?;
    open(reader, stored.size)?;
    Ok(stored)
}

/// The decoder, once it has read and accepted all that precedes the pixels.
fn open<R: BufRead + Seek>(reader: R, size: Size) -> Result<png::Reader<R>, Fault> {
    let mut options = DecodeOptions::default();
    options.set_ignore_text_chunk(true);
    options.set_ignore_iccp_chunk(true);
    // As in Pillow, the pixel data answers to its own checksum and not to those of its chunks.
    options.set_ignore_crc(true);
    options.set_ignore_adler32(false);
    let mut decoder = Decoder::new_with_options(reader, options);
    decoder.set_limits(png::Limits { bytes: usize::MAX });
    let decoder = decoder.read_info()?;

    let info = decoder.info();
    check_size(size, Size::new(info.width, info.height))?;
    if let Some(frame) = info.frame_control {
        check_size(size, Size::new(frame.width, frame.height))?;
    }
    match (info.color_type, &info.palette) {
        (ColorType::Indexed, None) => Err(Fault::damaged("it has no palette")),
        _ => Ok(decoder),
    }
}

pub(super) fn pixels(bytes: &[u8], size: Size, alpha: Alpha) -> Result<Pixels<'_>, Fault> {
    let file = Png { bytes, size, alpha };
    let rows = Rows::new(file)?;
    match rows.decoder.info().interlaced {
        true => rows.interlaced().map(Pixels::Whole),
        false => Ok(Pixels::Streamed(Box::new(file))),
    }
}

#[derive(Clone, Copy)]
struct Png<'a> {
    bytes: &'a [u8],
    size: Size,
    alpha: Alpha,
}

impl Stream for Png<'_> {
    fn size(&self) -> Size {
        self.size
    }

    /// A row can only be had by inflating and unfiltering all those above it.
    fn cost(&self) -> Cost {
        let read = 6 * self.size.area() + 60 * self.bytes.len() as u64;
        Cost { read, skip: read }
    }

    fn reader(&self, first_row: usize) -> Result<Box<dyn Reader + '_>, Error> {
        guarded(Format::Png, || {
            let mut rows = Rows::new(*self)?;
            rows.skip(first_row)?;
            Ok(Box::new(rows) as _)
        })
    }
}

/// A decoder, and what turns its rows into RGB.
struct Rows<'a> {
    file: Png<'a>,
    decoder: png::Reader<Cursor<&'a [u8]>>,
    /// The rows that are left, unless the file is interlaced.
    left: usize,
    bits: u8,
    colour: Colour,
    key: Option<[u16; 3]>,
    /// Room for the samples of a row.
    scratch: Vec<u8>,
}

impl<'a> Rows<'a> {
    fn new(file: Png<'a>) -> Result<Self, Fault> {
        let Png { bytes, size, alpha } = file;
        let decoder = open(Cursor::new(bytes), size)?;
        let info = decoder.info();
        // The decoder holds a few rows in a buffer that grows by doubling.
        let rows = size.height.min(8) as usize + 1;
        check_room(info.raw_row_length().saturating_mul(2 * rows))?;
        let colour = colour(info, alpha);
        Ok(Self {
            file,
            left: size.height as usize,
            bits: info.bit_depth as u8,
            key: colour_key(info),
            scratch: zeroed((size.width as usize + 8) * colour.samples())?,
            colour,
            decoder,
        })
    }

    fn stride(&self) -> usize {
        3 * self.file.size.width as usize
    }

    fn next_into(&mut self, rgb: &mut [u8]) -> Result<(), Fault> {
        if self.bits == 8 && self.colour.samples() == 3 {
            self.decoder.read_row(rgb)?.ok_or(Fault::Truncated)?;
        } else {
            let row = self.decoder.next_row()?.ok_or(Fault::Truncated)?;
            let samples = to_bytes(row.data(), self.bits, true, &mut self.scratch);
            self.colour.to_rgb(samples, rgb);
        }
        self.flatten_key(rgb);
        self.left -= 1;
        Ok(())
    }

    fn skip(&mut self, rows: usize) -> Result<(), Fault> {
        for _ in 0..rows {
            self.decoder.next_row()?.ok_or(Fault::Truncated)?;
            self.left -= 1;
        }
        Ok(())
    }

    /// The whole of an interlaced file, no row of which is complete before the last pass.
    fn interlaced(mut self) -> Result<Vec<u8>, Fault> {
        let stride = self.stride();
        let mut rgb = zeroed(self.file.size.values(3)?)?;
        let mut pass_row = zeroed(stride)?;
        while let Some(row) = self.decoder.next_interlaced_row()?
            && let InterlaceInfo::Adam7(pass) = row.interlace()
        {
            let pixels = row.data().len() * 8 / usize::from(self.bits) / self.colour.samples();
            let pass_row = &mut pass_row[..stride.min(3 * pixels)];
            let samples = to_bytes(row.data(), self.bits, true, &mut self.scratch);
            self.colour.to_rgb(samples, pass_row);
            png::expand_interlaced_row(&mut rgb, stride, pass_row, pass, 24);
        }
        self.flatten_key(&mut rgb);
        Ok(rgb)
    }

    fn flatten_key(&self, rgb: &mut [u8]) {
        if let Some(key) = self.key {
            self.file.alpha.flatten_key(key, rgb);
        }
    }
}

impl Reader for Rows<'_> {
    fn read(&mut self, rows: &mut [u8]) -> Result<(), Error> {
        let mut rows = rows.chunks_exact_mut(self.stride());
        guarded(Format::Png, || rows.try_for_each(|row| self.next_into(row)))
    }

    fn finish(mut self: Box<Self>) -> Result<(), Error> {
        guarded(Format::Png, || self.skip(self.left))
    }
}

fn colour(info: &Info, alpha: Alpha) -> Colour {
    match info.color_type {
        ColorType::Grayscale => Colour::grey(info.bit_depth as u8),
        ColorType::Indexed => {
            let palette = info.palette.as_deref().unwrap_or_default();
            let opacities = info.trns.as_deref().unwrap_or_default();
            Colour::palette(
                palette,
                |index| opacities.get(index).copied().unwrap_or(255),
                alpha,
            )
        }
        other => Colour::Channels(other.samples(), alpha),
    }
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
