//! Image settings that one request gives in the place of the model's: `mm_processor_kwargs`.

use std::path::Path;

use serde_json::{Map, Value};

use crate::{
    PixelRange, Processor, Request,
    error::{Error, Result},
    settings::{REQUEST, whole},
};

/// transformers and vLLM take the same settings inside an object of this name.
const GROUP: &str = "images_kwargs";
/// No other value fits the weights, and a tiny one would multiply the work of planning.
const PATCH_SIZES: [&str; 2] = ["patch_size", "encoder_patch_size"];

/// A setting, and what is wrong with it.
type Refusal = (String, String);

impl Processor {
    /// The names of the image settings that a request may give to this model.
    #[doc(hidden)]
    pub fn image_settings(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.model.spec.all_settings()
    }

    /// The same processor with these settings for all requests.
    #[doc(hidden)]
    pub fn with_image_settings(&self, settings: &Map<String, Value>) -> Result<Self> {
        self.overridden(settings)
            .map_err(|(key, problem)| Error::Option {
                name: "the setting",
                problem: format!("{key} {problem}"),
            })
    }

    /// The processor that a request is planned with, if it has settings of its own.
    pub(crate) fn for_request(&self, request: &Request) -> Result<Option<Self>> {
        let settings = &request.mm_processor_kwargs;
        let own = (!settings.is_empty()).then(|| self.overridden(settings));
        (own.transpose())
            .map_err(|(key, problem)| Error::request(format!("{REQUEST}.{key}"), problem))
    }

    fn overridden(&self, given: &Map<String, Value>) -> Result<Self, Refusal> {
        if given.is_empty() {
            return Ok(self.clone());
        }
        let mut keywords = self.keywords(given)?;
        let bounds = take_bounds(&mut keywords)?;
        let mut processor = self.clone();
        let has_size = keywords.iter().any(|&(key, _)| key == "size");
        let earlier = if has_size {
            PixelRange::default()
        } else {
            self.options().pixels
        };
        processor.options_mut().pixels = bounds.or(earlier);

        let Some(images) = self.images.as_ref().filter(|_| !keywords.is_empty()) else {
            return Ok(processor);
        };
        let names = Vec::from_iter(keywords.iter().map(|&(key, _)| key));
        let mut settings = images.settings.clone();
        settings.take_keywords(Path::new(REQUEST), keywords);
        if let Some(key) = PATCH_SIZES
            .into_iter()
            .find(|key| settings.image.is_requested(key))
        {
            return Err((
                key.into(),
                "may only repeat the value in the model's config".into(),
            ));
        }
        processor.images = Some(images.reloaded(settings).map_err(|error| match error {
            Error::Setting { path, key, problem } if path == Path::new(REQUEST) => (key, problem),
            other => (names.join(", "), format!("cannot be obeyed: {other}")),
        })?);
        Ok(processor)
    }

    /// The settings without their nesting. A `null` is no setting.
    fn keywords(&self, given: &Map<String, Value>) -> Result<Vec<(&'static str, Value)>, Refusal> {
        let group = given.get(GROUP).and_then(Value::as_object);
        let flat = given
            .iter()
            .filter(|(key, _)| group.is_none() || *key != GROUP);
        let mut keywords: Vec<(_, Value)> = Vec::new();
        for (key, value) in flat
            .chain(group.into_iter().flatten())
            .filter(|it| !it.1.is_null())
        {
            let refusal = |problem: String| (format!("{key:.60}"), problem);
            let Some(name) = self.image_settings().find(|name| name == key) else {
                return Err(refusal(self.no_such_setting()));
            };
            if name == "do_convert_rgb" && value != true {
                return Err(refusal("must be true: images always become RGB".into()));
            }
            if keywords.iter().any(|&(earlier, _)| earlier == name) {
                return Err(refusal(format!(
                    "is given in {GROUP} too; keep one of them"
                )));
            }
            keywords.push((name, value.clone()));
        }
        Ok(keywords)
    }

    fn no_such_setting(&self) -> String {
        let mut known = Vec::from_iter(self.image_settings());
        known.sort_unstable();
        match known.is_empty() {
            true => "is not a setting of this model, which has none".into(),
            false => format!(
                "is not a setting of this model; it has {}",
                known.join(", ")
            ),
        }
    }
}

/// Takes the pixel bounds out of `keywords`. As options they may lie beyond the model's other
/// bound, which transformers allows too.
fn take_bounds(keywords: &mut Vec<(&str, Value)>) -> Result<PixelRange, Refusal> {
    let mut bounds = PixelRange::default();
    for (key, bound) in [
        ("min_pixels", &mut bounds.min),
        ("max_pixels", &mut bounds.max),
    ] {
        if let Some((_, value)) = keywords.extract_if(.., |it| it.0 == key).next() {
            let wrong = || format!("is {value:.60}: it must be a whole number");
            *bound = Some(whole(&value).ok_or_else(|| (key.into(), wrong()))?);
        }
    }
    match bounds.fault(true) {
        Some((key, problem)) => Err((key.into(), problem)),
        None => Ok(bounds),
    }
}
