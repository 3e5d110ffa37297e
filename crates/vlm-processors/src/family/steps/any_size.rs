//! Qwen2-VL's scheme, which others took up: an image is stretched to whole tokens, at about its own
//! size, within bounds on its area.

use pixel_ops::{Filter, Size};

use super::patching::{Patching, grid_thw, smaller_grids};
use crate::{
    error::Result,
    family::{Family, Subject, Table, Unscaled, Vision},
    geometry::{self, SmartResize},
    recipe::Recipe,
    settings::{CLIP, Section, whole},
};

/// The settings of such a family. The last two are another spelling of `size`.
pub(crate) const SETTINGS: &[&str] = &[
    "do_resize",
    "merge_size",
    "patch_size",
    "size",
    "temporal_patch_size",
    "min_pixels",
    "max_pixels",
];

/// The size at which a family sees an image, given the bounds and the frames that are written of it.
pub(crate) type Fit = fn(&SmartResize, Size, u32) -> Result<Size, geometry::Error>;

/// Qwen2-VL's, whose bounds are on one frame.
pub(crate) fn plain(bounds: &SmartResize, size: Size, _: u32) -> Result<Size, geometry::Error> {
    bounds.resize(size)
}

/// One whose bounds count every frame. An image with a side that is shorter than a token is first
/// scaled up, and rounded down.
pub(crate) fn enlarging(
    bounds: &SmartResize,
    size: Size,
    frames: u32,
) -> Result<Size, geometry::Error> {
    let (width, height) = geometry::sides(size)?;
    let scale = (bounds.unit()? / width.min(height)).max(1.0);
    let enlarged = ((width * scale).floor(), (height * scale).floor());
    bounds.resize_as(size, enlarged, frames)
}

/// What `cap_pixels_per_frame` makes of `max_video_tokens`.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cap {
    /// The frames share nine tenths of so many tokens.
    Shared(u64),
    /// Each frame has at most so many.
    Each(u64),
}

#[derive(Debug)]
struct AnySize {
    patching: Patching,
    min_pixels: u64,
    max_pixels: u64,
    fit: Fit,
    cap: Option<Cap>,
}

/// Reads the bounds, whose defaults are `least` and `most`.
pub(crate) fn load(
    image: &Section,
    patching: Patching,
    bounds: [u64; 2],
    fit: Fit,
) -> Result<Vision> {
    load_capped(image, patching, bounds, fit, None)
}

/// The same for the frames of a video.
pub(crate) fn load_capped(
    image: &Section,
    patching: Patching,
    [least, most]: [u64; 2],
    fit: Fit,
    cap: Option<Cap>,
) -> Result<Vision> {
    let spellings = ["min_pixels", "size.shortest_edge", "size.min_pixels"];
    let (min_key, min_pixels) = bound(image, spellings, least)?;
    let spellings = ["max_pixels", "size.longest_edge", "size.max_pixels"];
    let (max_key, max_pixels) = bound(image, spellings, most)?;
    // One bound that was given at load may lie beyond the model's other, and is saved like that.
    if min_pixels > max_pixels && [min_key, max_key] == ["min_pixels", "max_pixels"] {
        let problem = format!("is {min_pixels}, above {max_key} of {max_pixels}");
        return Err(image.refuse(min_key, problem));
    }
    let family = AnySize {
        patching,
        min_pixels,
        max_pixels,
        fit,
        cap,
    };
    Ok(Vision {
        unscaled: Unscaled::FloatsFromPillow,
        ..Vision::read(family, image, Filter::Bicubic, CLIP)?
    })
}

/// A bound on the area under the first of its spellings that the config has.
fn bound<'k>(image: &Section, spellings: [&'k str; 3], default: u64) -> Result<(&'k str, u64)> {
    let read = |value: &_| whole(value).filter(|&pixels| pixels > 0);
    match spellings.into_iter().find(|key| image.get(key).is_some()) {
        Some(key) => Ok((key, image.value(key, None, "a whole number above 0", read)?)),
        None if image.get("size").is_some() => {
            Err(image.refuse_value("size", "it needs shortest_edge and longest_edge"))
        }
        None => Ok((spellings[0], default)),
    }
}

impl AnySize {
    fn bounds(&self, subject: &Subject) -> SmartResize {
        let least = subject.pixels.min.unwrap_or(self.min_pixels);
        let most = subject.pixels.max.unwrap_or(self.max_pixels);
        let (frames, token) = (
            u64::from(subject.frames),
            Size::square(self.patching.unit()).area(),
        );
        let floor = (least as f64 * 1.05) as u64;
        let max_pixels = match self.cap {
            None => most,
            Some(Cap::Shared(tokens)) => {
                let all = (tokens.saturating_mul(token) as f64 * 0.9) as u64;
                let share = all.saturating_mul(self.patching.frames.into()) / frames;
                most.min(share).max(floor)
            }
            Some(Cap::Each(tokens)) => {
                let each = tokens.saturating_mul(token).min(most / frames);
                each.max(floor).saturating_mul(frames)
            }
        };
        SmartResize {
            patch_size: self.patching.patch,
            merge_size: self.patching.merge,
            min_pixels: least,
            max_pixels,
        }
    }

    fn within(&self, bounds: SmartResize, subject: &Subject) -> Result<Recipe, geometry::Error> {
        let frames = subject.frames.next_multiple_of(self.patching.frames);
        let resized = (self.fit)(&bounds, subject.size, frames)?;
        Ok(self.patching.padded(resized, resized))
    }
}

impl Family for AnySize {
    fn recipe(&self, subject: &Subject) -> Result<Recipe, geometry::Error> {
        match self.patching.resizes {
            true => self.within(self.bounds(subject), subject),
            false => self.patching.unresized(subject.size),
        }
    }

    /// Every grid that some lower `max_pixels` would give, down to `min_pixels`.
    fn alternatives(&self, subject: &Subject) -> Vec<Recipe> {
        let (bounds, size, unit) = (self.bounds(subject), subject.size, self.patching.unit());
        let max_pixels = bounds.min_pixels;
        let lowest = SmartResize {
            max_pixels,
            ..bounds
        };
        let (Ok(smallest), Ok(largest)) =
            (self.within(lowest, subject), self.within(bounds, subject))
        else {
            return Vec::new();
        };
        let fewest = smallest.main().grid().area();
        let grids = smaller_grids(size, largest.main().grid()).filter(|it| it.area() > fewest);
        let recipe = |grid: Size| {
            let canvas = Size::new(
                grid.width.checked_mul(unit)?,
                grid.height.checked_mul(unit)?,
            );
            Some(self.patching.padded(canvas, canvas))
        };
        grids.filter_map(recipe).chain([smallest]).collect()
    }

    fn tables(&self, items: &[(&Subject, &Recipe)]) -> Vec<Table> {
        grid_thw(items)
    }
}
