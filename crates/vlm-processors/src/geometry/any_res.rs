//! LLaVA-NeXT and its kin: an overview tile, then the image padded onto a grid of tiles.

use std::{cmp::Reverse, num::NonZeroU32};

use super::{Error, Size, positive, sides, size_from};

/// Whether the model drops the vision tower's first feature: `vision_feature_select_strategy`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SelectStrategy {
    /// `"default"`: it is dropped.
    Default,
    /// `"full"`: it is kept.
    Full,
}

/// How tiles become tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Features {
    /// The features on each side of a tile, after any downsampling.
    pub per_side: u32,
    /// The features of the overview beyond its grid: `num_additional_image_tokens`.
    pub additional: u32,
    /// Whether one of them is dropped.
    pub strategy: SelectStrategy,
    /// LLaVA-OneVision scales a larger grid down to about this many tiles' worth of features.
    pub max_tiles: Option<NonZeroU32>,
}

impl Features {
    /// `per_side` squared features a tile, all kept, and no others.
    pub fn new(per_side: u32) -> Self {
        Self {
            per_side,
            additional: 0,
            strategy: SelectStrategy::Full,
            max_tiles: None,
        }
    }

    /// The tokens of the overview tile.
    pub fn overview(&self) -> u64 {
        let dropped = u64::from(self.strategy == SelectStrategy::Default);
        (u64::from(self.per_side).pow(2) + u64::from(self.additional)).saturating_sub(dropped)
    }
}

/// How an image lies on its tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tiling {
    /// The pinpoint chosen.
    pub canvas: Size,
    /// The image's size on it, where it is centred.
    pub resized: Size,
    /// The columns and rows of tiles, the overview not counted.
    pub grid: Size,
}

/// The "any resolution" scheme of LLaVA-NeXT, Granite Vision and LLaVA-OneVision.
///
/// ```
/// use vlm_processors::geometry::{AnyRes, Features, Size};
///
/// let pinpoints = vec![Size::new(672, 336), Size::new(336, 672), Size::new(672, 672)];
/// let llava = AnyRes::new(pinpoints, 336, Features::new(336 / 14))?;
/// assert_eq!(llava.tiling(Size::new(640, 480))?.grid, Size::new(2, 2));
/// assert_eq!(llava.tokens(Size::new(640, 480))?, 2340);
/// # Ok::<(), vlm_processors::geometry::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AnyRes {
    pinpoints: Vec<Size>,
    tile: u32,
    features: Features,
}

impl AnyRes {
    /// Checks that there are pinpoints and that each is whole tiles of `tile` pixels a side.
    pub fn new(pinpoints: Vec<Size>, tile: u32, features: Features) -> Result<Self, Error> {
        positive(tile, "the tile size")?;
        positive(features.per_side, "the number of patches on a side")?;
        pinpoints.first().ok_or(Error::NoPinpoints)?;
        for &size in &pinpoints {
            sides(size)?;
            if size.width % tile != 0 || size.height % tile != 0 {
                return Err(Error::Indivisible { size, side: tile });
            }
        }
        Ok(Self {
            pinpoints,
            tile,
            features,
        })
    }

    /// The resolutions to choose from.
    pub fn pinpoints(&self) -> &[Size] {
        &self.pinpoints
    }

    /// The side of a tile in pixels.
    pub fn tile(&self) -> u32 {
        self.tile
    }

    /// How tiles become tokens.
    pub fn features(&self) -> Features {
        self.features
    }

    /// The tiles for an image of `size`.
    pub fn tiling(&self, size: Size) -> Result<Tiling, Error> {
        let canvas = best_resolution(size, &self.pinpoints)?;
        let ((width, height), (room_x, room_y)) = (sides(size)?, sides(canvas)?);
        let (scale_x, scale_y) = (room_x / width, room_y / height);
        let resized = if scale_x < scale_y {
            size_from(room_x, (height * scale_x).ceil().min(room_y), size)?
        } else {
            size_from((width * scale_y).ceil().min(room_x), room_y, size)?
        };
        Ok(Tiling {
            canvas,
            resized,
            grid: Size::new(canvas.width / self.tile, canvas.height / self.tile),
        })
    }

    /// The number of image tokens: the overview, the features that are not padding, and a newline
    /// after each row of them.
    pub fn tokens(&self, size: Size) -> Result<u64, Error> {
        let (width, height) = sides(size)?;
        let per_side = f64::from(self.features.per_side);
        let (across, down) = sides(self.tiling(size)?.grid)?;
        let (mut columns, mut rows) = (across * per_side, down * per_side);
        if width / height > columns / rows {
            rows = unpadded(rows, height * (columns / width));
        } else {
            columns = unpadded(columns, width * (rows / height));
        }
        if let Some(max_tiles) = self.features.max_tiles {
            let excess =
                (rows * columns / (f64::from(max_tiles.get()) * per_side * per_side)).sqrt();
            if excess > 1.1 {
                (columns, rows) = (floor_divide(columns, excess), floor_divide(rows, excess));
            }
        }
        let grid = (rows as u64).checked_mul((columns as u64).saturating_add(1));
        grid.and_then(|grid| grid.checked_add(self.features.overview()))
            .ok_or(Error::Overflow { size })
    }
}

/// The pinpoint that keeps most of the image's pixels; among those the smallest; then the first.
pub fn best_resolution(size: Size, pinpoints: &[Size]) -> Result<Size, Error> {
    let (width, height) = sides(size)?;
    let kept = |pinpoint: Size| {
        let scale = (f64::from(pinpoint.width) / width).min(f64::from(pinpoint.height) / height);
        ((width * scale) as u64)
            .saturating_mul((height * scale) as u64)
            .min(size.area())
    };
    let best = pinpoints
        .iter()
        .min_by_key(|&&pinpoint| (Reverse(kept(pinpoint)), pinpoint.area()));
    best.copied().ok_or(Error::NoPinpoints)
}

/// What is left of `total` features when equal padding goes from both ends of the `covered` ones.
fn unpadded(total: f64, covered: f64) -> f64 {
    // Python's `int(round(covered, 7))`. Formatting rounds to decimals exactly, as `round` does.
    let rounds_up = covered.fract() > 0.999 && format!("{covered:.7}").ends_with(".0000000");
    let covered = if rounds_up {
        covered.ceil()
    } else {
        covered.floor()
    };
    total - ((total - covered) / 2.0).floor() * 2.0
}

/// Python's `//` on positive floats, which is exact where `(a / b).floor()` is not.
fn floor_divide(a: f64, b: f64) -> f64 {
    ((a - a % b) / b).round()
}
