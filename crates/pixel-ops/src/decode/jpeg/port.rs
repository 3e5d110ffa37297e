//! JPEG pixels by `libjpeg-turbo-rs`, a Rust port of libjpeg-turbo.

use libjpeg_turbo_rs::{DecodeLimits, Decoder, JpegError, PixelFormat};

use super::planes;
use crate::decode::fault::{Fault, check_size};
use crate::{Error, Size, zeroed};

/// Decodes to RGB if `channels` is 3, and to CMYK as stored if it is 4.
pub(super) fn decode(bytes: &[u8], size: Size, channels: u64) -> Result<Vec<u8>, Fault> {
    // The caller's limits are checked already.
    let limits = DecodeLimits {
        max_pixels: u64::MAX,
        max_scans: usize::MAX,
        ..Default::default()
    };
    let mut decoder = Decoder::new_with_limits(bytes, limits)?;
    let frame = decoder.header();
    check_size(size, Size::new(frame.width.into(), frame.height.into()))?;
    if planes::needed(&decoder) {
        return planes::decode(decoder, size);
    }
    decoder.set_output_format(if channels == 4 {
        PixelFormat::Cmyk
    } else {
        PixelFormat::Rgb
    });
    // libjpeg's default. It only acts on a progressive file that leaves out its finer scans.
    decoder.set_block_smoothing(true);
    let mut pixels = zeroed(size.values(channels)?)?;
    decoder.decode_image_into(&mut pixels)?;
    Ok(pixels)
}

impl From<JpegError> for Fault {
    fn from(error: JpegError) -> Self {
        match error {
            JpegError::UnexpectedEof => Self::Truncated,
            JpegError::Unsupported(feature) => Self::Unsupported(feature),
            JpegError::LimitExceeded { .. } => Self::unsupported(error),
            JpegError::AllocationFailed { bytes, .. } => Error::OutOfMemory { bytes }.into(),
            _ => Self::damaged(error),
        }
    }
}
