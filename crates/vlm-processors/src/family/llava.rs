//! LLaVA 1.5: the middle of the picture, at one size. Its token settings serve its successors too.

use pixel_ops::{Filter, Profile, Size, View};
use serde_json::Value;

use super::{Family, Spec, Subject, Vision};
use crate::{
    error::Result,
    geometry::{self, Features, SelectStrategy},
    recipe::{Recipe, Step, one_tile},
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
    ..Spec::new("LLaVA 1.5", load)
};

#[derive(Debug)]
struct Llava {
    pad: Option<Step>,
    resize: Option<SizeRule>,
    crop: Size,
    tokens: u64,
}

fn load(settings: &Settings) -> Result<Vision> {
    let image = &settings.image;
    let class = image.text(IMAGE_CLASS)?.unwrap_or("Llava");
    let (default_size, mean_std, is_siglip) = match class.starts_with("Siglip") {
        true => (SizeRule::Exact(Size::square(224)), HALVES, true),
        false => (SizeRule::ShortestEdge(224), CLIP, false),
    };
    if let Some(key) = ["pad_size", "use_square_size"]
        .into_iter()
        .find(|key| image.get(key).is_some_and(|v| v != false))
    {
        return Err(image.refuse_value(key, "it is not supported"));
    }
    let size = || {
        image.size(
            "size",
            default_size,
            image.flag("default_to_square", false)?,
        )
    };
    let resize = image.flag("do_resize", true)?.then(size).transpose()?;
    let crop = || image.size("crop_size", SizeRule::Exact(Size::square(224)), true);
    let crop = match (
        resize,
        image
            .flag("do_center_crop", !is_siglip)?
            .then(crop)
            .transpose()?,
    ) {
        (Some(SizeRule::LongestEdge(_)), _) => {
            return Err(image.refuse_value("size", "it needs a shortest_edge"));
        }
        (_, Some(SizeRule::Exact(size))) | (Some(SizeRule::Exact(size)), None) => size,
        (_, Some(_)) => {
            return Err(image.refuse_value("crop_size", "it needs a height and a width"));
        }
        (_, None) => {
            return Err(
                image.refuse_value("do_center_crop", "the model takes pictures of one size")
            );
        }
    };
    // The other classes pad a batch to its largest picture, which is no change.
    let pads = class.starts_with("Llava") && image.flag("do_pad", false)?;
    let patch = patch_size(settings, crop.width.min(crop.height))?;
    let patches = Size::new(crop.width / patch, crop.height / patch).area();
    let family = Llava {
        pad: pads
            .then(|| image.mean(mean_std.0).map(Step::pad_with_mean))
            .transpose()?,
        resize,
        crop,
        tokens: patches - 1 + features(settings, 1)?.overview(),
    };
    let filter = image.filter(Filter::Bicubic)?;
    Ok(Vision::new(family, filter, image.normalise(mean_std)?))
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
        let resized = match self.resize {
            Some(SizeRule::ShortestEdge(edge)) => geometry::shortest_edge(size, edge)?,
            Some(SizeRule::Exact(size)) => size,
            _ => size,
        };
        // An odd pixel is cropped from the far side. Pillow pads it on the near side.
        let offset = |room: u32, side: u32| {
            let spare = i64::from(room) - i64::from(side);
            (spare + i64::from(spare > 0 && subject.profile != Profile::Torchvision)) / 2
        };
        let (left, top) = (
            offset(self.crop.width, resized.width),
            offset(self.crop.height, resized.height),
        );
        let view = View {
            resized,
            left,
            top,
            ..one_tile(self.crop)
        };
        Ok(Recipe {
            steps: self.pad.into_iter().collect(),
            ..Recipe::new([view], self.tokens)
        })
    }
}
