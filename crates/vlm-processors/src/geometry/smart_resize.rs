//! Qwen2-VL and its successors: any aspect ratio, in whole merged patches.

use super::{Error, Size, positive, sides, size_from};

const MAX_ASPECT_RATIO: u32 = 200;

/// Keeps the aspect ratio and the area within limits, with sides that are whole merged patches.
///
/// ```
/// use vlm_processors::geometry::{Size, SmartResize};
///
/// let qwen = SmartResize { patch_size: 14, merge_size: 2, min_pixels: 3136, max_pixels: 12_845_056 };
/// assert_eq!(qwen.resize(Size::new(640, 480))?, Size::new(644, 476));
/// assert_eq!(qwen.tokens(Size::new(640, 480))?, 391);
/// # Ok::<(), vlm_processors::geometry::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SmartResize {
    /// The side of a patch in pixels.
    pub patch_size: u32,
    /// The patches on each side of one token.
    pub merge_size: u32,
    /// Smaller images are enlarged to about this area.
    pub min_pixels: u64,
    /// Larger images are reduced to about this area.
    pub max_pixels: u64,
}

impl SmartResize {
    /// The size at which the model sees an image of `size`.
    pub fn resize(&self, size: Size) -> Result<Size, Error> {
        self.resize_as(size, sides(size)?, 1)
    }

    /// The same for an image that is taken to have other sides, and to count for so many frames.
    pub(crate) fn resize_as(
        &self,
        size: Size,
        (width, height): (f64, f64),
        frames: u32,
    ) -> Result<Size, Error> {
        if width.max(height) / width.min(height) > MAX_ASPECT_RATIO.into() {
            return Err(Error::AspectRatio {
                size,
                limit: MAX_ASPECT_RATIO,
            });
        }
        self.fit(size, (width, height), frames.into(), 0.0)
    }

    /// The same for any aspect ratio. A side is never rounded to nothing.
    #[cfg(feature = "configs")]
    pub(crate) fn resize_any(&self, size: Size) -> Result<Size, Error> {
        self.fit(size, sides(size)?, 1.0, 1.0)
    }

    fn fit(
        &self,
        size: Size,
        (width, height): (f64, f64),
        frames: f64,
        fewest_units: f64,
    ) -> Result<Size, Error> {
        let unit = self.unit()?;
        let least = positive(self.min_pixels, "min_pixels")? as f64;
        let most = positive(self.max_pixels, "max_pixels")? as f64;

        let round = |side: f64| (side / unit).round_ties_even().max(fewest_units);
        let mut units = [width, height].map(round);
        let area = frames * units[0] * unit * units[1] * unit;
        if area > most {
            let shrink = (frames * width * height / most).sqrt();
            units = [width, height].map(|side| (side / shrink / unit).floor().max(1.0));
        } else if area < least {
            let grow = (least / (frames * width * height)).sqrt();
            units = [width, height].map(|side| (side * grow / unit).ceil());
        }
        size_from(units[0] * unit, units[1] * unit, size)
    }

    /// The number of image tokens for an image of `size`.
    pub fn tokens(&self, size: Size) -> Result<u64, Error> {
        Ok(self.resize(size)?.area() / (self.unit()? as u64).pow(2))
    }

    /// The side of a merged patch.
    pub(crate) fn unit(&self) -> Result<f64, Error> {
        Ok(f64::from(positive(self.patch_size, "patch_size")?)
            * f64::from(positive(self.merge_size, "merge_size")?))
    }
}
