//! GLM-4.1V to GLM-4.6V: Qwen2-VL's scheme, with bounds that count each frame of a patch.

use pixel_ops::Size;

use super::{
    Positions, Spec, Vision,
    steps::{any_size, patching::Patching},
};
use crate::{
    error::Result,
    geometry::{self, SmartResize},
    settings::Settings,
};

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
    ..Spec::new("GLM-4.1V to GLM-4.6V", load)
};

fn load(settings: &Settings) -> Result<Vision> {
    let patching = Patching::read(&settings.image, Some(2))?;
    any_size::load(
        &settings.image,
        patching,
        [112 * 112, 28 * 28 * 15_000],
        fit,
    )
}

/// An image with a side that is shorter than a token is first scaled up, and rounded down.
fn fit(bounds: &SmartResize, size: Size, frames: u32) -> Result<Size, geometry::Error> {
    let (width, height) = geometry::sides(size)?;
    let scale = (bounds.unit()? / width.min(height)).max(1.0);
    let enlarged = ((width * scale).floor(), (height * scale).floor());
    bounds.resize_as(size, enlarged, frames)
}
