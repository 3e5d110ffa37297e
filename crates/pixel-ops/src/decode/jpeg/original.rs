//! JPEG pixels by libjpeg-turbo itself, for which every warning is an error.

use turbojpeg::{Colorspace, Decompressor, Error, Image, PixelFormat};

use super::interpret;
use crate::decode::Pixels;
use crate::decode::fault::{Fault, check_size};
use crate::{Limits, Size, zeroed};

/// The library's simple interface has no way to give some of the rows.
pub(super) fn pixels<'a>(
    bytes: &'a [u8],
    size: Size,
    limits: &Limits,
) -> Result<Pixels<'a>, Fault> {
    rgb(bytes, size, limits).map(Pixels::Whole)
}

pub(super) fn rgb(bytes: &[u8], size: Size, _: &Limits) -> Result<Vec<u8>, Fault> {
    let mut decoder = Decompressor::new()?;
    let header = decoder.read_header(bytes)?;
    check_size(size, Size::new(header.width as u32, header.height as u32))?;
    let format = match header.colorspace {
        Colorspace::CMYK | Colorspace::YCCK => PixelFormat::CMYK,
        _ => PixelFormat::RGB,
    };
    let mut pixels = zeroed(size.values(format.size() as u64)?)?;
    let (width, height, pitch) = (header.width, header.height, header.width * format.size());
    decoder.decompress(
        bytes,
        Image {
            pixels: &mut pixels,
            width,
            pitch,
            height,
            format,
        },
    )?;
    Ok(interpret(&mut pixels, format.size()).into_rgb(pixels))
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        match error {
            // The library tells its causes apart only in words.
            Error::TurboJpegError(why) if why.contains("remature end") => Self::Truncated,
            Error::TurboJpegError(why) => Self::Damaged(why),
            _ => Self::unsupported(error),
        }
    }
}
