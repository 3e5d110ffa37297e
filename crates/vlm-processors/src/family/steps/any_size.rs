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

/// The size at which a family sees an image, given the bounds and the frames of a patch.
pub(crate) type Fit = fn(&SmartResize, Size, u32) -> Result<Size, geometry::Error>;

#[derive(Debug)]
struct AnySize {
    patching: Patching,
    min_pixels: u64,
    max_pixels: u64,
    fit: Fit,
}

/// Reads the bounds, whose defaults are `least` and `most`.
pub(crate) fn load(
    image: &Section,
    patching: Patching,
    [least, most]: [u64; 2],
    fit: Fit,
) -> Result<Vision> {
    let spellings = ["min_pixels", "size.shortest_edge", "size.min_pixels"];
    let (min_key, min_pixels) = bound(image, spellings, least)?;
    let spellings = ["max_pixels", "size.longest_edge", "size.max_pixels"];
    let (max_key, max_pixels) = bound(image, spellings, most)?;
    if min_pixels > max_pixels {
        let problem = format!("is {min_pixels}, above {max_key} of {max_pixels}");
        return Err(image.refuse(min_key, problem));
    }
    let family = AnySize {
        patching,
        min_pixels,
        max_pixels,
        fit,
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
        SmartResize {
            patch_size: self.patching.patch,
            merge_size: self.patching.merge,
            min_pixels: subject.pixels.min.unwrap_or(self.min_pixels),
            max_pixels: subject.pixels.max.unwrap_or(self.max_pixels),
        }
    }

    fn within(&self, bounds: SmartResize, size: Size) -> Result<Recipe, geometry::Error> {
        let resized = (self.fit)(&bounds, size, self.patching.frames)?;
        Ok(self.patching.padded(resized, resized))
    }
}

impl Family for AnySize {
    fn recipe(&self, subject: &Subject) -> Result<Recipe, geometry::Error> {
        match self.patching.resizes {
            true => self.within(self.bounds(subject), subject.size),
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
        let (Ok(smallest), Ok(largest)) = (self.within(lowest, size), self.within(bounds, size))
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
