//! The images of the `image` crate.

use std::sync::Arc;

use image::{DynamicImage, RgbImage};
use pixel_ops::{Alpha, Image, Size};

use super::ImageSource;
use crate::error::ImageError;

impl From<DynamicImage> for ImageSource {
    fn from(image: DynamicImage) -> Self {
        Self::Dynamic(image.into())
    }
}

impl From<Arc<DynamicImage>> for ImageSource {
    fn from(image: Arc<DynamicImage>) -> Self {
        Self::Dynamic(image)
    }
}

impl From<RgbImage> for ImageSource {
    fn from(image: RgbImage) -> Self {
        DynamicImage::ImageRgb8(image).into()
    }
}

/// Refuses floats: no file that is decoded here has them, so nothing says what their white is.
pub(super) fn size(image: &DynamicImage) -> Result<Size, ImageError> {
    match sample_bytes(image) {
        1 | 2 => Ok(Size::new(image.width(), image.height())),
        _ => Err(ImageError::FloatSamples),
    }
}

/// The pixels that a PNG file of the image decodes to. Those of 8-bit RGB are borrowed.
pub(super) fn pixels(image: &DynamicImage, alpha: Alpha) -> Result<Image<'_>, ImageError> {
    let (size, channels) = (size(image)?, image.color().channel_count().into());
    // A buffer may be longer than its image.
    let len = size.area() as usize * channels;
    Ok(match image.as_flat_samples_u16() {
        Some(deep) => Image::from_channels16(size, &deep.samples[..len], channels, alpha),
        None if channels == 3 => Image::new(size, &image.as_bytes()[..len]),
        None => Image::from_channels(size, &image.as_bytes()[..len], channels, alpha),
    }?)
}

fn sample_bytes(image: &DynamicImage) -> u8 {
    image.color().bytes_per_pixel() / image.color().channel_count()
}
