use std::fmt;

use crate::{Error, Size};

/// One way of showing an image to a model: resized, placed on a canvas, and cut up.
///
/// ```text
/// canvas ┌────────────┬────────────┐
///        │ (left, top)│    fill    │
///        │    ┌───────┼───────┐    │
///        ├────┼─── resized ───┼────┤
///        │    └───────┼───────┘    │
///        └────────────┴────────────┘
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct View {
    /// The size that the whole image is resampled to. Only what shows on the canvas is computed.
    pub resized: Size,
    /// The size that `layout` cuts up.
    pub canvas: Size,
    /// The canvas column of the image's left edge: positive pads, negative crops.
    pub left: i64,
    /// The canvas row of the image's top edge: positive pads, negative crops.
    pub top: i64,
    /// The pixel wherever the image is not. It is normalised like any other.
    pub fill: [u8; 3],
    /// The order of the values.
    pub layout: Layout,
}

/// The order in which the values of a canvas are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    /// `[rows, columns, 3, tile.height, tile.width]`. A single tile is plain channels-first.
    Tiles {
        /// The size of each tile.
        tile: Size,
    },
    /// `[rows, columns, merge, merge, 3, frames, patch, patch]`.
    Patches {
        /// The side of a patch in pixels.
        patch: u32,
        /// The side, in patches, of the squares that are kept together.
        merge: u32,
        /// How many copies of each channel of each patch are written.
        frames: u32,
    },
}

impl View {
    /// The image stretched over the whole of a canvas of `size`.
    pub fn stretched(size: Size, layout: Layout) -> Self {
        Self {
            resized: size,
            canvas: size,
            left: 0,
            top: 0,
            fill: [0; 3],
            layout,
        }
    }

    /// The number of values, or the reason why this view cannot be written.
    #[expect(clippy::len_without_is_empty, reason = "an empty view is an error")]
    pub fn len(&self) -> Result<usize, Error> {
        let Self { canvas, layout, .. } = *self;
        self.resized.not_empty()?;
        canvas.not_empty()?;
        let (cell, frames) = match layout {
            Layout::Tiles { tile } => (tile, 1),
            Layout::Patches {
                patch,
                merge,
                frames,
            } => (Size::square(patch.checked_mul(merge).unwrap_or(0)), frames),
        };
        let whole =
            canvas.width.is_multiple_of(cell.width) && canvas.height.is_multiple_of(cell.height);
        if !whole || frames == 0 {
            return Err(Error::Layout { canvas, layout });
        }
        canvas.values(3 * u64::from(frames))
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tiles { tile } => write!(f, "tiles of {tile}"),
            Self::Patches {
                patch,
                merge,
                frames,
            } => {
                write!(
                    f,
                    "patches of {patch} pixels, merged by {merge}, in {frames} frames"
                )
            }
        }
    }
}
