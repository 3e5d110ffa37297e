//! Kimi K2.5: an image is never enlarged, and is padded to whole tokens.

use pixel_ops::Filter;

use super::{
    Family, PatchForm, Spec, Subject, Table, Vision,
    steps::patching::{LONGEST_SIDE, Patching, grid_thw},
};
use crate::{
    error::Result,
    geometry::{self, Size, sides, size_from},
    recipe::{Recipe, cells},
    settings::{HALVES, SIDES, Settings},
};

pub(super) const SPEC: Spec = Spec {
    processor_classes: &["Kimi_K25Processor"],
    model_types: &["kimi_k25"],
    image_processors: &["Kimi_K25ImageProcessor"],
    settings: &[
        "do_resize",
        "max_patches",
        "merge_size",
        "patch_size",
        "size",
    ],
    image_token: "<|media_pad|>",
    has_pillow_backend: false,
    shares_keywords: true,
    ..Spec::new("Kimi K2.5", load)
};

#[derive(Debug)]
struct Kimi {
    patching: Patching,
    max_patches: u32,
    /// In patches.
    max_side: u32,
}

fn load(settings: &Settings) -> Result<Vision> {
    let image = &settings.image;
    let side = |key| image.number(key, image.raw("size").is_none().then_some(512), SIDES);
    let family = Kimi {
        patching: Patching::read(image, None)?.row_by_row(),
        max_patches: image.count("max_patches", 16_384, u32::MAX)?,
        max_side: side("size.max_height")?,
    };
    if side("size.max_width")? != family.max_side {
        return Err(image.refuse_value("size", "its max_height and max_width must be equal"));
    }
    Ok(Vision {
        patch_form: PatchForm::Planes,
        ..Vision::read(family, image, Filter::Bicubic, HALVES)?
    })
}

impl Kimi {
    fn within(&self, size: Size, max_side: u32) -> Result<Recipe, geometry::Error> {
        let ((width, height), patch) = (sides(size)?, f64::from(self.patching.patch));
        let (longest, unit) = (f64::from(max_side) * patch, f64::from(self.patching.unit()));
        let patches = |side: f64| (side / patch).floor().max(1.0);
        let for_patches = (f64::from(self.max_patches) / (patches(width) * patches(height))).sqrt();
        let scale = for_patches.min(longest / width.max(height)).min(1.0);
        let [width, height] =
            [width, height].map(|side| (side * scale).floor().clamp(1.0, longest));
        let padded = |side: f64| (side / unit).ceil() * unit;
        let canvas = size_from(padded(width), padded(height), size)?;
        Ok(self
            .patching
            .padded(size_from(width, height, size)?, canvas))
    }
}

impl Family for Kimi {
    fn recipe(&self, subject: &Subject) -> Result<Recipe, geometry::Error> {
        match self.patching.resizes {
            true => self.within(subject.size, self.max_side),
            false => self.patching.unresized(subject.size),
        }
    }

    /// What a lower `size` would give.
    fn alternatives(&self, subject: &Subject) -> Vec<Recipe> {
        let patches = self.recipe(subject).map(|full| cells(&full.main().view));
        let longest = patches.map_or(0, |it| it.width.max(it.height));
        let sides = (1..longest).filter(|side| side.is_multiple_of(self.patching.merge));
        let sides = sides.take(LONGEST_SIDE as usize);
        sides
            .flat_map(|side| self.within(subject.size, side))
            .collect()
    }

    fn tables(&self, items: &[(&Subject, &Recipe)]) -> Vec<Table> {
        grid_thw(items)
    }
}
