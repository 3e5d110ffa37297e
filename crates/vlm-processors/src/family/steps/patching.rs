//! An image as a list of patches, of which a square makes one token, and `image_grid_thw`.

use pixel_ops::{Layout, Size, View};

use crate::{
    error::Result,
    family::{Subject, Table, per_item},
    geometry,
    recipe::{Recipe, Shot, cells},
    settings::Section,
};

/// The most tokens along a side that a budget is offered, short of the image's own.
pub(crate) const LONGEST_SIDE: u32 = 2048;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Patching {
    pub patch: u32,
    pub merge: u32,
    /// `temporal_patch_size`: a still image is repeated to fill a patch's frames.
    pub frames: u32,
    /// Whether the patches of a token are listed together, and not in their rows.
    pub is_grouped: bool,
    pub resizes: bool,
}

impl Patching {
    /// `frames` is the class's `temporal_patch_size`, if it has the setting.
    pub fn read(image: &Section, frames: Option<u32>) -> Result<Self> {
        let frames = frames.map(|frames| image.count("temporal_patch_size", frames, 64));
        let patching = Self {
            patch: image.count("patch_size", 14, 1024)?,
            merge: image.count("merge_size", 2, 64)?,
            frames: frames.transpose()?.unwrap_or(1),
            is_grouped: true,
            resizes: image.flag("do_resize", true)?,
        };
        image.forbid_override("merge_size").map(|()| patching)
    }

    pub fn row_by_row(self) -> Self {
        let is_grouped = false;
        Self { is_grouped, ..self }
    }

    /// The side of the square of pixels that makes one token.
    pub fn unit(&self) -> u32 {
        self.patch * self.merge
    }

    /// The image at the size `resized`, padded with black on the right and below to `canvas`.
    pub fn padded(&self, resized: Size, canvas: Size) -> Recipe {
        let layout = Layout::Patches {
            patch: self.patch,
            merge: if self.is_grouped { self.merge } else { 1 },
            frames: self.frames,
        };
        let view = View {
            resized,
            ..View::stretched(canvas, layout)
        };
        let shot = Shot::in_squares(view, Size::square(self.unit()));
        let tokens = shot.grid().area();
        Recipe::new([shot], tokens)
    }

    /// The image at its own size.
    pub fn unresized(&self, size: Size) -> Result<Recipe, geometry::Error> {
        whole_squares(size, self.unit()).map(|size| self.padded(size, size))
    }
}

/// Refuses a size that is not whole squares of `side` pixels.
pub(crate) fn whole_squares(size: Size, side: u32) -> Result<Size, geometry::Error> {
    match size.width.is_multiple_of(side) && size.height.is_multiple_of(side) {
        true => Ok(size),
        false => Err(geometry::Error::Indivisible { size, side }),
    }
}

/// Each grid with about the proportions of `size`, up to the sides of `largest`. A sliver may have a
/// very long side, which is stepped through only up to [`LONGEST_SIDE`].
pub(crate) fn smaller_grids(size: Size, largest: Size) -> impl Iterator<Item = Size> {
    let Size { width, height } = size;
    let other = |units: u32, to: u32, from: u32| {
        (u64::from(units) * u64::from(to) / u64::from(from)).max(1) as u32
    };
    let by_width = move |across| Size::new(across, other(across, height, width));
    let by_height = move |down| Size::new(other(down, width, height), down);
    let up_to = |side: u32| 1..=side.min(LONGEST_SIDE);
    (up_to(largest.width).map(by_width)).chain(up_to(largest.height).map(by_height))
}

pub(crate) fn grid_thw(items: &[(&Subject, &Recipe)]) -> Vec<Table> {
    vec![per_item("image_grid_thw", items, |_, recipe| {
        let Size { width, height } = cells(&recipe.main().view);
        [1, height, width]
    })]
}
