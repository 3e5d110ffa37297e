//! What is true of a family whatever its config says.

use std::ops::Range;

use pixel_ops::Profile;

use super::{VideoSpec, Vision};
use crate::{error::Result, settings::Settings};

/// Any model that has a tokenizer and nothing else.
pub(crate) const TEXT_ONLY: Spec = Spec {
    name: "Text only",
    processor_classes: &[],
    model_types: &[],
    image_processors: &[],
    settings: &[],
    ignored_settings: &[],
    image_token: "<image>",
    fixed_tokens: &[],
    needed_tokens: &[],
    added_tokens: &[],
    grounding_tokens: &[],
    template: None,
    strings_as_parts: false,
    profile: Profile::Torchvision,
    has_pillow_backend: true,
    takes_text: true,
    calls: Calls::USUAL,
    positions: Positions::Plain,
    token_types: None,
    shares_keywords: false,
    looks_ahead: |_| false,
    load: None,
    video: |_| None,
};

/// What an item of a chat is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Image,
    Video,
}

impl Kind {
    pub const ALL: [Self; 2] = [Self::Image, Self::Video];

    /// The value of its fill tokens in [`Spec::token_types`], where text is 0.
    pub fn type_id(self) -> i64 {
        match self {
            Self::Image => 1,
            Self::Video => 2,
        }
    }

    /// How many of a prompt's placeholders are of this kind.
    pub fn count_in(self, placeholders: &[(Range<usize>, Self)]) -> usize {
        placeholders.iter().filter(|it| it.1 == self).count()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Image => "image",
            Self::Video => "video",
        }
    }

    pub fn with_article(self) -> &'static str {
        match self {
            Self::Image => "an image",
            Self::Video => "a video",
        }
    }
}

/// The settings that every image processor and video processor has.
pub(super) const COMMON_SETTINGS: &[&str] = &[
    "do_convert_rgb",
    "do_normalize",
    "do_rescale",
    "image_mean",
    "image_std",
    "resample",
    "rescale_factor",
];

#[derive(Debug)]
pub(crate) struct Spec {
    pub name: &'static str,
    pub processor_classes: &'static [&'static str],
    pub model_types: &'static [&'static str],
    /// The `image_processor_type`s it can stand in for, without `Fast` or `Pil`.
    pub image_processors: &'static [&'static str],
    /// The image settings that a call or a request may give, beside those that all families have.
    pub settings: &'static [&'static str],
    /// Keys of the image processor's file that have no effect on a call of the processor.
    pub ignored_settings: &'static [&'static str],
    /// The placeholder, unless the folder names another.
    pub image_token: &'static str,
    /// The tokenizer's names for tokens that a folder may not change, each with its text.
    pub fixed_tokens: &'static [(&'static str, &'static str)],
    /// Markers that the model cannot do without.
    pub needed_tokens: &'static [&'static str],
    /// Special tokens that transformers adds to a vocabulary that lacks them.
    pub added_tokens: &'static [&'static str],
    /// Special tokens that count even when a user types them.
    pub grounding_tokens: &'static [&'static str],
    /// The chat template of a family whose folders have none.
    pub template: Option<&'static str>,
    /// Whether string content reaches the template as one part.
    pub strings_as_parts: bool,
    pub profile: Profile,
    /// Whether transformers can process its images with Pillow too.
    pub has_pillow_backend: bool,
    pub takes_text: bool,
    pub calls: Calls,
    pub positions: Positions,
    /// The name of the tensor that tells each kind's fill tokens from text, if it has one.
    pub token_types: Option<&'static str>,
    /// Whether the model hands the keywords of its call on to its image encoder, whose attention
    /// would then take the boundaries of a packed line for its own.
    pub shares_keywords: bool,
    /// Whether the tokens of an item attend to its later ones.
    pub looks_ahead: fn(&Settings) -> bool,
    /// Reads its image settings, if it takes images.
    pub load: Option<fn(&Settings) -> Result<Vision>>,
    /// Its video processor for a folder with these settings, if video is supported.
    pub video: fn(&Settings) -> Option<&'static VideoSpec>,
}

impl Spec {
    /// What most families have in common.
    pub(super) const fn new(name: &'static str, load: fn(&Settings) -> Result<Vision>) -> Self {
        Self {
            name,
            load: Some(load),
            ..TEXT_ONLY
        }
    }

    /// The name of each image setting that a call or a request may give.
    pub fn all_settings(&self) -> impl Iterator<Item = &'static str> + use<> {
        let common = if self.image_processors.is_empty() {
            &[]
        } else {
            COMMON_SETTINGS
        };
        self.settings.iter().chain(common).copied()
    }

    /// Whether it takes `min_pixels` and `max_pixels`.
    pub fn takes_pixel_range(&self) -> bool {
        self.settings.contains(&"max_pixels")
    }
}

/// What the processor's class in transformers assumes of a call that does not say.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Calls {
    /// `padding_side="left"`, unless the tokenizer's files give a side.
    pub pad_left: bool,
    /// `padding=True`.
    pub pad: bool,
    pub add_special_tokens: bool,
    /// `return_tensors="pt"`.
    pub return_torch: bool,
    /// Images without text get prompts of their placeholders.
    pub write_prompts: bool,
}

impl Calls {
    pub const USUAL: Self = Self {
        pad_left: false,
        pad: false,
        add_special_tokens: true,
        return_torch: false,
        write_prompts: false,
    };
}

/// How a model numbers its tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Positions {
    /// One after another.
    Plain,
    /// In time, height and width, over which an item spreads by its grid.
    Grid,
}
