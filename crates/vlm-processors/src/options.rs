//! What a caller can choose.

use std::{any::TypeId, num::NonZeroUsize, path::PathBuf};

use encoding_core::{
    Dtype, Side,
    half::{bf16, f16},
};
use pixel_ops::{Alpha, Profile};
use strum::{Display, EnumString, VariantNames};
use text_encoder::Specials;

use crate::{Limits, PixelRange, Sampling, family::Spec};

/// The type of the values in `pixel_values`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum PixelType {
    /// What transformers gives for most models.
    F32,
    /// The `f32` rounded to the nearest bfloat16.
    Bf16,
    /// The `f32` rounded to the nearest float16.
    F16,
    /// The resized image in the final layout, for normalising on the device.
    U8,
}

impl PixelType {
    pub(crate) fn is<T: 'static>(self) -> bool {
        TypeId::of::<T>()
            == match self {
                Self::F32 => TypeId::of::<f32>(),
                Self::Bf16 => TypeId::of::<bf16>(),
                Self::F16 => TypeId::of::<f16>(),
                Self::U8 => TypeId::of::<u8>(),
            }
    }

    pub(crate) fn dtype(self) -> Dtype {
        match self {
            Self::F32 => Dtype::F32,
            Self::Bf16 => Dtype::Bf16,
            Self::F16 => Dtype::F16,
            Self::U8 => Dtype::U8,
        }
    }
}

/// What happens to a chat that is longer than [`Options::max_tokens`]. An image is never cut.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Overflow {
    /// It is refused.
    #[default]
    Error,
    /// Its images get the largest grids or tilings that fit. A video gets a lower resolution, and
    /// then fewer frames.
    ShrinkImages,
    /// Its oldest exchanges go, with their images and videos. System messages and the last exchange stay.
    DropTurns,
    /// Its latest exchanges go, with their images and videos. The first exchange stays.
    DropLastTurns,
}

/// Which of the assistant's turns [`Options::labels`] covers, unless they opt out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum LabelTurns {
    /// Every one.
    #[default]
    All,
    /// The last one alone.
    Last,
}

/// How a [`Processor`](crate::Processor) treats requests. The default is what transformers does.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The type of `pixel_values`. By default transformers': `f32`, but `bf16` for Llama 4, and
    /// mostly `u8` for a model that neither rescales nor normalises.
    pub dtype: Option<PixelType>,
    /// Whose pixel arithmetic to match for images. By default torchvision's, and Pillow's for Qwen-VL.
    pub resampler: Option<Profile>,
    /// What becomes of transparency.
    pub alpha: Alpha,
    /// Replaces the model's `min_pixels` and `max_pixels`.
    pub pixels: PixelRange,
    /// Which frames are taken of a video.
    pub sampling: Sampling,
    /// The `ffmpeg` that decodes video files. By default the one on `PATH`.
    pub ffmpeg: Option<PathBuf>,
    /// The `ffprobe` that measures them. By default the one beside `ffmpeg`.
    pub ffprobe: Option<PathBuf>,
    /// Where shorter rows are padded. By default where transformers pads them.
    pub padding_side: Option<Side>,
    /// Pads rows to at least this length.
    pub pad_to: Option<usize>,
    /// Pads rows to a multiple of this length.
    pub pad_to_multiple_of: Option<NonZeroUsize>,
    /// The token to pad with. By default the tokenizer's; many text-only models have none.
    pub pad_token: Option<String>,
    /// The special tokens that count when a request holds them. Grounding markers always do.
    pub allow_special: Specials,
    /// The most tokens that a row may have, before padding.
    pub max_tokens: Option<usize>,
    /// What happens to a longer one.
    pub overflow: Overflow,
    /// Adds `labels`: -100 except for the assistant's words and the token that ends each turn.
    pub labels: bool,
    /// The turns that get them. One whose `weight` in [`Message::fields`](crate::Message::fields)
    /// is 0 never does.
    pub label_turns: LabelTurns,
    /// Adds `position_ids`, and `rope_deltas` for a model that numbers its tokens on three axes.
    pub positions: bool,
    /// The most threads that one call uses. By default one for each core.
    pub threads: Option<NonZeroUsize>,
    /// What a request may cost.
    pub limits: Limits,
}

impl Options {
    /// An option that has no meaning for a family, or no valid value, and what is wrong with it.
    pub(crate) fn unfit_for(&self, spec: &Spec) -> Option<(&'static str, String)> {
        let for_text = [
            ("labels", self.labels),
            ("positions", self.positions),
            ("max_tokens", self.max_tokens.is_some()),
        ];
        if let Some((name, _)) = for_text.into_iter().find(|it| it.1 && !spec.takes_text) {
            return Some((
                name,
                "cannot go with a model that takes images alone".into(),
            ));
        }
        match self.resampler {
            Some(profile) if profile != Profile::Torchvision && !spec.has_pillow_backend => {
                let problem = format!(
                    "is {profile}, but transformers has only torchvision for {}",
                    spec.name
                );
                Some(("resampler", problem))
            }
            _ => self.pixels.fault(spec.takes_pixel_range()),
        }
    }

    /// Each option that is set and can change a tensor, by its name, as text.
    #[doc(hidden)]
    pub fn settings(&self) -> impl Iterator<Item = (&'static str, String)> {
        fn text(value: Option<impl ToString>) -> Option<String> {
            value.map(|value| value.to_string())
        }
        // There is no `..`, so that a new option does not compile until it is listed or left out.
        let Self {
            dtype,
            resampler,
            alpha,
            pixels: PixelRange { min, max },
            sampling: Sampling { fps, num_frames },
            ffmpeg: _,
            ffprobe: _,
            padding_side,
            pad_to,
            pad_to_multiple_of,
            pad_token,
            allow_special,
            max_tokens,
            overflow,
            labels,
            label_turns,
            positions,
            threads: _,
            limits: _,
        } = self.clone();
        let allow_special = match allow_special {
            Specials::None => None,
            Specials::All => Some("all".into()),
            Specials::Only(tokens) => Some(Vec::from_iter(tokens).join(",")),
        };
        // A stored dataset that does not name an option has its default.
        let label_turns = Some(label_turns).filter(|&turns| turns != LabelTurns::All);
        let settings = [
            ("dtype", text(dtype)),
            ("resampler", text(resampler)),
            ("alpha", text(Some(alpha))),
            ("min_pixels", text(min)),
            ("max_pixels", text(max)),
            ("fps", text(fps)),
            ("num_frames", text(num_frames)),
            ("padding_side", text(padding_side)),
            ("pad_to", text(pad_to)),
            ("pad_to_multiple_of", text(pad_to_multiple_of)),
            ("pad_token", pad_token),
            ("allow_special", allow_special),
            ("max_tokens", text(max_tokens)),
            ("overflow", text(Some(overflow))),
            ("labels", text(Some(labels))),
            ("label_turns", text(label_turns)),
            ("positions", text(Some(positions))),
        ];
        (settings.into_iter()).filter_map(|(name, value)| Some((name, value?)))
    }
}
