//! What a family makes of one image or video, said as data for the shared steps to carry out.

mod shot;
mod take;

use std::{iter, sync::Arc};

use pixel_ops::{Crop, Layout, Profile, Size, View};

pub(crate) use self::{
    shot::{Shot, cells, one_tile, tiles, values},
    take::{Footage, Take},
};
use crate::{
    error::ImageError,
    geometry::{Frame, Rect},
};

/// A change to the whole image before its views are taken, rounded to 8 bits like any other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step {
    Resize(Size),
    /// Centres the image on a square of this colour.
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

impl Run {
    pub fn text(markers: impl Into<String>) -> Self {
        Self::Text(markers.into())
    }

    /// So many fill tokens between two markers.
    pub fn between(before: impl Into<String>, count: u64, after: impl Into<String>) -> [Self; 3] {
        [Self::text(before), Self::Fill(count), Self::text(after)]
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Recipe {
    pub steps: Vec<Step>,
    /// What is written to `pixel_values`, in order.
    pub shots: Vec<Shot>,
    pub tokens: Vec<Run>,
    /// The size that `image_sizes` tells the model, if not the image's own.
    pub declared: Option<Size>,
    /// The number of patches that each piece is padded to, where pieces are padded.
    pub room: u64,
    /// The frames of a video, each of which goes through the steps and the one shot.
    pub take: Option<Arc<Take>>,
}

impl Recipe {
    /// `shots` of the image as it is, for so many image tokens.
    pub fn new(shots: impl IntoIterator<Item: Into<Shot>>, tokens: u64) -> Self {
        Self::marked(shots, [Run::Fill(tokens)])
    }

    /// The same, with markers among its tokens.
    pub fn marked(
        shots: impl IntoIterator<Item: Into<Shot>>,
        tokens: impl IntoIterator<Item = Run>,
    ) -> Self {
        Self {
            steps: Vec::new(),
            shots: shots.into_iter().map(Into::into).collect(),
            tokens: tokens.into_iter().collect(),
            declared: None,
            room: 0,
            take: None,
        }
    }

    /// The shot that shows the whole image in most detail: the tiles rather than the overview.
    pub fn main(&self) -> &Shot {
        let whole = self.shots.iter().filter(|shot| shot.crop.is_none());
        (whole.max_by_key(|shot| shot.view.canvas.area())).expect("a recipe shows its image")
    }

    /// The views that are written one after another, each with its crop.
    pub fn pieces(&self) -> impl Iterator<Item = (View, Option<Crop>)> {
        let shots = iter::repeat_n(&self.shots, self.repeats()).flatten();
        shots.flat_map(|shot| shot.pieces().map(|view| (view, shot.crop)))
    }

    /// The frames of a video that make one piece.
    pub fn depth(&self) -> usize {
        match self.main().view.layout {
            Layout::Tiles { .. } => 1,
            Layout::Patches { frames, .. } => frames as usize,
        }
    }

    /// How often the shots are taken: once of an image, and for each piece of a video.
    pub fn repeats(&self) -> usize {
        (self.take.as_ref()).map_or(1, |take| take.len().div_ceil(self.depth()))
    }

    /// The length of each run of fill tokens.
    pub fn fills(&self) -> impl Iterator<Item = u64> {
        self.tokens.iter().filter_map(|run| match run {
            Run::Fill(count) => Some(*count),
            Run::Text(_) => None,
        })
    }

    /// The number of tiles or patches in all shots.
    pub fn cells(&self) -> u64 {
        self.shots.iter().map(|shot| cells(&shot.view).area()).sum()
    }

    /// The number of values that the shots take up.
    pub fn values(&self) -> u64 {
        let each = self.shots.iter().map(|shot| values(&shot.view));
        (each.fold(0, u64::saturating_add)).saturating_mul(self.repeats() as u64)
    }

    /// Refuses an image of `source` that has more than `limit` pixels anywhere on the way, also
    /// between the passes of a resize.
    pub fn check_sizes(
        &self,
        source: Size,
        profile: Profile,
        limit: u64,
    ) -> Result<(), ImageError> {
        let resize = |from, to| [to, profile.between_passes(from, to)];
        let (mut size, mut sizes) = (source, Vec::new());
        for step in &self.steps {
            let after = step.size_after(size);
            sizes.extend(resize(size, after));
            size = after;
        }
        for Shot { view, crop, .. } in &self.shots {
            sizes.extend(resize(crop.map_or(size, |crop| crop.size), view.resized));
        }
        match sizes.into_iter().find(|size| size.area() > limit) {
            Some(size) => Err(ImageError::TooLargeOnTheWay { size, limit }),
            None => Ok(()),
        }
    }

    /// Where an image of `source` ends up in the main shot.
    pub fn frame(&self, source: Size) -> Frame {
        // The image's edges as fractions of the current size, which resizing does not move.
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
        let view = &self.main().view;
        let x = |edge: f64| view.left as f64 + edge * f64::from(view.resized.width);
        let y = |edge: f64| view.top as f64 + edge * f64::from(view.resized.height);
        Frame::new(
            source,
            view.canvas,
            Rect::new(x(edges[0]), y(edges[1]), x(edges[2]), y(edges[3])),
        )
    }
}
