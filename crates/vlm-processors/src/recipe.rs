//! What a family makes of one picture, said as data for the shared steps to carry out.

use pixel_ops::{Layout, Profile, Size, View};

use crate::geometry::{Frame, Rect};

/// A change to the whole picture before its views are taken, rounded to 8 bits like any other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step {
    Resize(Size),
    /// Centres the picture on a square of this colour.
    PadToSquare([u8; 3]),
}

impl Step {
    pub fn size_after(self, before: Size) -> Size {
        match self {
            Self::Resize(size) => size,
            Self::PadToSquare(_) => Size::square(before.width.max(before.height)),
        }
    }

    /// Pads with the mean colour as transformers works it out, rounding down.
    pub fn pad_with_mean(mean: [f64; 3]) -> Self {
        Self::PadToSquare(mean.map(|level| (level * 255.0) as u8))
    }
}

/// A piece of what replaces an item's placeholder.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Run {
    /// The fill token, this many times.
    Fill(u64),
    /// Markers. They are tokenized with the prompt, so they may merge with the text around them.
    Text(String),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Recipe {
    pub steps: Vec<Step>,
    /// What is written to `pixel_values`, in order.
    pub views: Vec<View>,
    pub tokens: Vec<Run>,
    /// The size that `image_sizes` tells the model, if not the picture's own.
    pub declared: Option<Size>,
}

impl Recipe {
    /// `views` of the picture as it is, for so many image tokens.
    pub fn new(views: impl Into<Vec<View>>, tokens: u64) -> Self {
        Self {
            steps: Vec::new(),
            views: views.into(),
            tokens: vec![Run::Fill(tokens)],
            declared: None,
        }
    }

    /// The view that shows most detail: the tiles rather than the overview.
    pub fn main_view(&self) -> &View {
        self.views
            .iter()
            .max_by_key(|view| view.canvas.area())
            .expect("a recipe has a view")
    }

    /// The columns and rows of the main view's tiles or tokens.
    pub fn grid(&self) -> Size {
        let (canvas, cell) = (self.main_view().canvas, cell(self.main_view()));
        Size::new(canvas.width / cell.width, canvas.height / cell.height)
    }

    /// The length of each run of fill tokens.
    pub fn fills(&self) -> impl Iterator<Item = u64> {
        self.tokens.iter().filter_map(|run| match run {
            Run::Fill(count) => Some(*count),
            Run::Text(_) => None,
        })
    }

    /// The number of tiles or patches in all views.
    pub fn cells(&self) -> u64 {
        let cells = |view: &View| match view.layout {
            Layout::Tiles { tile } => view.canvas.area() / tile.area(),
            Layout::Patches { patch, .. } => view.canvas.area() / Size::square(patch).area(),
        };
        self.views.iter().map(cells).sum()
    }

    /// The shape of one tile or patch in `pixel_values`.
    pub fn cell_shape(&self) -> Vec<u64> {
        match self.main_view().layout {
            Layout::Tiles { tile } => vec![3, tile.height.into(), tile.width.into()],
            Layout::Patches { patch, frames, .. } => {
                vec![3 * u64::from(frames) * Size::square(patch).area()]
            }
        }
    }

    /// The number of values that the views take up.
    pub fn values(&self) -> u64 {
        self.cell_shape()
            .into_iter()
            .fold(self.cells(), u64::saturating_mul)
    }

    /// Every size that a picture of `source` has on the way, also between the passes of a resize.
    pub fn sizes(&self, source: Size, profile: Profile) -> Vec<Size> {
        let resize = |from, to| [to, profile.between_passes(from, to)];
        let (mut size, mut sizes) = (source, Vec::new());
        for step in &self.steps {
            let after = step.size_after(size);
            sizes.extend(resize(size, after));
            size = after;
        }
        sizes.extend(
            self.views
                .iter()
                .flat_map(|view| resize(size, view.resized)),
        );
        sizes
    }

    /// Where a picture of `source` ends up in the main view.
    pub fn frame(&self, source: Size) -> Frame {
        // The picture's edges as fractions of the current size, which resizing does not move.
        let (mut size, mut edges) = (source, [0.0, 0.0, 1.0, 1.0]);
        for &step in &self.steps {
            let after = step.size_after(size);
            if let Step::PadToSquare(_) = step {
                let sides = [size.width, size.height];
                edges = std::array::from_fn(|edge| {
                    let (side, margin) = (sides[edge % 2], (after.width - sides[edge % 2]) / 2);
                    (f64::from(margin) + edges[edge] * f64::from(side)) / f64::from(after.width)
                });
            }
            size = after;
        }
        let view = self.main_view();
        let x = |edge: f64| view.left as f64 + edge * f64::from(view.resized.width);
        let y = |edge: f64| view.top as f64 + edge * f64::from(view.resized.height);
        Frame::new(
            source,
            view.canvas,
            Rect::new(x(edges[0]), y(edges[1]), x(edges[2]), y(edges[3])),
        )
    }
}

/// The side of the squares that a view is seen in: tiles, or the patches of one token.
pub(crate) fn cell(view: &View) -> Size {
    match view.layout {
        Layout::Tiles { tile } => tile,
        Layout::Patches { patch, merge, .. } => Size::square(patch * merge),
    }
}

/// The whole picture stretched onto one tile.
pub(crate) fn one_tile(tile: Size) -> View {
    View::stretched(tile, Layout::Tiles { tile })
}
