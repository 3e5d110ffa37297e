//! MiniCPM-V 4.6: an overview and then slices, each of about the same area and in any shape.

use pixel_ops::{Filter, Size};
use serde_json::Value;

use super::{
    Calls, Family, PatchForm, Spec, Stacking, Subject, Table, Unscaled, Vision, per_piece,
    steps::grids::{self, MAX_TILES},
};
use crate::{
    error::Result,
    geometry::{self, sides, size_from},
    recipe::{Recipe, Run, Shot},
    settings::{HALVES, SIDES, Settings},
};

pub(super) const SPEC: Spec = Spec {
    processor_classes: &["MiniCPMV4_6Processor"],
    model_types: &["minicpmv4_6"],
    image_processors: &["MiniCPMV4_6ImageProcessor"],
    settings: &[
        "do_resize",
        "downsample_mode",
        "max_slice_nums",
        "patch_size",
        "scale_resolution",
        "slice_mode",
        "use_image_id",
    ],
    image_token: "<|image_pad|>",
    grounding_tokens: super::qwen2_vl::SPEC.grounding_tokens,
    calls: Calls {
        pad_left: true,
        pad: true,
        return_torch: true,
        ..Calls::USUAL
    },
    ..Spec::new("MiniCPM-V 4.6", load)
};

#[derive(Debug)]
struct MiniCpmV {
    patch: u32,
    /// The side of the square of pixels that makes one token.
    unit: u32,
    /// The side of a square with the area of a slice.
    resolution: f64,
    max_slices: u32,
    around_overview: [String; 2],
    around_slice: [String; 2],
    /// None if images are not numbered.
    around_number: Option<[String; 2]>,
}

fn load(settings: &Settings) -> Result<Vision> {
    let image = &settings.image;
    image.require("do_resize", true, "a slice must be whole patches")?;
    let slices = image.flag("slice_mode", true)?;
    // The tokens of slices follow the file, whatever a call says.
    if slices && image.own("slice_mode").is_some_and(|own| own != true) {
        image.forbid_override("slice_mode")?;
    }
    let merge = |mode: &Value| match mode.as_str()? {
        "16x" => Some(4),
        "4x" => Some(2),
        _ => None,
    };
    let around = |what| -> Result<_> {
        let token = |end| settings.token(&format!("{what}_{end}_token"));
        Ok([token("start")?, token("end")?])
    };
    let is_numbered = image.flag("use_image_id", true)?;
    let patch = image.count("patch_size", 14, 1024)?;
    let family = MiniCpmV {
        patch,
        unit: patch * image.value("downsample_mode", Some(4), "\"16x\" or \"4x\"", merge)?,
        resolution: image.number("scale_resolution", Some(448), SIDES)?.into(),
        max_slices: u32::from(slices) * image.number("max_slice_nums", Some(9), 0..=MAX_TILES)?,
        around_overview: around("image")?,
        around_slice: around("slice")?,
        around_number: is_numbered.then_some(around("image_id")?),
    };
    Ok(Vision {
        patch_form: PatchForm::Planes,
        stacking: Stacking::SideBySide,
        unscaled: Unscaled::FloatsFromTorchvision,
        ..Vision::read(family, image, Filter::Bicubic, HALVES)?
    })
}

impl MiniCpmV {
    /// Of the grids with about as many slices as the image's area asks for, the one nearest to its
    /// aspect ratio; then the one with most rows; then the smallest.
    fn grid(&self, size: Size, max_slices: u32) -> Option<Size> {
        let wanted = ((size.area() as f64 / self.resolution.powi(2)).ceil() as u32).min(max_slices);
        let aspect = |size: Size| (f64::from(size.width) / f64::from(size.height)).ln();
        let rank = |grid: &Size| {
            let error = (aspect(size) - aspect(*grid)).abs();
            (error.to_bits(), u32::MAX - grid.height, grid.area())
        };
        let counts = (wanted > 1).then(|| (wanted - 1).max(2)..=(wanted + 1).min(max_slices))?;
        grids::all(counts).min_by_key(rank)
    }

    /// The size of a slice with this aspect ratio.
    fn slice(&self, aspect: f64, source: Size) -> Result<Size, geometry::Error> {
        let (height, unit) = (
            (self.resolution / aspect.sqrt()).floor(),
            f64::from(self.unit),
        );
        let whole = |side: f64| share(side, unit) * unit;
        size_from(whole((height * aspect).floor()), whole(height), source)
    }

    fn on(&self, grid: Option<Size>, subject: &Subject) -> Result<Recipe, geometry::Error> {
        let (size, (width, height)) = (subject.size, sides(subject.size)?);
        let tokens = |slice: Size, [start, end]: &[String; 2]| {
            Run::between(start, slice.area() / Size::square(self.unit).area(), end)
        };
        let number =
            |[start, end]: &[String; 2]| Run::Text(format!("{start}{}{end}", subject.place));
        let overview = self.slice(width / height, size)?;
        let runs = self
            .around_number
            .iter()
            .map(number)
            .chain(tokens(overview, &self.around_overview));
        let mut recipe = Recipe::marked([Shot::of_patches(overview, self.patch, overview)], runs);
        if let Some(grid) = grid {
            let (columns, rows) = sides(grid)?;
            let slice = self.slice(share(width, columns) / share(height, rows), size)?;
            let canvas = size_from(
                columns * f64::from(slice.width),
                rows * f64::from(slice.height),
                size,
            )?;
            recipe
                .shots
                .push(Shot::of_patches(canvas, self.patch, slice).sliced());
            for row in 0..grid.height {
                recipe.tokens.extend((row > 0).then(|| Run::text("\n")));
                recipe
                    .tokens
                    .extend((0..grid.width).flat_map(|_| tokens(slice, &self.around_slice)));
            }
        }
        Ok(recipe)
    }
}

/// The nearest whole quotient, and at least 1.
fn share(length: f64, parts: f64) -> f64 {
    (length / parts).round_ties_even().max(1.0)
}

impl Family for MiniCpmV {
    fn recipe(&self, subject: &Subject) -> Result<Recipe, geometry::Error> {
        self.on(self.grid(subject.size, self.max_slices), subject)
    }

    /// What a lower `max_slice_nums` would give.
    fn alternatives(&self, subject: &Subject) -> Vec<Recipe> {
        let mut grids =
            Vec::from_iter((1..self.max_slices).map(|most| self.grid(subject.size, most)));
        grids.dedup();
        grids
            .into_iter()
            .flat_map(|grid| self.on(grid, subject))
            .collect()
    }

    fn tables(&self, items: &[(&Subject, &Recipe)]) -> Vec<Table> {
        vec![per_piece("target_sizes", items, |side| side as i32)]
    }
}
