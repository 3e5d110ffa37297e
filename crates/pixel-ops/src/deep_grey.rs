//! Samples of more than 8 bits, which Pillow would clip to white.

use crate::buffer::with_room;
use crate::image::check_length;
use crate::{Alpha, Error, Image, Size, zeroed};

/// The byte that stands for a 16-bit sample, in a file or in memory.
#[inline]
pub(crate) fn high_byte(sample: u16) -> u8 {
    (sample >> 8) as u8
}

impl Image<'_> {
    /// Converts 16-bit grey, as Pillow's `I;16` modes hold it, the way a file of it is decoded.
    #[doc(hidden)]
    pub fn from_grey16(
        size: Size,
        levels: &[u16],
        transparent: Option<u16>,
        alpha: Alpha,
    ) -> Result<Image<'static>, Error> {
        from_grey(size, levels, high_byte, transparent, alpha)
    }

    /// [`from_channels`](Image::from_channels) for 16-bit samples, the way a file is decoded.
    #[doc(hidden)]
    pub fn from_channels16(
        size: Size,
        samples: &[u16],
        channels: usize,
        alpha: Alpha,
    ) -> Result<Image<'static>, Error> {
        let mut bytes = with_room(samples.len())?;
        bytes.extend(samples.iter().copied().map(high_byte));
        Image::from_channels(size, &bytes, channels, alpha)
    }

    /// Converts grey from 0 to 255, as Pillow's modes `I` and `F` hold it. Fractions are cut off.
    ///
    /// Any other level is refused, since nothing says what its white is.
    #[doc(hidden)]
    pub fn from_wide_grey(
        size: Size,
        levels: &[f32],
        transparent: Option<u16>,
        alpha: Alpha,
    ) -> Result<Image<'static>, Error> {
        match levels.iter().find(|&level| !(0.0..=255.0).contains(level)) {
            Some(&level) => Err(Error::LevelRange { level }),
            None => from_grey(size, levels, |level| level as u8, transparent, alpha),
        }
    }
}

fn from_grey<T: Copy>(
    size: Size,
    levels: &[T],
    to_byte: impl Fn(T) -> u8,
    transparent: Option<u16>,
    alpha: Alpha,
) -> Result<Image<'static>, Error> {
    check_length(size, 1, levels)?;
    let mut rgb = zeroed(size.values(3)?)?;
    for (pixel, &level) in rgb.as_chunks_mut().0.iter_mut().zip(levels) {
        *pixel = [to_byte(level); 3];
    }
    if let Some(key) = transparent {
        alpha.flatten_key([key; 3], &mut rgb);
    }
    Image::new(size, rgb)
}
