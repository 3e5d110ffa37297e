//! The processor: a model, and the caller's options for it.

use std::{
    num::NonZeroUsize,
    path::PathBuf,
    sync::{Arc, LazyLock},
};

use encoding_core::Side;
use pixel_ops::Profile;
use text_encoder::{ChatTemplate, Folder, Shield, Tokenizer};

use crate::{
    CacheStats, Cancel, MediaSource, Options, Overflow, PixelType,
    cache::Cache,
    chat::Templates,
    error::{Error, Result},
    family::{Kind, Unscaled, Vision},
    model::{self, Modality, Model, VideoSettings},
    request::Downloads,
};

/// Turns requests into the tensors that one model takes.
///
/// Cheap to clone and to share between threads. It keeps no threads of its own between calls.
#[derive(Clone, Debug)]
pub struct Processor {
    pub(crate) model: Arc<Model>,
    /// How it takes images: as the model does, unless a request has changed settings.
    pub(crate) images: Option<Arc<Modality>>,
    pub(crate) videos: VideoSettings,
    pub(crate) templates: Templates,
    pub(crate) shield: Shield,
    pub(crate) media: Option<Arc<dyn MediaSource>>,
    pub(crate) downloads: Downloads,
    pub(crate) cache: Option<Arc<Cache>>,
    pub(crate) cancel: Cancel,
    options: Arc<Options>,
}

