//! Image encoders, which take no text: CLIP, SigLIP, ViT, DINOv2, ConvNeXt, ResNet and their kin.

use pixel_ops::{Filter, Size};
use serde_json::Value;

use super::{
    Family, Spec, Stacking, Subject, Vision,
    steps::cropping::{Cropping, centre},
};
use crate::{
    error::Result,
    geometry,
    recipe::Recipe,
    settings::{CLIP, HALVES, IMAGE_CLASS, SIDES, Section, Settings, SizeRule},
};

pub(crate) const ENCODER: Spec = Spec {
    processor_classes: &["CLIPProcessor", "SiglipProcessor"],
    image_processors: &[CLIP_CLASS, BIT, SIGLIP, VIT, CONVNEXT],
    settings: &[
        "crop_pct",
        "crop_size",
        "default_to_square",
        "do_center_crop",
        "do_pad",
        "do_resize",
        "size",
    ],
    image_token: "",
    takes_text: false,
    ..Spec::new("Image encoder", load)
};

const CLIP_CLASS: &str = "CLIPImageProcessor";
const BIT: &str = "BitImageProcessor";
const SIGLIP: &str = "SiglipImageProcessor";
const VIT: &str = "ViTImageProcessor";
const CONVNEXT: &str = "ConvNextImageProcessor";

/// The `model_type`s that get each class if the folder names none.
const DEFAULT_FOR: [(&str, &str); 5] = [
    (
        CLIP_CLASS,
        "aimv2 aimv2_vision_model altclip clip groupvit metaclip_2 mlcd",
    ),
    (BIT, "bit dinov2 focalnet hiera pixio"),
    (SIGLIP, "siglip"),
    (
        VIT,
        "clipseg dinat ijepa swiftformer swin swinv2 vit vit_mae vit_msn",
    ),
    (CONVNEXT, "convnext convnextv2 cvt regnet resnet"),
];

fn class_of_model_type(settings: &Settings) -> Option<&'static str> {
    let model_type = settings.model.get("model_type").and_then(Value::as_str)?;
    let lists = |types: &str| types.split(' ').any(|it| it == model_type);
    (DEFAULT_FOR.into_iter()).find_map(|(class, types)| lists(types).then_some(class))
}

/// Whether a folder of no other family is an encoder's. Many chat models borrow these image
/// processors, so one that has a tokenizer must say that it is.
pub(crate) fn is_encoder(settings: &Settings, processor_class: Option<&str>) -> bool {
    let is_known = |class| ENCODER.image_processors.contains(&class);
    let says_so = processor_class.is_some_and(|class| ENCODER.processor_classes.contains(&class));
    let has_class = matches!(settings.image_class(), Ok(Some(class)) if is_known(class));
    let has_type = class_of_model_type(settings).is_some() && !settings.image.is_empty();
    says_so || has_type || has_class && settings.tokenizer.is_empty()
}

#[derive(Debug)]
struct Encoder {
    first: Cropping,
    /// ConvNeXt crops as a part of resizing, and may then crop again.
    second_crop: Option<Size>,
}

fn load(settings: &Settings) -> Result<Vision> {
    let image = &settings.image;
    let unnamed = || {
        image.refuse(
            IMAGE_CLASS,
            "is absent, and config.json has no model_type that tells it",
        )
    };
    let class = settings
        .image_class()?
        .or(class_of_model_type(settings))
        .ok_or_else(unnamed)?;
    let square = Size::square(224);
    let (size, crop, filter, mean_std) = match class {
        CLIP_CLASS | BIT => (
            SizeRule::ShortestEdge(224),
            Some(square),
            Filter::Bicubic,
            CLIP,
        ),
        SIGLIP => (SizeRule::Exact(square), None, Filter::Bicubic, HALVES),
        VIT => (SizeRule::Exact(square), None, Filter::Bilinear, HALVES),
        _ => (SizeRule::ShortestEdge(384), None, Filter::Bicubic, HALVES),
    };
    let resize = Some(size);
    let mut first = Cropping { resize, crop }.read(image, class == VIT)?;
    // This switch puts the class's own size in the place of the config's.
    if class == CLIP_CLASS
        && image.flag("use_square_size", false)?
        && image.own("size") == image.raw("size")
    {
        first.resize = first.resize.and(Some(SizeRule::Exact(square)));
    }
    let family = match first.resize.filter(|_| class == CONVNEXT) {
        Some(size) => convnext(image, size, first.crop)?,
        None => Encoder {
            first,
            second_crop: None,
        },
    };
    let pads = class != CONVNEXT && image.flag("do_pad", false)?;
    if pads && image.get("pad_size").is_some() {
        return Err(image.refuse_value("pad_size", "it is not supported"));
    }
    Ok(Vision {
        stacking: if pads {
            Stacking::TopLeft
        } else {
            Stacking::Flat
        },
        ..Vision::read(family, image, filter, mean_std)?
    })
}

/// Below 384 pixels `crop_pct` of the shorter side is kept. From there on the image is stretched.
fn convnext(image: &Section, size: SizeRule, second_crop: Option<Size>) -> Result<Encoder> {
    let SizeRule::ShortestEdge(side) = size else {
        return Err(image.refuse_value("size", "it needs a shortest_edge"));
    };
    if second_crop.is_some_and(|crop| crop.width.max(crop.height) > side) {
        return Err(image.refuse_value("crop_size", "it must be within size"));
    }
    let mut resize = SizeRule::Exact(Size::square(side));
    if side < 384 {
        let edge = (f64::from(side) / image.ratio("crop_pct", 0.875)?) as u32;
        if !SIDES.contains(&edge) {
            return Err(image.refuse_value("crop_pct", format!("it makes a side of {edge} pixels")));
        }
        resize = SizeRule::ShortestEdge(edge);
    }
    let (resize, crop) = (Some(resize), Some(Size::square(side)));
    Ok(Encoder {
        first: Cropping { resize, crop },
        second_crop,
    })
}

impl Family for Encoder {
    fn recipe(&self, &Subject { size, profile, .. }: &Subject) -> Result<Recipe, geometry::Error> {
        let view = self.first.view(size, profile)?;
        let again = self.second_crop.map(|crop| centre(&view, crop, profile));
        Ok(Recipe::marked([again.unwrap_or(view)], []))
    }
}
