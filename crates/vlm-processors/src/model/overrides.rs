//! Settings that one request gives in the place of the model's: `mm_processor_kwargs`.

use std::{path::Path, sync::Arc};

use serde_json::{Map, Value};

use super::Modality;
use crate::{
    PixelRange, Processor, Request, Sampling,
    error::{Error, Result},
    family::{Kind, VideoSpec},
    settings::{REQUEST, whole},
};

/// transformers and vLLM take the settings for one kind alone inside an object of this name.
const GROUPS: [(&str, Kind); 2] = [
    ("images_kwargs", Kind::Image),
    ("videos_kwargs", Kind::Video),
];
const BOUNDS: [&str; 2] = ["min_pixels", "max_pixels"];
/// No other value fits the weights, and a tiny one would multiply the work of planning.
const PATCH_SIZES: [&str; 2] = ["patch_size", "encoder_patch_size"];

/// A setting, and what is wrong with it.
type Refusal = (String, String);
type Keywords = Vec<(&'static str, Value)>;

/// How a processor takes videos: as the model does, unless a request has changed settings.
#[derive(Clone, Debug, Default)]
pub(crate) struct VideoSettings {
    /// A setting that suits images may not suit videos, which matters only once there is one.
    modality: Option<Result<Arc<Modality>, Refusal>>,
    pub pixels: PixelRange,
    /// `do_sample_frames`, if a request gives it.
    pub samples: Option<bool>,
}

impl VideoSettings {
    pub fn new(modality: Option<&Arc<Modality>>) -> Self {
        Self {
            modality: modality.cloned().map(Ok),
            ..Self::default()
        }
    }
}

impl Processor {
    /// The names of the image and video settings that a request may give to this model.
    #[doc(hidden)]
    pub fn media_settings(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.settings_of(Kind::Image)
            .chain(self.settings_of(Kind::Video))
    }

    /// The same processor with these settings for all requests.
    #[doc(hidden)]
    pub fn with_media_settings(&self, settings: &Map<String, Value>) -> Result<Self> {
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
        own.transpose().map_err(in_request)
    }

    /// How it takes a video, or else the refusal of the one that is `at` some place.
    pub(crate) fn for_videos(
        &self,
        at: impl FnOnce() -> String,
    ) -> Result<(&'static VideoSpec, &Arc<Modality>)> {
        match (self.model.video_spec, &self.videos.modality) {
            (Some(spec), Some(Ok(modality))) => Ok((spec, modality)),
            (_, Some(Err(refusal))) => Err(in_request(refusal.clone())),
            _ => Err(self.model.not_taken(Kind::Video, at())),
        }
    }

    fn settings_of(&self, kind: Kind) -> impl Iterator<Item = &'static str> + use<> {
        let images = (kind == Kind::Image).then(|| self.model.spec.all_settings());
        let videos = (self.model.video_spec).filter(|_| kind == Kind::Video);
        (images.into_iter().flatten()).chain(videos.into_iter().flat_map(VideoSpec::all_settings))
    }

    fn overridden(&self, given: &Map<String, Value>) -> Result<Self, Refusal> {
        let mut processor = self.clone();
        if given.is_empty() {
            return Ok(processor);
        }
        let [mut for_images, mut for_videos] = self.keywords(given)?;
        let are_shared = for_videos
            .iter()
            .all(|keyword| for_images.contains(keyword));

        processor.options_mut().pixels = take_bounds(&mut for_images, self.options().pixels)?;
        processor.images = self
            .images
            .as_ref()
            .map(|it| reloaded(it, for_images))
            .transpose()?;

        processor.videos.pixels = take_bounds(&mut for_videos, self.videos.pixels)?;
        processor.take_sampling(&mut for_videos)?;
        if let Some(Ok(videos)) = &self.videos.modality {
            processor.videos.modality = match reloaded(videos, for_videos) {
                Err(refusal) if !are_shared => return Err(refusal),
                reloaded => Some(reloaded),
            };
        }
        Ok(processor)
    }

    /// The settings for images, and those for videos. A `null` is no setting.
    fn keywords(&self, given: &Map<String, Value>) -> Result<[Keywords; 2], Refusal> {
        let mut entries = Vec::new();
        for (key, value) in given {
            match (
                GROUPS.iter().find(|group| group.0 == key),
                value.as_object(),
            ) {
                (Some(&(_, kind)), Some(group)) => {
                    entries.extend(group.iter().map(|it| (it, Some(kind))))
                }
                _ => entries.push(((key, value), None)),
            }
        }
        let mut keywords = [Keywords::new(), Keywords::new()];
        for ((key, value), only) in entries.into_iter().filter(|it| !it.0.1.is_null()) {
            let refusal = |problem: String| (format!("{key:.60}"), problem);
            let known = || self.settings_for(only);
            let name = known()
                .find(|name| name == key)
                .ok_or_else(|| refusal(no_such(known())))?;
            if name == "do_convert_rgb" && value != true {
                return Err(refusal("must be true: images always become RGB".into()));
            }
            for ((group, kind), keywords) in GROUPS.into_iter().zip(&mut keywords) {
                // A video that has no bounds gets them all the same, to give notice of that.
                let is_own = self.settings_of(kind).any(|it| it == name) || BOUNDS.contains(&name);
                if !only.map_or(is_own, |only| only == kind) {
                    continue;
                } else if keywords.iter().any(|&(earlier, _)| earlier == name) {
                    return Err(refusal(format!(
                        "is given in {group} too; keep one of them"
                    )));
                }
                keywords.push((name, value.clone()));
            }
        }
        Ok(keywords)
    }

    fn settings_for(&self, only: Option<Kind>) -> impl Iterator<Item = &'static str> {
        let kinds = GROUPS.into_iter().map(|(_, kind)| kind);
        let kinds = kinds.filter(move |&kind| only.is_none_or(|only| only == kind));
        kinds.flat_map(|kind| self.settings_of(kind))
    }

    /// Takes out what decides on sampling, which a call can ask for as a config cannot.
    fn take_sampling(&mut self, keywords: &mut Keywords) -> Result<(), Refusal> {
        let count = |value: &Value| whole(value)?.try_into().ok();
        let asked = Sampling {
            fps: take(keywords, "fps", "a number", Value::as_f64)?,
            num_frames: take(keywords, "num_frames", "a whole number", count)?,
        };
        if let Some((key, problem)) = asked.fault_for(self.model.video_spec) {
            return Err((key.into(), problem));
        }
        self.options_mut().sampling = asked.or(self.options().sampling);
        let samples = take(
            keywords,
            "do_sample_frames",
            "true or false",
            Value::as_bool,
        )?;
        self.videos.samples = samples.or(self.videos.samples);
        Ok(())
    }
}

