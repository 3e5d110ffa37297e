//! First-generation Qwen-VL: the image stretched to a square, between `<img>` and `</img>`.

use pixel_ops::{Filter, Normalise, Profile, Size};

use super::{Family, Spec, Subject, Vision};
use crate::{
    error::Result,
    geometry,
    recipe::{Recipe, one_tile},
    settings::{CLIP, SIDES, Settings},
};

pub(super) const SPEC: Spec = Spec {
    model_types: &["qwen"],
    image_token: "<imgpad>",
    grounding_tokens: &["<ref>", "</ref>", "<box>", "</box>", "<quad>", "</quad>"],
    template: Some(include_str!("qwen_vl.jinja")),
    strings_as_parts: true,
    profile: Profile::Pillow,
    ..Spec::new("Qwen-VL", load)
};

#[derive(Debug)]
struct QwenVl(Recipe);

fn load(settings: &Settings) -> Result<Vision> {
    let side = settings.model.number("visual.image_size", None, SIDES)?;
    let patch = settings
        .model
        .number("visual.patch_size", None, 1..=side / 2)?;
    let tokens = Size::square(side / patch / 2).area();
    let family = QwenVl(Recipe::new([one_tile(Size::square(side))], tokens));
    let normalise = Normalise {
        rescale: Some(1.0 / 255.0),
        mean_std: Some(CLIP),
    };
    Ok(Vision::new(family, Filter::Bicubic, normalise))
}

impl Family for QwenVl {
    fn recipe(&self, _: &Subject) -> Result<Recipe, geometry::Error> {
        Ok(self.0.clone())
    }
}