impl Processor {
    /// The names of the files that a processor is made from. No model has all of them.
    pub fn files() -> impl Iterator<Item = &'static str> {
        model::FILES
            .into_iter()
            .chain(Tokenizer::FILES.iter().copied())
    }

    /// Those names, and the names of the additional chat templates that `folder` has.
    #[doc(hidden)]
    pub fn files_of(folder: &Folder) -> Result<Vec<String>> {
        let additional = model::templates::additional_files(folder)?.into_iter();
        let usual = Self::files().map(String::from);
        Ok(usual.chain(additional.map(|(_, file)| file)).collect())
    }

    /// Loads the model folder at `path`, with the default options.
    pub fn from_path(path: impl Into<PathBuf>) -> Result<Self> {
        Self::from_folder(&Folder::open(path)?)
    }

    /// Loads a model folder, with the default options.
    pub fn from_folder(folder: &Folder) -> Result<Self> {
        Self::new(Model::load(folder)?)
    }

    pub(crate) fn new(model: Model) -> Result<Self> {
        let options = Options::default();
        Ok(Self {
            templates: Templates::of(&model)?,
            shield: shield(&model, &options)?,
            images: model.modality(Kind::Image).cloned(),
            videos: VideoSettings::new(model.modality(Kind::Video)),
            model: model.into(),
            media: None,
            downloads: Downloads::default(),
            cache: None,
            cancel: Cancel::new(),
            options: options.into(),
        })
    }

    /// The same model with other options. This is cheap enough to do for each request.
    pub fn with_options(&self, options: Options) -> Result<Self> {
        let sampling = options.sampling.fault_for(self.model.video_spec);
        if let Some((name, problem)) = options.unfit_for(self.model.spec).or(sampling) {
            return Err(Error::Option { name, problem });
        }
        if options.overflow != Overflow::Error && options.max_tokens.is_none() {
            return Err(Error::Option {
                name: "overflow",
                problem: format!("{} needs max_tokens", options.overflow),
            });
        }
        if let Some(token) = &options.pad_token
            && self.tokenizer().token_to_id(token).is_none()
            && self.tokenizer().named_token("pad_token") != Some(token)
        {
            return Err(Error::Option {
                name: "pad_token",
                problem: format!("{token:?} is not in the vocabulary"),
            });
        }
        let shield = match options.allow_special == self.options.allow_special {
            true => self.shield.clone(),
            false => shield(&self.model, &options)?,
        };
        let mut videos = self.videos.clone();
        if options.pixels != self.options.pixels {
            videos.pixels = options.pixels;
        }
        Ok(Self {
            shield,
            videos,
            options: options.into(),
            ..self.clone()
        })
    }

    /// The same processor, able to open the files or URLs that requests name through `source`.
    pub fn with_media(&self, source: impl MediaSource + 'static) -> Self {
        Self {
            media: Some(Arc::new(source)),
            ..self.clone()
        }
    }

    /// The same processor, for which each of these [URLs](crate::Request::urls) stands for the
    /// bytes beside it. Any other name goes to its media source. This is cheap enough to do for
    /// each request.
    pub fn with_downloads(
        &self,
        files: impl IntoIterator<Item = (impl Into<String>, impl Into<Arc<[u8]>>)>,
    ) -> Self {
        let files = files.into_iter().map(|(url, it)| (url.into(), it.into()));
        Self {
            downloads: Downloads(Arc::new(files.collect())),
            ..self.clone()
        }
    }

    /// The same processor with a new cache, which keeps the tensors of the images and videos that
    /// were used last, up to `max_bytes`. 0 means no cache.
    ///
    /// Every processor that is made from the result shares it, whatever its options.
    pub fn with_cache(&self, max_bytes: u64) -> Self {
        Self {
            cache: (max_bytes > 0).then(|| Cache::new(max_bytes).into()),
            ..self.clone()
        }
    }

    /// How its cache is doing, if it has one.
    pub fn cache_stats(&self) -> Option<CacheStats> {
        self.cache.as_deref().map(Cache::stats)
    }

    /// The same processor, whose calls and whose plans' calls `cancel` can stop. This is cheap
    /// enough to do for each request.
    pub fn with_cancel(&self, cancel: &Cancel) -> Self {
        Self {
            cancel: cancel.clone(),
            ..self.clone()
        }
    }

    /// The same processor with another chat template: Jinja source, or the name of one of the
    /// model's own.
    pub fn with_template(&self, source: &str) -> Result<Self> {
        Ok(Self {
            templates: Templates::one(source, &self.model)?,
            ..self.clone()
        })
    }

    /// The chat template in force, if there is one. A request with tools may get the model's
    /// `tool_use` template instead.
    pub fn template(&self) -> Option<&ChatTemplate> {
        self.templates.default.as_ref().map(|it| &it.compiled)
    }

    /// Every template of the model's or the caller's that a request can get.
    #[doc(hidden)]
    pub fn templates(&self) -> impl Iterator<Item = &ChatTemplate> {
        let Templates {
            default, tool_use, ..
        } = &self.templates;
        default.iter().chain(tool_use).map(|it| &it.compiled)
    }

    /// The names of the model's own chat templates.
    pub fn template_names(&self) -> impl Iterator<Item = &str> {
        self.model.templates.keys().map(String::as_str)
    }

    /// What opens the files and URLs that requests name, if anything does.
    pub fn media(&self) -> Option<&Arc<dyn MediaSource>> {
        self.media.as_ref()
    }

    /// The options in force.
    pub fn options(&self) -> &Options {
        &self.options
    }

    pub(crate) fn options_mut(&mut self) -> &mut Options {
        Arc::make_mut(&mut self.options)
    }

    /// The model's tokenizer, to decode its answers with. An image encoder's has no token.
    pub fn tokenizer(&self) -> &Tokenizer {
        &self.model.tokenizer
    }

    /// The name of the model's family.
    pub fn family(&self) -> &'static str {
        self.model.spec.name
    }

    /// The placeholder that stands for an image in a prompt. It is empty for a text-only model
    /// and for an image encoder.
    pub fn image_token(&self) -> &str {
        let images = self.model.modality(Kind::Image);
        images.map_or("", |images| &images.placeholder)
    }

    /// The placeholder that stands for a video in a prompt, if the model takes video.
    pub fn video_token(&self) -> Option<&str> {
        Some(&self.model.modality(Kind::Video)?.placeholder)
    }

    /// The most threads that a call uses.
    pub fn threads(&self) -> NonZeroUsize {
        static CORES: LazyLock<NonZeroUsize> =
            LazyLock::new(|| std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN));
        self.options.threads.unwrap_or_else(|| *CORES)
    }

    /// Where shorter rows are padded.
    #[doc(hidden)]
    pub fn padding_side(&self) -> Side {
        (self.options.padding_side).unwrap_or_else(|| self.model.padding_side())
    }

    /// transformers has only torchvision for video.
    pub(crate) fn profile(&self, kind: Kind) -> Profile {
        match kind {
            Kind::Image => self.options.resampler.unwrap_or(self.model.spec.profile),
            Kind::Video => Profile::Torchvision,
        }
    }

    pub(crate) fn pixel_type(&self, vision: &Vision) -> PixelType {
        let is_scaled = vision.normalise.rescale.is_some() || vision.normalise.mean_std.is_some();
        let is_torchvision = self.profile(vision.kind()) == Profile::Torchvision;
        self.options.dtype.unwrap_or(match vision.unscaled {
            _ if vision.bf16_steps().is_some() => PixelType::Bf16,
            _ if is_scaled => PixelType::F32,
            Unscaled::Floats => PixelType::F32,
            Unscaled::FloatsFromPillow if !is_torchvision => PixelType::F32,
            Unscaled::FloatsFromTorchvision if is_torchvision => PixelType::F32,
            _ => PixelType::U8,
        })
    }

    pub(crate) fn pad_id(&self) -> Option<u32> {
        let tokenizer = self.tokenizer();
        let token = self.options.pad_token.as_deref();
        tokenizer.token_to_id(token.or(tokenizer.named_token("pad_token"))?)
    }
}

fn shield(model: &Model, options: &Options) -> Result<Shield> {
    options.allow_special.check(&model.tokenizer)?;
    let stands_for_items = |token: &str| {
        (model.modalities.iter()).any(|it| it.placeholder == token || it.fill_token == token)
    };
    let guards = |token: &str, special| {
        (special || stands_for_items(token))
            && !model.spec.grounding_tokens.contains(&token)
            && !options.allow_special.contains(token)
    };
    let markers = Vec::from_iter(model.plain_placeholder());
    Ok(Shield::with_markers(&model.tokenizer, guards, &markers)?)
}