fn in_request((key, problem): Refusal) -> Error {
    Error::request(format!("{REQUEST}.{key}"), problem)
}

fn no_such(known: impl Iterator<Item = &'static str>) -> String {
    let mut known = Vec::from_iter(known);
    known.sort_unstable();
    known.dedup();
    match known.is_empty() {
        true => "is not a setting of this model, which has none".into(),
        false => format!(
            "is not a setting of this model; it has {}",
            known.join(", ")
        ),
    }
}

fn reloaded(modality: &Arc<Modality>, keywords: Keywords) -> Result<Arc<Modality>, Refusal> {
    if keywords.is_empty() {
        return Ok(modality.clone());
    }
    let names = Vec::from_iter(keywords.iter().map(|&(key, _)| key));
    let mut settings = modality.settings.clone();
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
    modality.reloaded(settings).map_err(|error| match error {
        Error::Setting { path, key, problem } if path == Path::new(REQUEST) => (key, problem),
        other => (names.join(", "), format!("cannot be obeyed: {other}")),
    })
}

/// Takes the pixel bounds out of `keywords`. As options they may lie beyond the model's other
/// bound, which transformers allows too. A `size` replaces the `earlier` ones.
fn take_bounds(keywords: &mut Keywords, earlier: PixelRange) -> Result<PixelRange, Refusal> {
    let [min, max] = BOUNDS.map(|key| take(keywords, key, "a whole number", whole));
    let bounds = PixelRange {
        min: min?,
        max: max?,
    };
    match bounds.fault(true) {
        Some((key, problem)) => Err((key.into(), problem)),
        None if keywords.iter().any(|&(key, _)| key == "size") => Ok(bounds),
        None => Ok(bounds.or(earlier)),
    }
}

fn take<T>(
    keywords: &mut Keywords,
    key: &str,
    expected: &str,
    read: impl FnOnce(&Value) -> Option<T>,
) -> Result<Option<T>, Refusal> {
    let Some((_, value)) = keywords.extract_if(.., |it| it.0 == key).next() else {
        return Ok(None);
    };
    let wrong = || (key.into(), format!("is {value:.60}: it must be {expected}"));
    read(&value).map(Some).ok_or_else(wrong)
}
