//! Gemma 4: an image is scaled to fill a budget of tokens, and its patches are padded to that.

use pixel_ops::{Filter, Size};

use super::{
    Calls, Companion, Family, PatchForm, Spec, Stacking, Subject, Vision,
    steps::patching::whole_squares, video,
};
use crate::{
    error::Result,
    geometry::{self, sides, size_from},
    recipe::{Recipe, Run, Shot},
    settings::{Settings, whole},
};

pub(super) const SPEC: Spec = Spec {
    processor_classes: &["Gemma4Processor"],
    model_types: &["gemma4", "diffusion_gemma"],
    image_processors: &["Gemma4ImageProcessor"],
    settings: &[
        "do_resize",
        "max_soft_tokens",
        "patch_size",
        "pooling_kernel_size",
    ],
    image_token: "<|image|>",
    added_tokens: &["<|video|>"],
    calls: Calls {
        pad: true,
        write_prompts: true,
        ..Calls::USUAL
    },
    token_types: Some("mm_token_type_ids"),
    video: |_| Some(&video::gemma4::SPEC),
    looks_ahead: |it| {
        it.model
            .get("text_config.use_bidirectional_attention")
            .is_some()
    },
    ..Spec::new("Gemma 4", |settings| read(settings, 280, false))
};

/// The values of `max_soft_tokens` that the model knows.
const BUDGETS: [u64; 5] = [70, 140, 280, 560, 1120];

#[derive(Debug)]
struct Gemma4 {
    patch: u32,
    /// The patches on each side of one token.
    pooling: u32,
    budget: u64,
    resizes: bool,
    start: String,
    end: String,
}

/// Images and frames differ in the defaults of `max_soft_tokens` and `do_normalize`.
pub(super) fn read(settings: &Settings, usual: u64, normalises: bool) -> Result<Vision> {
    let image = &settings.image;
    let budget = |value: &_| whole(value).filter(|budget| BUDGETS.contains(budget));
    let expected = format!("one of {BUDGETS:?}");
    let family = Gemma4 {
        patch: image.count("patch_size", 16, 1024)?,
        pooling: image.count("pooling_kernel_size", 3, 64)?,
        budget: image.value("max_soft_tokens", Some(usual), &expected, budget)?,
        resizes: image.flag("do_resize", true)?,
        start: settings.token("boi_token")?,
        end: settings.token("eoi_token")?,
    };
    let mut vision = Vision::read(family, image, Filter::Bicubic, ([0.0; 3], [1.0; 3]))?;
    if !image.flag("do_normalize", normalises)? {
        vision.normalise.mean_std = None;
    }
    Ok(Vision {
        patch_form: PatchForm::ChannelsLast,
        stacking: Stacking::ByPiece,
        companion: Some(("image_position_ids", Companion::PatchPositions)),
        ..vision
    })
}

impl Gemma4 {
    fn unit(&self) -> u32 {
        self.patch * self.pooling
    }

    /// The largest grid within the budget. An image too thin for that gets one row or column.
    fn filling(&self, size: Size, budget: u64) -> Result<Size, geometry::Error> {
        let ((width, height), unit, budget) = (sides(size)?, f64::from(self.unit()), budget as f64);
        let scale = (budget * unit * unit / (width * height)).sqrt();
        let [columns, rows] = match [width, height].map(|side| (scale * side / unit).floor()) {
            [_, 0.0] => [(width / height).floor().min(budget), 1.0],
            [0.0, _] => [1.0, (height / width).floor().min(budget)],
            grid => grid,
        };
        size_from(columns * unit, rows * unit, size)
    }

    fn on(&self, canvas: Size, budget: u64) -> Recipe {
        let shot = Shot::of_patches(canvas, self.patch, Size::square(self.unit()));
        let tokens = Run::between(&self.start, shot.grid().area(), &self.end);
        Recipe {
            room: budget * Size::square(self.pooling).area(),
            ..Recipe::marked([shot], tokens)
        }
    }
}

impl Family for Gemma4 {
    fn recipe(&self, subject: &Subject) -> Result<Recipe, geometry::Error> {
        let canvas = match self.resizes {
            true => self.filling(subject.size, self.budget)?,
            false => whole_squares(subject.size, self.unit())?,
        };
        Ok(self.on(canvas, self.budget))
    }

    fn alternatives(&self, subject: &Subject) -> Vec<Recipe> {
        let within = |budget| Some(self.on(self.filling(subject.size, budget).ok()?, budget));
        BUDGETS.into_iter().filter_map(within).collect()
    }
}
