//! What a caller can choose.

use std::{num::NonZeroUsize, path::PathBuf};

use encoding_core::{Dtype, Side};
use pixel_ops::{Alpha, Profile};
use strum::{Display, EnumString, VariantNames};
use text_encoder::Specials;

use crate::{
    Limits,
    family::{Spec, VideoSpec},
};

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
    /// The resized picture in the final layout, for normalising on the device.
    U8,
}

impl PixelType {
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

/// Bounds on the area at which Qwen2-VL and later, or PaddleOCR-VL, sees a picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PixelRange {
    /// `min_pixels`: smaller pictures are enlarged.
    pub min: Option<u64>,
    /// `max_pixels`: larger pictures are reduced.
    pub max: Option<u64>,
}

impl PixelRange {
    pub(crate) fn or(self, fallback: Self) -> Self {
        Self {
            min: self.min.or(fallback.min),
            max: self.max.or(fallback.max),
        }
    }

    /// The bound at fault and what is wrong with it, if anything is.
    pub(crate) fn fault(self, model_has_range: bool) -> Option<(&'static str, String)> {
        let given = [("min_pixels", self.min), ("max_pixels", self.max)];
        let mut given = given
            .into_iter()
            .filter_map(|(name, bound)| Some((name, bound?)));
        match (self.min, self.max) {
            _ if !model_has_range => given.next().map(|(name, _)| {
                (
                    name,
                    "applies only to Qwen2-VL and later, and to PaddleOCR-VL".into(),
                )
            }),
            (Some(min), Some(max)) if min > max => {
                Some(("min_pixels", format!("is {min}, above max_pixels of {max}")))
            }
            _ => given
                .find(|&(_, bound)| bound == 0)
                .map(|(name, _)| (name, "must not be 0".into())),
        }
    }
}

/// The highest `num_frames`, which bounds the work done before `max_video_frames` is checked.
pub(crate) const MAX_NUM_FRAMES: u32 = 1 << 20;
const MAX_FPS: f64 = 1000.0;

/// Which frames are taken of a video. With neither field, the model's config decides.
///
/// Give one of them. Only SmolVLM2 takes both, for which `num_frames` is the most.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Sampling {
    /// So many for each second.
    pub fps: Option<f64>,
    /// So many in all.
    pub num_frames: Option<u32>,
}

impl Sampling {
    /// The one field rules the other out, so `fallback` counts only if both are unset.
    pub(crate) fn or(self, fallback: Self) -> Self {
        if self == Self::default() {
            fallback
        } else {
            self
        }
    }

    /// The field at fault and what is wrong with it, if anything is.
    pub(crate) fn fault(self, takes_both: bool) -> Option<(&'static str, String)> {
        match (self.fps, self.num_frames) {
            (Some(fps), _) if !(fps > 0.0 && fps <= MAX_FPS) => Some((
                "fps",
                format!("is {fps}: it must be above 0 and at most {MAX_FPS}"),
            )),
            (_, Some(count)) if !(1..=MAX_NUM_FRAMES).contains(&count) => Some((
                "num_frames",
                format!("is {count}: it must be from 1 to {MAX_NUM_FRAMES}"),
            )),
            (Some(_), Some(_)) if !takes_both => {
                Some(("fps", "cannot go with num_frames; give one of them".into()))
            }
            _ => None,
        }
    }

    /// The same for a model with this video processor, or with none.
    pub(crate) fn fault_for(self, spec: Option<&VideoSpec>) -> Option<(&'static str, String)> {
        let Some(spec) = spec else {
            let name = self
                .fps
                .map(|_| "fps")
                .or(self.num_frames.map(|_| "num_frames"))?;
            return Some((name, "applies only to a model that takes video".into()));
        };
        self.fault(spec.caps_by_num_frames)
    }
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
