//! JPEG pixels by `exact-jpeg`, as a stream of rows.

use std::ops::Range;

use exact_jpeg::{Decoder, Options};

use super::interpret;
use crate::decode::Pixels;
use crate::decode::fault::{Fault, check_size, guarded};
use crate::source::{Cost, Reader, Stream};
use crate::{Backend, Error, Format, Limits, Size, zeroed};

pub(super) fn pixels<'a>(
    bytes: &'a [u8],
    size: Size,
    limits: &Limits,
) -> Result<Pixels<'a>, Fault> {
    Ok(Pixels::Streamed(Box::new(Jpeg::new(bytes, size, limits)?)))
}

pub(super) fn rgb(bytes: &[u8], size: Size, limits: &Limits) -> Result<Vec<u8>, Fault> {
    let jpeg = Jpeg::new(bytes, size, limits)?;
    let mut rgb = zeroed(size.values(3)?)?;
    jpeg.rows(0)?.next_into(&mut rgb)?;
    Ok(rgb)
}

struct Jpeg<'a> {
    decoder: Decoder<'a>,
    file_bytes: u64,
}

impl<'a> Jpeg<'a> {
    fn new(bytes: &'a [u8], size: Size, limits: &Limits) -> Result<Self, Fault> {
        let mut options = Options::default();
        options.backend = backend();
        options.max_pixels = limits.max_image_pixels;
        options.max_scans = limits.max_scans.into();
        let jpeg = Self {
            decoder: Decoder::with_options(bytes, &options)?,
            file_bytes: bytes.len() as u64,
        };
        check_size(size, jpeg.size())?;
        Ok(jpeg)
    }

    fn rows(&self, first: usize) -> Result<Rows<'_>, Fault> {
        let (width, channels) = (self.decoder.width(), self.decoder.colour().channels());
        Ok(Rows {
            rows: self.decoder.rows(first as u32)?,
            channels,
            samples: match channels {
                3 => Vec::new(),
                _ => zeroed(width as usize * channels)?,
            },
        })
    }
}

/// The decoder's counterpart of our default backend. It has no portable one.
fn backend() -> exact_jpeg::Backend {
    let name = Backend::default().to_string();
    let same = exact_jpeg::Backend::available().find(|backend| backend.to_string() == name);
    same.unwrap_or(exact_jpeg::Backend::SCALAR)
}

impl Stream for Jpeg<'_> {
    fn size(&self) -> Size {
        Size::new(self.decoder.width(), self.decoder.height())
    }

    /// A reader passes through the entropy coding above its first row, unless that is done with.
    fn cost(&self) -> Cost {
        let pixels = self.size().area();
        let skip = match self.decoder.is_streamed() {
            true => 24 * self.file_bytes + pixels,
            false => 0,
        };
        Cost { read: skip, skip }.plus(6 * pixels)
    }

    fn reader(&self, first_row: usize) -> Result<Box<dyn Reader + '_>, Error> {
        Ok(Box::new(guarded(Format::Jpeg, || self.rows(first_row))?))
    }
}

struct Rows<'a> {
    rows: exact_jpeg::Rows<'a>,
    channels: usize,
    /// Room for a row that is not RGB.
    samples: Vec<u8>,
}

impl Rows<'_> {
    fn next_into(&mut self, rgb: &mut [u8]) -> Result<(), Fault> {
        if self.channels == 3 {
            return Ok(self.rows.read(rgb)?);
        }
        for row in rgb.chunks_exact_mut(self.samples.len() / self.channels * 3) {
            self.rows.read(&mut self.samples)?;
            interpret(&mut self.samples, self.channels).to_rgb(&self.samples, row);
        }
        Ok(())
    }
}

impl Reader for Rows<'_> {
    fn narrow(&mut self, columns: Range<usize>) {
        self.rows.narrow(columns.start as u32..columns.end as u32);
    }

    fn read(&mut self, rows: &mut [u8]) -> Result<(), Error> {
        guarded(Format::Jpeg, || self.next_into(rows))
    }

    fn finish(self: Box<Self>) -> Result<(), Error> {
        guarded(Format::Jpeg, || Ok(self.rows.finish()?))
    }
}
