//! JPEG pixels by libjpeg-turbo itself, for which every warning is an error.

use turbojpeg::{Decompressor, Error, Image, PixelFormat};

use crate::decode::fault::{Fault, check_size};
use crate::{Size, zeroed};

/// Decodes to RGB if `channels` is 3, and to CMYK as stored if it is 4.
pub(super) fn decode(bytes: &[u8], size: Size, channels: u64) -> Result<Vec<u8>, Fault> {
    let mut decoder = Decompressor::new()?;
    let header = decoder.read_header(bytes)?;
    check_size(size, Size::new(header.width as u32, header.height as u32))?;
    let format = if channels == 4 {
        PixelFormat::CMYK
    } else {
        PixelFormat::RGB
    };
    let mut pixels = zeroed(size.values(channels)?)?;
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
    Ok(pixels)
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
