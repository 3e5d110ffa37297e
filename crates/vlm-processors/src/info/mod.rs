//! What a model's config files tell, without its vocabulary.

mod generation;

use std::{fs, path::Path, sync::Arc};

use pixel_ops::{Limits, Size};
use serde_json::{Map, Value};

use crate::{
    PixelRange,
    error::{Error, ImageError, Result},
    family::{Spec, Subject, VideoSpec, Vision},
    geometry,
    settings::{Configs, Settings, identify, requested},
};

/// A model's stop ids, its context length and the cost of its images, from its config files.
///
/// It reads no vocabulary and no template, and with the feature `configs` alone needs no tokenizer
/// or image decoder to be compiled.
///
/// ```
/// use vlm_processors::{ModelInfo, geometry::Size};
///
/// let info = ModelInfo::from_path("tests/fixtures/models/qwen2-vl")?;
/// assert_eq!(info.image_tokens(&[Size::new(101, 44)])?, [78]);
/// # Ok::<(), vlm_processors::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ModelInfo {
    stop_ids: Vec<u32>,
    context_length: Option<usize>,
    spec: &'static Spec,
    video_spec: Option<&'static VideoSpec>,
    settings: Settings,
    /// A text-only model has none.
    images: Option<Arc<Vision>>,
    pixels: PixelRange,
}

impl ModelInfo {
    /// The file that it reads beside those that a processor is made from.
    #[doc(hidden)]
    pub const OWN_FILE: &str = generation::FILE;

    /// Reads the config files of the model folder at `path`.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self> {
        let folder = path.as_ref();
        fs::read_dir(folder).map_err(|cause| Error::Config {
            path: folder.into(),
            cause,
        })?;
        let (mut settings, generation) =
            (Settings::read(folder)?, folder.section(generation::FILE)?);
        let spec = identify::family(&settings, folder)?;
        let files = [
            &generation,
            &settings.model,
            &settings.image,
            &settings.tokenizer,
        ];
        if files.iter().all(|file| file.is_empty()) {
            return Err(identify::unknown(&settings, folder));
        }
        settings.adapt_to(spec)?;
        let for_videos = (spec.video)(&settings).and_then(|_| settings.for_videos(folder).ok());
        Ok(Self {
            stop_ids: generation::stop_ids(&generation, &settings.model)?,
            context_length: generation::context_length(&settings.model)?,
            spec,
            video_spec: for_videos.as_ref().and_then(spec.video),
            images: spec
                .load
                .map(|load| load(&settings).map(Arc::new))
                .transpose()?,
            settings,
            pixels: PixelRange::default(),
        })
    }

    /// The same model with image settings such as `max_pixels`, given as a request's
    /// `mm_processor_kwargs` gives them.
    pub fn with_settings(&self, settings: &Map<String, Value>) -> Result<Self> {
        let changed = || {
            let [mut keywords, _] = requested::by_kind((self.spec, self.video_spec), settings)?;
            let mut info = self.clone();
            info.pixels = requested::take_bounds(&mut keywords, self.pixels)?;
            if let Some(load) = self.spec.load {
                let reload = |settings| Ok((Some(load(&settings)?.into()), settings));
                (info.images, info.settings) = requested::reload(&self.settings, keywords, reload)?;
            }
            Ok(info)
        };
        changed().map_err(requested::in_request)
    }

    /// The ids at which generation stops: the `eos_token_id` of
    /// `generation_config.json`, else that of `config.json`. It is empty if neither has one.
    pub fn stop_ids(&self) -> &[u32] {
        &self.stop_ids
    }

    /// The positions that the language model has, by `config.json`: `max_position_embeddings`, with
    /// no factor for RoPE scaling applied.
    pub fn context_length(&self) -> Option<usize> {
        self.context_length
    }

    /// The tokens that take the embeddings of each image of one chat, given their upright sizes.
    ///
    /// The markers around and between those tokens are not counted, since that takes a vocabulary.
    pub fn image_tokens(&self, sizes: &[Size]) -> Result<Vec<u64>> {
        let count = |(place, &size): (usize, &Size)| {
            let name = format!("image [{place}]");
            let Some(vision) = self.images.as_ref().filter(|_| self.spec.takes_text) else {
                return Err(Error::request(name, "has no tokens in this model"));
            };
            let subject = Subject {
                size,
                pixels: self.pixels,
                images_in_chat: sizes.len(),
                place,
                frames: 1,
                profile: self.spec.profile,
            };
            let tokens = || -> Result<u64, ImageError> {
                let limits = Limits::default();
                limits.check_pixels(size)?;
                geometry::sides(size)?;
                let recipe = vision.family.recipe(&subject)?;
                recipe.check_sizes(size, subject.profile, limits.max_image_pixels)?;
                Ok(recipe.fills().sum())
            };
            tokens().map_err(|cause| Error::Image { name, cause })
        };
        sizes.iter().enumerate().map(count).collect()
    }
}
