//! Settings that one request gives in the place of the model's: `mm_processor_kwargs`.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::Modality;
use crate::{
    PixelRange, Processor, Request, Sampling,
    error::{Error, Result},
    family::{Kind, VideoSpec},
    settings::{
        requested::{self, Keywords, Refusal, Specs, in_request, reload, take, take_bounds},
        whole,
    },
};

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
        requested::names(self.specs(), None)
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

    fn specs(&self) -> Specs {
        (self.model.spec, self.model.video_spec)
    }

    fn overridden(&self, given: &Map<String, Value>) -> Result<Self, Refusal> {
        let mut processor = self.clone();
        if given.is_empty() {
            return Ok(processor);
        }
        let [mut for_images, mut for_videos] = requested::by_kind(self.specs(), given)?;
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

fn reloaded(modality: &Arc<Modality>, keywords: Keywords) -> Result<Arc<Modality>, Refusal> {
    match keywords.is_empty() {
        true => Ok(modality.clone()),
        false => reload(&modality.settings, keywords, |it| modality.reloaded(it)),
    }
}
