use std::borrow::Cow;
use std::fmt;

use crate::{Error, Size, zeroed};

/// What becomes of transparency.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Alpha {
    /// Composite on white, as transformers does with a Pillow image.
    #[default]
    White,
    /// Keep the colour stored under it, as Pillow's `convert("RGB")` does.
    Drop,
}

impl Alpha {
    /// The sample that stands for `colour` at `opacity`. Equal to Pillow's `alpha_composite`.
    #[inline]
    pub(crate) fn flatten(self, colour: u8, opacity: u8) -> u8 {
        match self {
            Self::White => !scale_byte(!colour, opacity),
            Self::Drop => colour,
        }
    }

    /// Flattens the pixels of the one colour that is transparent.
    ///
    /// Pillow compares the low byte of the key with the finished 8-bit pixel, which departs from
    /// the PNG standard at 2, 4 and 16 bits.
    pub(crate) fn flatten_key(self, key: [u16; 3], rgb: &mut [u8]) {
        let key = key.map(|sample| sample as u8);
        let flat = key.map(|sample| self.flatten(sample, 0));
        if flat != key {
            let pixels = rgb.as_chunks_mut().0.iter_mut();
            for pixel in pixels.filter(|pixel| **pixel == key) {
                *pixel = flat;
            }
        }
    }

    /// Turns pixels of 1 to 4 `channels` into as many RGB ones.
    pub(crate) fn to_rgb(self, pixels: &[u8], channels: usize, rgb: &mut [u8]) {
        match channels {
            1 => map_pixels(pixels, rgb, |[grey]| [grey; 3]),
            2 => map_pixels(pixels, rgb, |[grey, opacity]| {
                [self.flatten(grey, opacity); 3]
            }),
            3 => rgb.copy_from_slice(pixels),
            _ => map_pixels(pixels, rgb, |[r, g, b, opacity]| {
                [
                    self.flatten(r, opacity),
                    self.flatten(g, opacity),
                    self.flatten(b, opacity),
                ]
            }),
        }
    }
}

/// `byte * fraction / 255`, rounded to nearest.
#[inline]
pub(crate) fn scale_byte(byte: u8, fraction: u8) -> u8 {
    let product = u16::from(byte) * u16::from(fraction) + 128;
    ((product + (product >> 8)) >> 8) as u8
}

/// Writes an RGB pixel for each pixel of `N` bytes.
#[inline]
pub(crate) fn map_pixels<const N: usize>(
    pixels: &[u8],
    rgb: &mut [u8],
    map: impl Fn([u8; N]) -> [u8; 3],
) {
    for (out, pixel) in rgb.as_chunks_mut().0.iter_mut().zip(pixels.as_chunks().0) {
        *out = map(*pixel);
    }
}

/// An image as packed 8-bit RGB, row after row, owned or borrowed. It is never empty.
#[derive(Clone, PartialEq, Eq)]
pub struct Image<'a> {
    size: Size,
    bytes: Cow<'a, [u8]>,
}

impl<'a> Image<'a> {
    /// Wraps three bytes for each pixel of `size`, without copying them.
    pub fn new(size: Size, bytes: impl Into<Cow<'a, [u8]>>) -> Result<Self, Error> {
        let bytes = bytes.into();
        check_length(size, 3, &bytes)?;
        Ok(Self { size, bytes })
    }

    /// Converts packed pixels of 1 (grey), 2 (grey and alpha), 3 (RGB) or 4 (RGBA) channels.
    pub fn from_channels(
        size: Size,
        bytes: &[u8],
        channels: usize,
        alpha: Alpha,
    ) -> Result<Image<'static>, Error> {
        if !(1..=4).contains(&channels) {
            return Err(Error::Channels { channels });
        }
        check_length(size, channels as u64, bytes)?;
        let mut rgb = zeroed(size.values(3)?)?;
        alpha.to_rgb(bytes, channels, &mut rgb);
        Image::new(size, rgb)
    }

    /// The width and the height.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The pixels.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The pixels, copied only if they were borrowed.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes.into_owned()
    }

    /// The same image, borrowed.
    pub fn view(&self) -> Image<'_> {
        Image {
            size: self.size,
            bytes: Cow::Borrowed(&self.bytes),
        }
    }
}

impl fmt::Debug for Image<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({})", self.size)
    }
}

pub(crate) fn check_length<T>(size: Size, channels: u64, samples: &[T]) -> Result<(), Error> {
    let expected = size.values(channels * size_of::<T>() as u64)?;
    let actual = size_of_val(samples);
    if actual != expected {
        return Err(Error::InputLength {
            size,
            expected,
            actual,
        });
    }
    Ok(())
}
