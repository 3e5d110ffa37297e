//! The processor: a model, the caller's options, and the calls that start work.

use std::{
    num::NonZeroUsize,
    path::PathBuf,
    sync::{Arc, LazyLock},
};

use encoding_core::Batch;
use pixel_ops::Profile;
use text_encoder::{ChatTemplate, Folder, Shield, Tokenizer};

use crate::{
    ImagePart, MediaSource, Options, Overflow, PixelType, Plan, Request,
    chat::{Chat, Template},
    error::{Error, Result},
    model::{self, Model},
    parallel,
    plan::Row,
};

/// Turns requests into the tensors that one model takes.
///
/// Cheap to clone and to share between threads. It keeps no threads of its own between calls.
#[derive(Clone, Debug)]
pub struct Processor {
    pub(crate) model: Arc<Model>,
    pub(crate) template: Option<Arc<Template>>,
    pub(crate) shield: Shield,
    pub(crate) media: Option<Arc<dyn MediaSource>>,
    options: Arc<Options>,
}

impl Processor {
    /// The names of the files that a processor is made from. No model has all of them.
    pub fn files() -> impl Iterator<Item = &'static str> {
        model::FILES
            .into_iter()
            .chain(Tokenizer::FILES.iter().copied())
    }

    /// Loads the model folder at `path`, with the default options.
    pub fn from_path(path: impl Into<PathBuf>) -> Result<Self> {
        Self::from_folder(&Folder::open(path)?)
    }

    /// Loads a model folder, with the default options.
    pub fn from_folder(folder: &Folder) -> Result<Self> {
        let (model, options) = (Model::load(folder)?, Options::default());
        Ok(Self {
            template: model
                .template
                .as_ref()
                .map(|source| Template::new(source, &model.tokenizer))
                .transpose()?,
            shield: shield(&model, &options)?,
            model: model.into(),
            media: None,
            options: options.into(),
        })
    }

    /// The same model with other options. This is cheap enough to do for each request.
    pub fn with_options(&self, options: Options) -> Result<Self> {
        if let Some((name, problem)) = options.pixels.fault(self.model.spec.has_pixel_range) {
            return Err(Error::Option { name, problem });
        }
        if options.overflow != Overflow::Error && options.max_tokens.is_none() {
            return Err(Error::Option {
                name: "overflow",
                problem: format!("{} needs max_tokens", options.overflow),
            });
        }
        let shield = match options.allow_special == self.options.allow_special {
            true => self.shield.clone(),
            false => shield(&self.model, &options)?,
        };
        Ok(Self {
            shield,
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

    /// The same processor with another chat template, given as Jinja source.
    pub fn with_template(&self, source: &str) -> Result<Self> {
        Ok(Self {
            template: Some(Template::new(source, self.tokenizer())?),
            ..self.clone()
        })
    }

    /// The chat template in force, if there is one.
    pub fn template(&self) -> Option<&ChatTemplate> {
        self.template.as_ref().map(|template| &template.compiled)
    }

    /// What opens the files and URLs that requests name, if anything does.
    pub fn media(&self) -> Option<&Arc<dyn MediaSource>> {
        self.media.as_ref()
    }

    /// The options in force.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The model's tokenizer, to decode its answers with.
    pub fn tokenizer(&self) -> &Tokenizer {
        &self.model.tokenizer
    }

    /// The name of the model's family.
    pub fn family(&self) -> &'static str {
        self.model.spec.name
    }

    /// The placeholder that stands for an image in a prompt.
    pub fn image_token(&self) -> &str {
        &self.model.image_token
    }

    /// The tensors for `requests`, one padded row each.
    pub fn encode(&self, requests: &[Request]) -> Result<Batch> {
        self.plan(requests)?.encode()
    }

    /// Everything about the tensors for `requests` but the pixels, from the images' headers alone.
    pub fn plan(&self, requests: &[Request]) -> Result<Plan> {
        let plan_row = |(index, request)| {
            Row::of_chat(self, request).map_err(|e| e.in_batch(index, requests.len()))
        };
        Plan::new(
            self,
            parallel::try_map(requests.iter().enumerate(), self.threads(), plan_row)?,
        )
    }

    /// The prompt for a request as text, with one placeholder for each image.
    ///
    /// The text no longer knows which special tokens a user typed, so it is for reading, or for
    /// requests that the caller trusts.
    pub fn render(&self, request: &Request) -> Result<String> {
        Ok(Chat::new(self, request)?.checked_prompt()?.0.text().into())
    }

    /// Plans finished prompts, in which every special token counts.
    ///
    /// The placeholders take the images in order, whichever prompt they are in. The images come in
    /// groups because LLaVA-OneVision tiles only one that is alone in its group.
    pub fn plan_prompts(
        &self,
        prompts: &[&str],
        images: &[Vec<ImagePart>],
        add_special_tokens: bool,
    ) -> Result<Plan> {
        Plan::new(
            self,
            Row::of_prompts(self, prompts, images, add_special_tokens)?,
        )
    }

    /// The most threads that a call uses.
    pub fn threads(&self) -> NonZeroUsize {
        static CORES: LazyLock<NonZeroUsize> =
            LazyLock::new(|| std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN));
        self.options.threads.unwrap_or_else(|| *CORES)
    }

    pub(crate) fn profile(&self) -> Profile {
        self.options.resampler.unwrap_or(self.model.spec.profile)
    }

    pub(crate) fn pixel_type(&self) -> PixelType {
        let normalise = &self.model.vision.normalise;
        // Padding with a mask makes floats in transformers, and so does cutting patches in NumPy.
        let is_cast = self.model.vision.stacking.has_mask()
            || self.model.spec.has_pixel_range && self.profile() != Profile::Torchvision;
        let stays_bytes = normalise.rescale.is_none() && normalise.mean_std.is_none() && !is_cast;
        self.options.dtype.unwrap_or(if stays_bytes {
            PixelType::U8
        } else {
            PixelType::F32
        })
    }
}

fn shield(model: &Model, options: &Options) -> Result<Shield> {
    options.allow_special.check(&model.tokenizer)?;
    Ok(Shield::new(&model.tokenizer, |token, special| {
        (special || token == model.image_token)
            && !model.spec.grounding_tokens.contains(&token)
            && !options.allow_special.contains(token)
    })?)
}
