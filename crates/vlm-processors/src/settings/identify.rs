//! Which family a folder is of.

use std::path::Path;

use serde_json::Value;

use crate::{
    error::{Error, Result},
    family::{ENCODER, FAMILIES, Spec, TEXT_ONLY, is_encoder},
    settings::{IMAGE_CLASS, Settings},
};

pub(crate) fn family(settings: &Settings, folder: &Path) -> Result<&'static Spec> {
    let is_named = |spec: &&Spec| match settings.family_name() {
        Some(("processor_class", name)) => spec.processor_classes.contains(&name),
        Some((_, name)) => spec.model_types.contains(&name),
        None => false,
    };
    let class = settings
        .family_name()
        .and_then(|(key, name)| (key == "processor_class").then_some(name));
    match FAMILIES.iter().copied().find(is_named) {
        Some(spec) if class.is_none() || takes_media(settings) => Ok(spec),
        None if is_encoder(settings, class) => Ok(&ENCODER),
        None if takes_media(settings) => Err(unknown(settings, folder)),
        _ => Ok(&TEXT_ONLY),
    }
}

pub(crate) fn unknown(settings: &Settings, folder: &Path) -> Error {
    let describe = |spec: &&Spec| format!("{} ({})", spec.name, spec.model_types.join(", "));
    Error::UnknownFamily {
        folder: folder.into(),
        name: settings.family_name().map_or(
            "(no file gives a processor_class or model_type)".into(),
            |(_, name)| format!("{name:?}"),
        ),
        known: Vec::from_iter(FAMILIES.iter().map(describe)).join("; ")
            + "; image encoders such as CLIP and ViT; and any text-only model with a tokenizer.json",
    }
}

/// Whether any file shows that the model takes more than text. A `processor_class` in the
/// tokenizer's config alone does not: Gemma 3's text-only models have one.
fn takes_media(settings: &Settings) -> bool {
    const MEDIA: [&str; 6] = ["vision", "visual", "image", "img", "audio", "video"];
    const IMAGE_KEYS: [&str; 4] = [
        "processor_class",
        "image_token_index",
        "image_token_id",
        "mm_vision_tower",
    ];
    let is_tower = |(key, value): (&str, &Value)| {
        value.is_object() && key.split('_').any(|word| MEDIA.contains(&word))
    };
    let model = &settings.model;
    !settings.processor.is_empty()
        || !settings.image.is_empty()
        || model.entries().any(is_tower)
        || IMAGE_KEYS.iter().any(|key| model.get(key).is_some())
        || model.is_empty() && settings.family_name().is_some()
}

pub(super) fn check_image_processor(settings: &Settings, spec: &Spec) -> Result<()> {
    let (image, known) = (&settings.image, spec.image_processors);
    match settings.image_class()? {
        _ if known.is_empty() => Ok(()),
        None if image.is_empty() => {
            Err(image.refuse(IMAGE_CLASS, "is absent: the file is missing or empty"))
        }
        Some(class) if !known.contains(&class) => Err(image.refuse_value(
            IMAGE_CLASS,
            format!("{} is supported with {}", spec.name, known.join(", ")),
        )),
        _ => Ok(()),
    }
}
