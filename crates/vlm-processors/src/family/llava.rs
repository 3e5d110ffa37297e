//! LLaVA 1.5: the middle of the image, at one size. Its token settings serve its successors too.

use pixel_ops::{Filter, Size};
use serde_json::Value;

use super::{Family, Spec, Subject, Vision, steps::cropping::Cropping};
use crate::{
    error::Result,
    geometry::{self, Features, SelectStrategy},
    recipe::{Recipe, Step},
    settings::{CLIP, HALVES, IMAGE_CLASS, Settings, SizeRule},
};

pub(super) const SPEC: Spec = Spec {
    processor_classes: &["LlavaProcessor"],
    model_types: &["llava"],
    image_processors: &[
        "CLIPImageProcessor",
        "LlavaImageProcessor",
        "SiglipImageProcessor",
    ],
    settings: &[
        "crop_size",
        "default_to_square",
        "do_center_crop",
        "do_pad",
        "do_resize",
        "pad_size",
        "size",
    ],
    shares_keywords: true,
    ..Spec::new("LLaVA 1.5", load)
};

#[derive(Debug)]
struct Llava {
    pad: Option<Step>,
    cropping: Cropping,
    tokens: u64,
}

fn load(settings: &Settings) -> Result<Vision> {
    let image = &settings.image;
    let class = image.text(IMAGE_CLASS)?.unwrap_or("Llava");
    let (size, crop, mean_std) = match class.starts_with("Siglip") {
        true => (SizeRule::Exact(Size::square(224)), None, HALVES),
        false => (SizeRule::ShortestEdge(224), Some(Size::square(224)), CLIP),
    };
    if let Some(key) = ["pad_size", "use_square_size"]
        .into_iter()
        .find(|key| image.get(key).is_some_and(|v| v != false))
    {
        return Err(image.refuse_value(key, "it is not supported"));
    }
    let resize = Some(size);
    let cropping = Cropping { resize, crop }.read(image, false)?;
    let ((_, Some(crop)) | (Some(SizeRule::Exact(crop)), None)) = (cropping.resize, cropping.crop)
    else {
        return Err(image.refuse_value("do_center_crop", "the model takes images of one size"));
    };
    // The other classes pad a batch to its largest image, which is no change.
    let pads = class.starts_with("Llava") && image.flag("do_pad", false)?;
    let patch = patch_size(settings, crop.width.min(crop.height))?;
    let patches = Size::new(crop.width / patch, crop.height / patch).area();
    let family = Llava {
        pad: pads
            .then(|| image.mean(mean_std.0).map(Step::pad_with_mean))
            .transpose()?,
        cropping,
        tokens: patches - 1 + features(settings, 1)?.overview(),
    };
    Vision::read(family, image, Filter::Bicubic, mean_std)
}

pub(super) fn patch_size(settings: &Settings, tile: u32) -> Result<u32> {
    let patch = settings.processor.number("patch_size", None, 1..=tile)?;
    settings
        .agree_on_patch_size(&settings.processor)
        .map(|()| patch)
}

pub(super) fn features(settings: &Settings, per_side: u32) -> Result<Features> {
    Ok(Features {
        additional: settings
            .processor
            .number("num_additional_image_tokens", Some(0), 0..=1024)?,
        strategy: select_strategy(settings)?,
        ..Features::new(per_side)
    })
}

pub(super) fn select_strategy(settings: &Settings) -> Result<SelectStrategy> {
    const KEY: &str = "vision_feature_select_strategy";
    let strategy = match settings.processor.text(KEY)? {
        Some("default") => SelectStrategy::Default,
        Some("full") | None => SelectStrategy::Full,
        Some(_) => {
            return Err(settings
                .processor
                .refuse_value(KEY, "it must be \"default\" or \"full\""));
        }
    };
    settings
        .agree((&settings.processor, KEY), KEY, Value::clone)
        .map(|()| strategy)
}

impl Family for Llava {
    fn recipe(&self, subject: &Subject) -> Result<Recipe, geometry::Error> {
        let size = self
            .pad
            .map_or(subject.size, |pad| pad.size_after(subject.size));
        let view = self.cropping.view(size, subject.profile)?;
        Ok(Recipe {
            steps: self.pad.into_iter().collect(),
            ..Recipe::new([view], self.tokens)
        })
    }
}
