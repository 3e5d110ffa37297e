//! From the bytes of a file to its size, or to upright RGB.
//!
//! Each format has a `header` function, which both probing and decoding start with, and a `pixels`
//! function, which must then give exactly that size: as a whole, or as a stream of rows.

#[cfg(feature = "avif")]
mod avif;
mod bmp;
mod colour;
mod fault;
mod format;
mod gif;
mod jpeg;
mod metadata;
mod png;
mod tiff;
mod upright;
mod webp;

use std::io::{self, BufRead, Cursor, Read, Seek, SeekFrom};

use self::fault::{Fault, guarded};
pub use self::format::Format;
use crate::Limits;
use crate::orientation::Orientation;
use crate::source::Stream;
use crate::{Alpha, Error, Image, Size, Source, zeroed};

/// What a file says about its image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// The size once the image is turned upright: the size that [`decode`] gives.
    pub size: Size,
    /// The format, from the bytes.
    pub format: Format,
}

/// An image as its file stores it.
#[derive(Clone, Copy)]
struct Stored {
    size: Size,
    orientation: Orientation,
}

/// The stored rows of an image.
enum Pixels<'a> {
    Whole(Vec<u8>),
    Streamed(Box<dyn Stream + 'a>),
}

/// Reads the format and the upright size, and decodes no pixel.
///
/// Every limit but `max_scans` is checked. Damage among the pixels only shows in [`decode`]. Where
/// the headers give the length of the file, as in WebP, BMP, TIFF and AVIF, that is checked too.
pub fn probe(bytes: &[u8], limits: &Limits) -> Result<Header, Error> {
    probe_reader(Cursor::new(bytes), limits)
}

/// [`probe`] for a file that is not in memory. The image is the whole stream, from position 0.
///
/// Pixel data is skipped, not read.
pub fn probe_reader(reader: impl BufRead + Seek, limits: &Limits) -> Result<Header, Error> {
    let (format, Stored { size, orientation }) = read_header(reader, limits)?;
    Ok(Header {
        size: orientation.turn(size),
        format,
    })
}

/// Decodes an image, or the first frame or page of several, to upright RGB.
pub fn decode(bytes: &[u8], alpha: Alpha, limits: &Limits) -> Result<Image<'static>, Error> {
    let (Stored { size, orientation }, pixels) = open(bytes, alpha, limits)?;
    let rgb = match pixels {
        Pixels::Whole(rgb) => rgb,
        Pixels::Streamed(stream) => {
            let (mut rgb, mut reader) = (zeroed(size.values(3)?)?, stream.reader(0)?);
            reader.read(&mut rgb)?;
            reader.finish()?;
            rgb
        }
    };
    Image::new(orientation.turn(size), orientation.apply(rgb, size)?)
}

impl<'a> Source<'a> {
    /// What [`decode`] gives, decoded a strip at a time where the format allows.
    pub fn open(bytes: &'a [u8], alpha: Alpha, limits: &Limits) -> Result<Self, Error> {
        let (Stored { size, orientation }, pixels) = open(bytes, alpha, limits)?;
        let stream = match pixels {
            Pixels::Whole(rgb) => Box::new(Image::new(size, rgb)?),
            Pixels::Streamed(stream) => stream,
        };
        Ok(Self {
            stream,
            orientation,
        })
    }
}

fn open<'a>(bytes: &'a [u8], alpha: Alpha, limits: &Limits) -> Result<(Stored, Pixels<'a>), Error> {
    let (format, stored @ Stored { size, .. }) = read_header(Cursor::new(bytes), limits)?;
    let pixels = guarded(format, || match format {
        Format::Jpeg => jpeg::pixels(bytes, size, limits),
        Format::Png => png::pixels(bytes, size, alpha),
        Format::WebP => webp::pixels(bytes, size, alpha, limits).map(Pixels::Whole),
        Format::Gif => gif::pixels(bytes, size, alpha).map(Pixels::Whole),
        Format::Bmp => bmp::pixels(bytes, size, alpha).map(Pixels::Whole),
        Format::Tiff => tiff::pixels(bytes, size, alpha, limits).map(Pixels::Whole),
        #[cfg(feature = "avif")]
        Format::Avif => avif::pixels(bytes, alpha, limits).map(Pixels::Whole),
    })?;
    Ok((stored, pixels))
}

fn read_header(
    mut reader: impl BufRead + Seek,
    limits: &Limits,
) -> Result<(Format, Stored), Error> {
    let (len, start) = length_and_start(&mut reader).map_err(Error::Read)?;
    limits.check_bytes(len)?;
    let format = Format::detect(&start)?;
    let stored = guarded(format, || {
        let stored = match format {
            Format::Jpeg => jpeg::header(reader, limits),
            Format::Png => png::header(reader, limits),
            Format::WebP => webp::header(reader, limits),
            Format::Gif => gif::header(reader, limits),
            Format::Bmp => bmp::header(reader),
            Format::Tiff => tiff::header(reader, limits),
            #[cfg(feature = "avif")]
            Format::Avif => avif::header(reader, limits),
        }?;
        match stored.size.area() {
            0 => Err(Fault::damaged(format_args!("its size is {}", stored.size))),
            _ => Ok(stored),
        }
    })?;
    limits.check_pixels(stored.size)?;
    Ok((format, stored))
}

/// The length of a stream and the bytes that tell its format. Leaves it at position 0.
fn length_and_start(reader: &mut (impl Read + Seek)) -> io::Result<(u64, Vec<u8>)> {
    let len = reader.seek(SeekFrom::End(0))?;
    reader.rewind()?;
    let mut start = vec![0; len.min(format::SIGNATURE_BYTES) as usize];
    reader.read_exact(&mut start)?;
    reader.seek_relative(-(start.len() as i64))?;
    Ok((len, start))
}

fn read_array<const N: usize>(reader: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    reader.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// Reads `len` bytes. The length comes from the file, so memory is only taken as bytes arrive.
fn read_vec(reader: &mut impl Read, len: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(len.min(1 << 16) as usize);
    match reader.take(len).read_to_end(&mut bytes)? as u64 == len {
        true => Ok(bytes),
        false => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}
