//! The loose JSON of a model folder, read with the meanings that transformers gives it.
//!
//! An absent key takes the default of the transformers class. A `null` replaces that default, so
//! it switches a step off or leaves it without a value.

mod configs;
pub(crate) mod identify;
mod image;
pub(crate) mod requested;
mod section;

use std::{collections::BTreeMap, path::Path, sync::Arc};

use serde_json::Value;

pub(crate) use self::{
    configs::Configs,
    image::{CLIP, HALVES, MeanStd, SIDES, SizeRule, height_and_width},
    section::{Section, whole},
};
use crate::{
    error::{Error, Result},
    family::Spec,
};

const MODEL: &str = "config.json";
pub(crate) const PROCESSOR: &str = "processor_config.json";
pub(crate) const IMAGE: &str = "preprocessor_config.json";
pub(crate) const VIDEO: &str = "video_preprocessor_config.json";
pub(crate) const TOKENIZER: &str = "tokenizer_config.json";
/// What stands for a file where a setting comes from a request.
pub(crate) const REQUEST: &str = "mm_processor_kwargs";
pub(crate) const IMAGE_CLASS: &str = "image_processor_type";
pub(crate) const VIDEO_CLASS: &str = "video_processor_type";

/// Cheap to clone, so that a request can have its own.
#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub model: Section,
    pub processor: Section,
    /// The image processor's, or in the settings [for videos](Self::for_videos) the video processor's.
    pub image: Section,
    pub tokenizer: Section,
    /// The tokenizer's named tokens, once it is loaded.
    tokens: Option<Arc<BTreeMap<String, String>>>,
}

impl Settings {
    pub fn read(folder: &(impl Configs + ?Sized)) -> Result<Self> {
        let read = |name| folder.section(name);
        let (model, processor, tokenizer) = (read(MODEL)?, read(PROCESSOR)?, read(TOKENIZER)?);
        let mut image = match processor.get("image_processor").and_then(Value::as_object) {
            Some(nested) => Section::new(processor.path().into(), nested.clone()),
            None => read(IMAGE)?,
        };
        if !image.is_empty() && image.get(IMAGE_CLASS).is_none() {
            let class = match image.text("feature_extractor_type")? {
                Some(older) => Some(older.replace("FeatureExtractor", "ImageProcessor")),
                None => model.text(IMAGE_CLASS)?.map(String::from),
            };
            image.set(IMAGE_CLASS, class.into());
        }
        Ok(Self {
            model,
            processor,
            image,
            tokenizer,
            tokens: None,
        })
    }

    /// The same with the video processor's settings, from the first place that has any.
    pub fn for_videos(&self, folder: &(impl Configs + ?Sized)) -> Result<Self> {
        let nested = self
            .processor
            .get("video_processor")
            .and_then(Value::as_object);
        let (name, values) = match nested {
            Some(nested) => (PROCESSOR, nested.clone()),
            None => match folder.object(VIDEO)? {
                Some(values) => (VIDEO, values),
                None => (IMAGE, folder.object(IMAGE)?.unwrap_or_default()),
            },
        };
        Ok(Self {
            image: Section::new(folder.folder().join(name), values),
            ..self.clone()
        })
    }

    /// The key that names the family, and its value: the first `processor_class` in the order that
    /// transformers looks, else `model_type`.
    pub fn family_name(&self) -> Option<(&'static str, &str)> {
        let sections = [&self.processor, &self.image, &self.tokenizer, &self.model];
        let classes = sections.map(|section| (section, "processor_class"));
        (classes.into_iter().chain([(&self.model, "model_type")]))
            .find_map(|(section, key)| Some((key, section.get(key)?.as_str()?)))
    }

    /// Makes the image settings those that a call of this family's processor has.
    pub fn adapt_to(&mut self, spec: &Spec) -> Result<()> {
        identify::check_image_processor(self, spec)?;
        self.image.remove(spec.ignored_settings);
        if spec.takes_text {
            self.take_saved_keywords(spec.all_settings());
        }
        Ok(())
    }

    /// Keywords given to `from_pretrained` are saved with the tokenizer too, and transformers lets
    /// these override an image or video processor's own on every call. A `null` counts only for a switch.
    pub fn take_saved_keywords(&mut self, names: impl Iterator<Item = &'static str>) {
        let tokenizer = self.tokenizer.clone();
        let saved = |key| Some((key, tokenizer.raw(key)?.clone()));
        let counts = |(key, value): &(&str, Value)| !value.is_null() || key.starts_with("do_");
        let keywords = names.filter_map(saved).filter(counts);
        self.take_keywords(tokenizer.path(), keywords.collect());
    }

    /// Lets the keywords of a call, which come from `origin`, override the image processor's own.
    pub fn take_keywords(&mut self, origin: &Path, keywords: Vec<(&'static str, Value)>) {
        if keywords.iter().any(|&(key, _)| key == "size") {
            self.image.remove(&["min_pixels", "max_pixels"]);
        }
        for (key, value) in keywords {
            self.image.overrule(key, value, origin);
        }
    }

    /// The image processor's class, by the name that both backends share.
    pub fn image_class(&self) -> Result<Option<&str>> {
        let class = self.image.text(IMAGE_CLASS)?;
        Ok(class.map(|class| class.trim_end_matches("Fast").trim_end_matches("Pil")))
    }

    #[cfg(feature = "processor")]
    pub fn take_tokens(&mut self, tokenizer: &text_encoder::Tokenizer) {
        let named = tokenizer.named_tokens();
        let named = named.map(|(name, it)| (name.into(), it.into()));
        self.tokens = Some(Arc::new(named.collect()));
    }

    /// The token that the tokenizer knows by this name.
    pub fn named_token(&self, name: &str) -> Option<&str> {
        self.tokens.as_ref()?.get(name).map(String::as_str)
    }

    /// The same, for a family that has no default. Without a tokenizer nothing writes it.
    pub fn token(&self, name: &str) -> Result<String> {
        if self.tokens.is_none() {
            return Ok(String::new());
        }
        let absent = || {
            self.tokenizer
                .refuse(name, "is absent: it must name a token")
        };
        self.named_token(name).map(String::from).ok_or_else(absent)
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
