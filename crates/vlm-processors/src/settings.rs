//! The loose JSON of a model folder, read with the meanings that transformers gives it.
//!
//! An absent key takes the default of the transformers class. A `null` replaces that default, so
//! it switches a step off or leaves it without a value.

use std::{collections::HashMap, ops::RangeInclusive, path::PathBuf};

use pixel_ops::{Filter, Normalise, Size};
use serde_json::{Map, Value};
use text_encoder::Folder;

use crate::error::{Error, Result};

const MODEL: &str = "config.json";
pub(crate) const PROCESSOR: &str = "processor_config.json";
pub(crate) const IMAGE: &str = "preprocessor_config.json";
pub(crate) const TOKENIZER: &str = "tokenizer_config.json";
pub(crate) const IMAGE_CLASS: &str = "image_processor_type";

/// The sides, in pixels or patches, that a config may give.
pub(crate) const SIDES: RangeInclusive<u32> = 1..=16_384;

/// Keywords given to `from_pretrained` are saved with the tokenizer too, and transformers lets
/// these override the image processor's own on every call.
const IMAGE_KEYWORDS: [&str; 21] = [
    "crop_size",
    "default_to_square",
    "do_center_crop",
    "do_image_splitting",
    "do_normalize",
    "do_pad",
    "do_rescale",
    "do_resize",
    "image_grid_pinpoints",
    "image_mean",
    "image_std",
    "max_image_size",
    "max_pixels",
    "merge_size",
    "min_pixels",
    "pad_size",
    "patch_size",
    "resample",
    "rescale_factor",
    "size",
    "temporal_patch_size",
];

pub(crate) struct Settings {
    pub model: Section,
    pub processor: Section,
    pub image: Section,
    pub tokenizer: Section,
}

impl Settings {
    pub fn read(folder: &Folder) -> Result<Self> {
        let read = |name| {
            Ok::<_, Error>(Section::new(
                folder.path().join(name),
                folder.json(name)?.unwrap_or_default(),
            ))
        };
        let (model, processor, tokenizer) = (read(MODEL)?, read(PROCESSOR)?, read(TOKENIZER)?);
        let mut image = match processor.get("image_processor").and_then(Value::as_object) {
            Some(nested) => Section::new(processor.path.clone(), nested.clone()),
            None => read(IMAGE)?,
        };
        if !image.is_empty() && image.get(IMAGE_CLASS).is_none() {
            let class = match image.text("feature_extractor_type")? {
                Some(older) => Some(older.replace("FeatureExtractor", "ImageProcessor")),
                None => model.text(IMAGE_CLASS)?.map(String::from),
            };
            image.values.insert(IMAGE_CLASS.into(), class.into());
        }
        image.take_keywords(&tokenizer);
        Ok(Self {
            model,
            processor,
            image,
            tokenizer,
        })
    }

    /// Refuses a `key` of the processor that `config.json` gives another value at `model_key`.
    pub fn agree<T: PartialEq>(
        &self,
        (section, key): (&Section, &str),
        model_key: &str,
        meaning: impl Fn(&Value) -> T,
    ) -> Result<()> {
        match (section.get(key), self.model.get(model_key)) {
            (Some(ours), Some(theirs)) if meaning(ours) != meaning(theirs) => {
                Err(Error::Disagreement {
                    path: section.path_of(key),
                    key: key.into(),
                    ours: ours.to_string(),
                    theirs: theirs.to_string(),
                })
            }
            _ => Ok(()),
        }
    }

    pub fn agree_on_patch_size(&self, section: &Section) -> Result<()> {
        self.agree((section, "patch_size"), "vision_config.patch_size", whole)
    }
}

/// The settings of one part of a model. A key with dots reaches into nested objects.
pub(crate) struct Section {
    path: PathBuf,
    values: Map<String, Value>,
    /// The keys whose values another file changed.
    overridden: HashMap<&'static str, PathBuf>,
}

/// The ways in which a config writes a size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SizeRule {
    Exact(Size),
    ShortestEdge(u32),
    LongestEdge(u32),
}

impl Section {
    fn new(path: PathBuf, values: Map<String, Value>) -> Self {
        Self {
            path,
            values,
            overridden: HashMap::new(),
        }
    }

