//! The model families. Each is a checked config, a geometry and a token layout.

mod idefics3;
mod llava;
mod llava_next;
mod qwen2_vl;
mod qwen_vl;
#[cfg(test)]
mod tests;

use std::{fmt::Debug, panic::RefUnwindSafe};

use encoding_core::ndarray::{Array2, ArrayD};
use pixel_ops::{Filter, Normalise, Profile, Size};

use crate::{PixelRange, error::Result, geometry, recipe::Recipe, settings::Settings};

/// Every family that takes images.
pub(crate) const FAMILIES: [&Spec; 7] = [
    &qwen2_vl::SPEC,
    &llava_next::LLAVA_NEXT,
    &llava_next::GRANITE_4,
    &llava_next::ONE_VISION,
    &llava::SPEC,
    &idefics3::SPEC,
    &qwen_vl::SPEC,
];

/// Any model that has a tokenizer and nothing else.
pub(crate) const TEXT_ONLY: Spec = Spec {
    name: "Text only",
    processor_classes: &[],
    model_types: &[],
    image_processors: &[],
    image_token: "<image>",
    fixed_tokens: &[],
    needed_tokens: &[],
    grounding_tokens: &[],
    template: None,
    strings_as_parts: false,
    profile: Profile::Torchvision,
    takes_pixel_range: false,
    positions: Positions::Plain,
    token_types: None,
    load: None,
};

/// What an item of a chat is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Image,
}

impl Kind {
    /// The value of its fill tokens in [`Spec::token_types`], where text is 0.
    pub fn type_id(self) -> i64 {
        match self {
            Self::Image => 1,
        }
    }

    /// What is wrong with an item of this kind, for a model that has none.
    pub fn not_taken(self) -> &'static str {
        match self {
            Self::Image => "is an image, and this model takes text only",
        }
    }
}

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
    /// Whether string content reaches the template as one part.
    pub strings_as_parts: bool,
    pub profile: Profile,
    /// Whether it takes `min_pixels` and `max_pixels`.
    pub takes_pixel_range: bool,
    pub positions: Positions,
    /// The name of the tensor that tells each kind's fill tokens from text, if it has one.
    pub token_types: Option<&'static str>,
    /// Reads its image settings, if it takes images.
    pub load: Option<fn(&Settings) -> Result<Vision>>,
}

impl Spec {
    /// What most families have in common.
    const fn new(name: &'static str, load: fn(&Settings) -> Result<Vision>) -> Self {
        Self {
            name,
            load: Some(load),
            ..TEXT_ONLY
        }
    }
}

/// How a model numbers its tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Positions {
    /// One after another.
    Plain,
    /// In time, height and width, over which an item spreads by its grid.
    Grid,
}

/// A model's checked settings for one kind of item.
#[derive(Debug)]
pub(crate) struct Vision {
    pub family: Box<dyn Family>,
    pub filter: Filter,
    pub normalise: Normalise,
    /// The name of the tensor that holds the pixels.
    pub tensor: &'static str,
    pub stacking: Stacking,
    /// The name of the tensor that tells real pixels from the stack's padding, if there is one.
    pub mask: Option<&'static str>,
    pub unscaled: Unscaled,
    /// The token that is repeated for an item's features, if it is not the placeholder.
    pub fill_token: Option<&'static str>,
}

impl Vision {
    /// What most families have in common.
    pub fn new(family: impl Family + 'static, filter: Filter, normalise: Normalise) -> Self {
        Self {
            family: Box::new(family),
            filter,
            normalise,
            tensor: "pixel_values",
            stacking: Stacking::Flat,
            mask: None,
            unscaled: Unscaled::Bytes,
            fill_token: None,
        }
    }
}

/// The type in which transformers gives pixels that are neither rescaled nor normalised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unscaled {
    Bytes,
    Floats,
    /// Floats from the Pillow backend, which cuts patches in NumPy, and bytes from torchvision's.
    FloatsFromPillow,
}

/// How the tiles or patches of a batch's items make up their tensor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stacking {
    /// `[cells, ..]`: one after another.
    Flat,
    /// `[images, most cells of an image, ..]`, padded with zeros.
    ByImage,
    /// `[rows, most cells of a row, ..]`, padded with zeros.
    ByRow,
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

/// A planned row refers to its family, and may cross threads and `catch_unwind`: hence the bounds.
pub(crate) trait Family: Debug + Send + Sync + RefUnwindSafe {
    /// What transformers makes of the picture.
    fn recipe(&self, subject: &Subject) -> Result<Recipe, geometry::Error>;

    /// Other recipes that the model would accept, for a budget to choose from, in any order.
    fn alternatives(&self, _subject: &Subject) -> Vec<Recipe> {
        Vec::new()
    }

    /// The small tensors that tell the model how to read the pixels of a batch's items.
    fn tables(&self, _items: &[(&Subject, &Recipe)]) -> Vec<Table> {
        Vec::new()
    }
}

/// A named tensor of whole numbers.
pub(crate) type Table = (&'static str, ArrayD<i64>);

/// A table with a row for each item.
fn per_item<const N: usize>(
    name: &'static str,
    items: &[(&Subject, &Recipe)],
    row: impl Fn(&Subject, &Recipe) -> [u32; N],
) -> Table {
    let rows = items
        .iter()
        .map(|(subject, recipe)| row(subject, recipe).map(i64::from));
    (name, Array2::from(Vec::from_iter(rows)).into_dyn())
}
