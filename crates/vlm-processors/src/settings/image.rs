//! The settings that most image processors have.

use std::ops::RangeInclusive;

use pixel_ops::{Filter, Normalise, Size};
use serde_json::Value;

use super::section::{Section, whole, whole_in};
use crate::error::{Error, Result};

/// The sides, in pixels or patches, that a config may give.
pub(crate) const SIDES: RangeInclusive<u32> = 1..=16_384;

pub(crate) type MeanStd = ([f64; 3], [f64; 3]);
pub(crate) const CLIP: MeanStd = (
    [0.48145466, 0.4578275, 0.40821073],
    [0.26862954, 0.26130258, 0.27577711],
);
pub(crate) const HALVES: MeanStd = ([0.5; 3], [0.5; 3]);

/// The ways in which a config writes a size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SizeRule {
    Exact(Size),
    ShortestEdge(u32),
    LongestEdge(u32),
}

impl Section {
    /// A size. A bare number is a square if `square`, and otherwise the shortest edge.
    pub fn size(
        &self,
        key: &str,
        default: impl Into<Option<SizeRule>>,
        square: bool,
    ) -> Result<SizeRule> {
        let expected = format!(
            "a height and width, a shortest_edge or a longest_edge, from 1 to {}",
            SIDES.end()
        );
        self.value(key, default.into(), &expected, |value| {
            let edge = |name| whole_in(value.get(name)?, SIDES);
            let given = value
                .as_object()
                .map(|sides| sides.values().filter(|side| !side.is_null()).count());
            match given {
                Some(2) => Some(SizeRule::Exact(Size::new(edge("width")?, edge("height")?))),
                Some(1) => edge("shortest_edge")
                    .map(SizeRule::ShortestEdge)
                    .or(edge("longest_edge").map(SizeRule::LongestEdge)),
                Some(_) => None,
                None if value.is_array() => height_and_width(value).map(SizeRule::Exact),
                None if square => whole_in(value, SIDES)
                    .map(Size::square)
                    .map(SizeRule::Exact),
                None => whole_in(value, SIDES).map(SizeRule::ShortestEdge),
            }
        })
    }

    /// A size that must be a height and a width, and whose bare number is a square by default.
    pub fn exact_size(&self, key: &str, default: Size) -> Result<Size> {
        let square = self.flag("default_to_square", true)?;
        match self.size(key, SizeRule::Exact(default), square)? {
            SizeRule::Exact(size) => Ok(size),
            _ => Err(self.refuse_value(key, "it needs a height and a width")),
        }
    }

    /// `resample`, by Pillow's numbers.
    pub fn filter(&self, default: Filter) -> Result<Filter> {
        self.value(
            "resample",
            Some(default),
            "1 (Lanczos), 2 (bilinear) or 3 (bicubic)",
            |value| match whole(value)? {
                1 => Some(Filter::Lanczos),
                2 => Some(Filter::Bilinear),
                3 => Some(Filter::Bicubic),
                _ => None,
            },
        )
    }

    /// Rescaling and normalising, given the class's mean and standard deviation.
    pub fn normalise(&self, (mean, std): MeanStd) -> Result<Normalise> {
        let usable = |number: &f64| (*number as f32).is_normal();
        let rescale = || {
            self.value(
                "rescale_factor",
                Some(1.0 / 255.0),
                "a number other than 0",
                |v| v.as_f64().filter(usable),
            )
        };
        let mean_std = || {
            let read = |value: &Value| channels(value).filter(|std| std.iter().all(usable));
            Ok::<_, Error>((
                self.mean(mean)?,
                self.value(
                    "image_std",
                    Some(std),
                    "one or three numbers other than 0",
                    read,
                )?,
            ))
        };
        Ok(Normalise {
            rescale: self.flag("do_rescale", true)?.then(rescale).transpose()?,
            mean_std: self
                .flag("do_normalize", true)?
                .then(mean_std)
                .transpose()?,
        })
    }

    pub fn mean(&self, default: [f64; 3]) -> Result<[f64; 3]> {
        self.value(
            "image_mean",
            Some(default),
            "one or three numbers",
            channels,
        )
    }
}

/// `[height, width]`.
pub(crate) fn height_and_width(value: &Value) -> Option<Size> {
    let [height, width] = value.as_array()?.as_slice() else {
        return None;
    };
    Some(Size::new(whole_in(width, SIDES)?, whole_in(height, SIDES)?))
}

fn channels(value: &Value) -> Option<[f64; 3]> {
    let finite = |value: &Value| value.as_f64().filter(|&number| (number as f32).is_finite());
    match value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
    {
        [all] => Some([finite(all)?; 3]),
        [red, green, blue] => Some([finite(red)?, finite(green)?, finite(blue)?]),
        _ => None,
    }
}
