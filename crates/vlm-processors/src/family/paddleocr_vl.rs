//! PaddleOCR-VL: Qwen2-VL's scheme, with the patches in their rows.

use pixel_ops::Size;

use super::{
    PatchForm, Positions, Spec, Vision,
    steps::{any_size, patching::Patching},
};
use crate::{
    error::Result,
    geometry::{self, SmartResize},
    settings::Settings,
};

pub(super) const SPEC: Spec = Spec {
    processor_classes: &["PaddleOCRVLProcessor"],
    model_types: &["paddleocr_vl"],
    image_processors: &["PaddleOCRVLImageProcessor"],
    settings: any_size::SETTINGS,
    image_token: "<|IMAGE_PLACEHOLDER|>",
    positions: Positions::Grid,
    token_types: Some("mm_token_type_ids"),
    ..Spec::new("PaddleOCR-VL", load)
};

fn load(settings: &Settings) -> Result<Vision> {
    let patching = Patching::read(&settings.image, Some(1))?.row_by_row();
    Ok(Vision {
        patch_form: PatchForm::Planes,
        ..any_size::load(&settings.image, patching, [384 * 384, 1536 * 1536], fit)?
    })
}

/// A side that is shorter than a token first grows to one, and the other side with it.
fn fit(bounds: &SmartResize, size: Size, _: u32) -> Result<Size, geometry::Error> {
    let ((mut width, mut height), unit) = (geometry::sides(size)?, bounds.unit()?);
    if height < unit {
        (width, height) = ((width * unit / height).round_ties_even(), unit);
    }
    if width < unit {
        (width, height) = (unit, (height * unit / width).round_ties_even());
    }
    bounds.resize_as(size, (width, height), 1)
}
