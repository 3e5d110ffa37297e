//! Qwen2-VL, Qwen2.5-VL, Qwen3-VL and Qwen3.5: any size, as a list of patches.

use super::{
    Positions, Spec, Vision,
    steps::{any_size, patching::Patching},
    video,
};
use crate::{error::Result, settings::Settings};

pub(super) const SPEC: Spec = Spec {
    processor_classes: &[
        "Qwen2VLProcessor",
        "Qwen2_5_VLProcessor",
        "Qwen3VLProcessor",
    ],
    model_types: &[
        "qwen2_vl",
        "qwen2_5_vl",
        "qwen3_vl",
        "qwen3_vl_moe",
        "qwen3_5",
        "qwen3_5_moe",
    ],
    image_processors: &["Qwen2VLImageProcessor", "Qwen2_5_VLImageProcessor"],
    settings: any_size::SETTINGS,
    image_token: "<|image_pad|>",
    grounding_tokens: &[
        "<|object_ref_start|>",
        "<|object_ref_end|>",
        "<|box_start|>",
        "<|box_end|>",
        "<|quad_start|>",
        "<|quad_end|>",
    ],
    positions: Positions::Grid,
    token_types: Some("mm_token_type_ids"),
    video: video::qwen::spec,
    ..Spec::new("Qwen2-VL to Qwen3.5", load)
};

fn load(settings: &Settings) -> Result<Vision> {
    let (image, bounds) = (&settings.image, [56 * 56, 28 * 28 * 1280]);
    let patching = Patching::read(image, Some(2))?;
    settings.agree_on_patch_size(image)?;
    any_size::load(image, patching, bounds, any_size::plain)
}
