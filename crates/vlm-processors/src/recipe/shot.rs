//! One look at an image, such as its tiles or its overview.

use pixel_ops::{Crop, Layout, Size, View};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Shot {
    pub view: View,
    /// The part of the image that it shows, if not all.
    pub crop: Option<Crop>,
    /// The squares that the model sees it in: tiles, or the patches of one token.
    pub square: Size,
    /// Whether each square is a piece, which is cut into patches and stacked by itself.
    pub is_sliced: bool,
}

impl From<View> for Shot {
    fn from(view: View) -> Self {
        let square = match view.layout {
            Layout::Tiles { tile } => tile,
            Layout::Patches { patch, merge, .. } => Size::square(patch * merge),
        };
        Self::in_squares(view, square)
    }
}

impl Shot {
    pub fn in_squares(view: View, square: Size) -> Self {
        Self {
            view,
            crop: None,
            square,
            is_sliced: false,
        }
    }

    /// A canvas of patches, row by row, that is seen in squares of this size.
    pub fn of_patches(canvas: Size, patch: u32, square: Size) -> Self {
        let (merge, frames) = (1, 1);
        let layout = Layout::Patches {
            patch,
            merge,
            frames,
        };
        Self::in_squares(View::stretched(canvas, layout), square)
    }

    /// The same with each square as a piece.
    pub fn sliced(self) -> Self {
        let is_sliced = true;
        Self { is_sliced, ..self }
    }

    /// The columns and rows of its squares.
    pub fn grid(&self) -> Size {
        across(self.view.canvas, self.square)
    }

    pub(super) fn pieces(&self) -> impl Iterator<Item = View> {
        let view = &self.view;
        let canvas = if self.is_sliced {
            self.square
        } else {
            view.canvas
        };
        let grid = across(view.canvas, canvas);
        let places = (0..grid.height).flat_map(move |y| (0..grid.width).map(move |x| (x, y)));
        places.map(move |(x, y)| View {
            canvas,
            left: view.left - i64::from(x * canvas.width),
            top: view.top - i64::from(y * canvas.height),
            ..*view
        })
    }
}

fn across(canvas: Size, cell: Size) -> Size {
    Size::new(canvas.width / cell.width, canvas.height / cell.height)
}

/// The columns and rows of a view's tiles or patches.
pub(crate) fn cells(view: &View) -> Size {
    match view.layout {
        Layout::Tiles { tile } => across(view.canvas, tile),
        Layout::Patches { patch, .. } => across(view.canvas, Size::square(patch)),
    }
}

/// The number of a view's values, which saturates.
pub(crate) fn values(view: &View) -> u64 {
    let frames = match view.layout {
        Layout::Tiles { .. } => 1,
        Layout::Patches { frames, .. } => frames,
    };
    view.canvas.area().saturating_mul(3 * u64::from(frames))
}

/// The whole image stretched onto one tile.
pub(crate) fn one_tile(tile: Size) -> View {
    tiles(Size::square(1), tile)
}

/// The whole image stretched onto a grid of tiles.
pub(crate) fn tiles(grid: Size, tile: Size) -> View {
    let canvas = Size::new(grid.width * tile.width, grid.height * tile.height);
    View::stretched(canvas, Layout::Tiles { tile })
}