    fn take_keywords(&mut self, tokenizer: &Self) {
        if tokenizer.get("size").is_some() {
            self.values
                .retain(|key, _| key != "min_pixels" && key != "max_pixels");
        }
        for key in IMAGE_KEYWORDS {
            if let Some(value) = tokenizer.raw(key)
                && (!value.is_null() || key.starts_with("do_"))
                && self.raw(key) != Some(value)
            {
                self.values.insert(key.into(), value.clone());
                self.overridden.insert(key, tokenizer.path.clone());
            }
        }
    }

    /// For a key that transformers takes from the tokenizer in one step and from here in another.
    pub fn forbid_override(&self, key: &str) -> Result<()> {
        match self.overridden.contains_key(key) {
            true => {
                Err(self.refuse_value(key, format!("it must be as in {}", self.path.display())))
            }
            false => Ok(()),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.values.iter().map(|(key, value)| (key.as_str(), value))
    }

    fn raw(&self, key: &str) -> Option<&Value> {
        let mut steps = key.split('.');
        let first = self.values.get(steps.next()?)?;
        steps.try_fold(first, |value, step| value.get(step))
    }

    /// The value, unless it is absent or `null`.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.raw(key).filter(|value| !value.is_null())
    }

    pub fn is_null(&self, key: &str) -> bool {
        self.raw(key).is_some_and(Value::is_null)
    }

    fn path_of(&self, key: &str) -> PathBuf {
        key.split('.')
            .next()
            .and_then(|top| self.overridden.get(top))
            .unwrap_or(&self.path)
            .clone()
    }

    pub fn refuse(&self, key: &str, problem: impl Into<String>) -> Error {
        Error::Setting {
            path: self.path_of(key),
            key: key.into(),
            problem: problem.into(),
        }
    }

    /// Refuses the key's value, for a reason such as "must be even".
    pub fn refuse_value(&self, key: &str, reason: impl std::fmt::Display) -> Error {
        let found = self.raw(key).map_or("absent".into(), Value::to_string);
        self.refuse(key, format!("is {found:.200}: {reason}"))
    }

    /// The value as `read` understands it, else `default` if the key is absent.
    pub fn value<T>(
        &self,
        key: &str,
        default: Option<T>,
        expected: &str,
        read: impl FnOnce(&Value) -> Option<T>,
    ) -> Result<T> {
        self.raw(key)
            .map_or(default, read)
            .ok_or_else(|| self.refuse_value(key, format!("it must be {expected}")))
    }

    pub fn flag(&self, key: &str, default: bool) -> Result<bool> {
        self.value(key, Some(default), "true or false", |value| {
            value.as_bool().or(value.is_null().then_some(false))
        })
    }

    pub fn text(&self, key: &str) -> Result<Option<&str>> {
        self.get(key)
            .map(|value| {
                value
                    .as_str()
                    .ok_or_else(|| self.refuse_value(key, "it must be a string"))
            })
            .transpose()
    }

    pub fn number(
        &self,
        key: &str,
        default: Option<u32>,
        range: RangeInclusive<u32>,
    ) -> Result<u32> {
        let expected = format!("a whole number from {} to {}", range.start(), range.end());
        self.value(key, default, &expected, |value| whole_in(value, range))
    }

    /// A size. A bare number is a square if `square`, and otherwise the shortest edge.
    pub fn size(&self, key: &str, default: SizeRule, square: bool) -> Result<SizeRule> {
        let expected = format!(
            "a height and width, a shortest_edge or a longest_edge, from 1 to {}",
            SIDES.end()
        );
        self.value(key, Some(default), &expected, |value| {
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

pub(crate) type MeanStd = ([f64; 3], [f64; 3]);
pub(crate) const CLIP: MeanStd = (
    [0.48145466, 0.4578275, 0.40821073],
    [0.26862954, 0.26130258, 0.27577711],
);
pub(crate) const HALVES: MeanStd = ([0.5; 3], [0.5; 3]);

/// A whole number, which Python may have written as `3136.0`.
pub(crate) fn whole(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| {
        value
            .as_f64()
            .filter(|n| n.fract() == 0.0 && *n >= 0.0)
            .map(|n| n as u64)
    })
}

fn whole_in(value: &Value, range: RangeInclusive<u32>) -> Option<u32> {
    u32::try_from(whole(value)?)
        .ok()
        .filter(|number| range.contains(number))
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
