//! What a caller can choose.

use std::num::NonZeroUsize;

use encoding_core::{Dtype, Side};
use pixel_ops::{Alpha, Profile};
use strum::{Display, EnumString, VariantNames};
use text_encoder::{RenderOptions, Specials};

use crate::{
    error::{Error, Result},
    family::Spec,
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
    /// Its images get the largest grids or tilings that fit.
    ShrinkImages,
    /// Its oldest exchanges go, with their images. System messages and the last exchange stay.
    DropTurns,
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

/// How a [`Processor`](crate::Processor) treats requests. The default is what transformers does.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The type of `pixel_values`. By default transformers': `f32`, but `bf16` for Llama 4, and
    /// mostly `u8` for a model that neither rescales nor normalises.
    pub dtype: Option<PixelType>,
    /// Whose pixel arithmetic to match. By default torchvision's, and Pillow's for Qwen-VL.
    pub resampler: Option<Profile>,
    /// What becomes of transparency.
    pub alpha: Alpha,
    /// Replaces the model's `min_pixels` and `max_pixels`.
    pub pixels: PixelRange,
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
            padding_side,
            pad_to,
            pad_to_multiple_of,
            pad_token,
            allow_special,
            max_tokens,
            overflow,
            labels,
            positions,
            threads: _,
            limits: _,
        } = self.clone();
        let allow_special = match allow_special {
            Specials::None => None,
            Specials::All => Some("all".into()),
            Specials::Only(tokens) => Some(Vec::from_iter(tokens).join(",")),
        };
        let settings = [
            ("dtype", text(dtype)),
            ("resampler", text(resampler)),
            ("alpha", text(Some(alpha))),
            ("min_pixels", text(min)),
            ("max_pixels", text(max)),
            ("padding_side", text(padding_side)),
            ("pad_to", text(pad_to)),
            ("pad_to_multiple_of", text(pad_to_multiple_of)),
            ("pad_token", pad_token),
            ("allow_special", allow_special),
            ("max_tokens", text(max_tokens)),
            ("overflow", text(Some(overflow))),
            ("labels", text(Some(labels))),
            ("positions", text(Some(positions))),
        ];
        (settings.into_iter()).filter_map(|(name, value)| Some((name, value?)))
    }
}

/// What a request may cost. Each is checked before the memory is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The limits on each image.
    pub image: pixel_ops::Limits,
    /// Images in a request: 1,024.
    pub max_images: u64,
    /// Bytes of text in a request, tools included: 16 MiB.
    pub max_text_bytes: u64,
    /// Bytes of tensors from one call: 4 GiB.
    pub max_output_bytes: u64,
    /// The chat template's work and output: see [`RenderOptions::max_steps`].
    pub max_template_steps: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            image: pixel_ops::Limits::default(),
            max_images: 1024,
            max_text_bytes: 16 << 20,
            max_output_bytes: 4 << 30,
            max_template_steps: RenderOptions::default().max_steps,
        }
    }
}

impl Limits {
    /// The names that [`Self::set`] takes, which are those that refusals mention.
    pub const NAMES: &[&str] = &[
        "max_image_pixels",
        "max_image_side",
        "max_image_bytes",
        "max_scans",
        "max_metadata_bytes",
        "max_images",
        "max_text_bytes",
        "max_output_bytes",
        "max_template_steps",
    ];

    /// Sets a limit by name.
    pub fn set(&mut self, name: &str, value: u64) -> Result<()> {
        match name {
            "max_image_pixels" => self.image.max_image_pixels = value,
            "max_image_side" => self.image.max_image_side = value,
            "max_image_bytes" => self.image.max_image_bytes = value,
            "max_scans" => self.image.max_scans = value.try_into().unwrap_or(u32::MAX),
            "max_metadata_bytes" => self.image.max_metadata_bytes = value,
            "max_images" => self.max_images = value,
            "max_text_bytes" => self.max_text_bytes = value,
            "max_output_bytes" => self.max_output_bytes = value,
            "max_template_steps" => self.max_template_steps = value,
            _ => {
                let problem = format!("has no {name:?}; there are {}", Self::NAMES.join(", "));
                return Err(Error::Option {
                    name: "limits",
                    problem,
                });
            }
        }
        Ok(())
    }

    pub(crate) fn check_request(&self, images: usize, text_bytes: usize) -> Result<()> {
        check("max_images", "images", images as u64, self.max_images)?;
        check(
            "max_text_bytes",
            "bytes of text",
            text_bytes as u64,
            self.max_text_bytes,
        )
    }

    /// A low limit on a request's own text does not reach what its images are replaced with.
    pub(crate) fn check_markers(&self, bytes: u64) -> Result<()> {
        let limit = self.max_text_bytes.max(Self::default().max_text_bytes);
        check("max_text_bytes", "bytes of image markers", bytes, limit)
    }

    pub(crate) fn check_output(&self, bytes: u64) -> Result<()> {
        check(
            "max_output_bytes",
            "bytes of output",
            bytes,
            self.max_output_bytes,
        )
    }
}

fn check(name: &'static str, unit: &'static str, found: u64, limit: u64) -> Result<()> {
    if found > limit {
        Err(Error::Limit {
            name,
            unit,
            found,
            limit,
        })
    } else {
        Ok(())
    }
}
