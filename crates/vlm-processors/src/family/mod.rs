//! The model families. Each is a checked config, a geometry and a token layout.

mod idefics3;
mod llava;
mod llava_next;
mod qwen2_vl;
mod qwen_vl;

use std::fmt::Debug;

use encoding_core::Batch;
use pixel_ops::{Filter, Normalise, Profile, Size};

use crate::{
    PixelRange, PlannedImage, error::Result, geometry, recipe::Recipe, settings::Settings,
};

/// Every family there is.
pub(crate) const FAMILIES: [&Spec; 7] = [
    &qwen2_vl::SPEC,
    &llava_next::LLAVA_NEXT,
    &llava_next::GRANITE_4,
    &llava_next::ONE_VISION,
    &llava::SPEC,
    &idefics3::SPEC,
    &qwen_vl::SPEC,
];

/// What is true of a family whatever its config says.
#[derive(Debug)]
pub(crate) struct Spec {
    pub name: &'static str,
    pub processor_classes: &'static [&'static str],
    pub model_types: &'static [&'static str],
    /// The `image_processor_type`s it can stand in for, without `Fast` or `Pil`.
    pub image_processors: &'static [&'static str],
    /// The placeholder, unless the folder names another.
    pub image_token: &'static str,
    /// The tokenizer's names for tokens that a folder may not change, each with its text.
    pub fixed_tokens: &'static [(&'static str, &'static str)],
    /// Tokens that transformers would add to a vocabulary that lacked them.
    pub needed_tokens: &'static [&'static str],
    /// Special tokens that count even when a user types them.
    pub grounding_tokens: &'static [&'static str],
    /// The chat template of a family whose folders have none.
    pub template: Option<&'static str>,
    pub profile: Profile,
    /// Whether it takes `min_pixels` and `max_pixels`.
    pub has_pixel_range: bool,
    /// Whether image tokens have positions by row and column, and `mm_token_type_ids` mark them.
    pub has_grid_positions: bool,
    pub load: fn(&Settings) -> Result<Vision>,
}

impl Spec {
    /// What most families have in common.
    const fn new(name: &'static str, load: fn(&Settings) -> Result<Vision>) -> Self {
        Self {
            name,
            processor_classes: &[],
            model_types: &[],
            image_processors: &[],
            image_token: "<image>",
            fixed_tokens: &[],
            needed_tokens: &[],
            grounding_tokens: &[],
            template: None,
            profile: Profile::Torchvision,
            has_pixel_range: false,
            has_grid_positions: false,
            load,
        }
    }
}

/// A model's checked image settings.
#[derive(Debug)]
pub(crate) struct Vision {
    pub family: Box<dyn Family>,
    pub filter: Filter,
    pub normalise: Normalise,
    pub stacking: Stacking,
}

/// How the tiles or patches of a batch's images make up `pixel_values`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stacking {
    /// `[cells, ..]`: one after another.
    Flat,
    /// `[images, most cells of an image, ..]`, padded with zeros.
    ByImage,
    /// `[rows, most cells of a row, ..]`, padded with zeros, with or without `pixel_attention_mask`.
    ByRow { mask: bool },
}

impl Stacking {
    pub fn has_mask(self) -> bool {
        self == Self::ByRow { mask: true }
    }
}

/// A picture to be planned, and what else its recipe can depend on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Subject {
    pub size: Size,
    pub pixels: PixelRange,
    /// The number of images in its chat, itself included.
    pub images_in_chat: usize,
    pub profile: Profile,
}

pub(crate) trait Family: Debug + Send + Sync {
    /// What transformers makes of the picture.
    fn recipe(&self, subject: &Subject) -> Result<Recipe, geometry::Error>;

    /// Other recipes that the model would accept, for a budget to choose from, in any order.
    fn alternatives(&self, _subject: &Subject) -> Vec<Recipe> {
        Vec::new()
    }

    /// Adds the tensors that tell the model how to read `pixel_values`.
    fn describe(&self, _images: &[&PlannedImage], _batch: &mut Batch) {}
}

/// A table with a row for each image.
fn per_image<const N: usize>(
    images: &[&PlannedImage],
    row: impl Fn(&PlannedImage) -> [u32; N],
) -> encoding_core::ndarray::Array2<i64> {
    images
        .iter()
        .map(|image| row(image).map(i64::from))
        .collect::<Vec<_>>()
        .into()
}
