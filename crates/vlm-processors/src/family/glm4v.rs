//! GLM-4.1V to GLM-4.6V: Qwen2-VL's scheme, with bounds that count each frame of a patch.

use super::{
    Positions, Spec, Vision,
    steps::{any_size, patching::Patching},
    video,
};
use crate::{error::Result, settings::Settings};

pub(super) const SPEC: Spec = Spec {
    processor_classes: &["Glm4vProcessor", "Glm46VProcessor"],
    model_types: &["glm4v", "glm4v_moe", "glm46v"],
    image_processors: &["Glm4vImageProcessor", "Glm46VImageProcessor"],
    settings: &[
        "do_resize",
        "merge_size",
        "patch_size",
        "size",
        "temporal_patch_size",
    ],
    ignored_settings: &["min_pixels", "max_pixels"],
    image_token: "<|image|>",
    grounding_tokens: &["<|begin_of_box|>", "<|end_of_box|>"],
    positions: Positions::Grid,
    token_types: Some("mm_token_type_ids"),
    video: video::glm4v::spec,
    ..Spec::new("GLM-4.1V to GLM-4.6V", load)
};

fn load(settings: &Settings) -> Result<Vision> {
    let patching = Patching::read(&settings.image, Some(2))?;
    any_size::load(
        &settings.image,
        patching,
        [112 * 112, 28 * 28 * 15_000],
        any_size::enlarging,
    )
}
