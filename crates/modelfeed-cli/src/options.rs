//! The flags that several commands share.

use std::{
    fs::File,
    io,
    num::{NonZeroU64, NonZeroUsize},
    path::{Path, PathBuf},
    str::FromStr,
};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use modelfeed::{
    LocalMedia, Model, Options, Processor, Side,
    vision::{Alpha, LabelTurns, Limits, Overflow, PixelRange, PixelType, Profile, Specials},
};
use strum::VariantNames;

use crate::{
    refusal::{Naming, Refusal, Result},
    text,
};

#[derive(clap::Args)]
pub struct ModelArgs {
    /// A model folder, or a Hugging Face Hub id such as owner/name
    #[arg(long, value_name = "FOLDER|ID")]
    model: PathBuf,
    /// The branch, tag or commit of a model on the Hub
    #[arg(long)]
    revision: Option<String>,
}

impl ModelArgs {
    pub fn folder(&self) -> Result<PathBuf> {
        Ok(modelfeed::locate(&self.model, self.revision.as_deref())?)
    }

    pub fn load(&self) -> Result<Model> {
        Ok(Model::load(&self.model, self.revision.as_deref())?)
    }

    /// The processor, for a command that has no meaning for tabular models.
    pub fn processor(&self, command: &'static str) -> Result<Processor> {
        match self.load()? {
            Model::Vision(processor) => Ok(processor),
            _ => Err(Refusal::NotApplicable {
                what: command,
                model: "a tabular model",
            }),
        }
    }
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Chat, image and video options")]
pub struct ChatArgs {
    /// A Jinja file to use in place of the model's chat template, or the name of one of the model's templates
    #[arg(long, value_name = "FILE")]
    chat_template: Option<PathBuf>,
    /// The type of pixel_values; u8 gives the resized image without normalisation [default: f32; bf16 for Llama 4]
    #[arg(long, value_parser = choice::<PixelType>())]
    dtype: Option<PixelType>,
    /// The library whose resizing and normalisation to match exactly [default: torchvision; pillow for Qwen-VL]
    #[arg(long, value_parser = choice::<Profile>())]
    resampler: Option<Profile>,
    /// Whether transparent images are composited on white or have their alpha channel dropped [default: white]
    #[arg(long, value_parser = choice::<Alpha>())]
    alpha: Option<Alpha>,
    /// Enlarge smaller images to about this many pixels (Qwen2-VL and later, PaddleOCR-VL)
    #[arg(long, value_name = "N")]
    min_pixels: Option<NonZeroU64>,
    /// Reduce larger images to about this many pixels (Qwen2-VL and later, PaddleOCR-VL)
    #[arg(long, value_name = "N")]
    max_pixels: Option<NonZeroU64>,
    /// Sample this many frames per second of video [default: as the model's config says]
    #[arg(long, value_name = "N")]
    fps: Option<f64>,
    /// Sample this many frames from each video
    #[arg(long, value_name = "N")]
    num_frames: Option<u32>,
    /// The side on which shorter rows are padded [default: as in transformers]
    #[arg(long, value_name = "left|right")]
    padding_side: Option<Side>,
    /// Pad rows to a multiple of this length
    #[arg(long, value_name = "N")]
    pad_to_multiple_of: Option<NonZeroUsize>,
    /// The token to pad with [default: the tokenizer's]
    #[arg(long, value_name = "TOKEN")]
    pad_token: Option<String>,
    /// Special tokens that keep their special ids when typed in a message: all, or a comma-separated list
    #[arg(long, value_name = "all|TOKENS")]
    allow_special: Vec<Specials>,
    /// The most tokens that a row may have
    #[arg(long, value_name = "N")]
    max_tokens: Option<usize>,
    /// What to do with a row that is longer than --max-tokens [default: error]
    #[arg(long, value_parser = choice::<Overflow>(), requires = "max_tokens")]
    overflow: Option<Overflow>,
    /// Add labels for training: -100 everywhere but on the assistant's text and its end-of-turn tokens
    #[arg(long)]
    labels: bool,
    /// Which assistant turns are trained on [default: all]
    #[arg(long, value_parser = choice::<LabelTurns>(), requires = "labels")]
    label_turns: Option<LabelTurns>,
    /// Add position_ids, and rope_deltas for a model with M-RoPE (three position axes)
    #[arg(long)]
    positions: bool,
    #[command(flatten)]
    media: MediaArgs,
}

#[derive(clap::Args, Default, PartialEq)]
struct MediaArgs {
    /// Resolve image and video paths in this folder, and reject those outside it [default: the input file's folder, with any path allowed]
    #[arg(long, value_name = "FOLDER")]
    media_root: Option<PathBuf>,
    /// Allow paths and symbolic links that lead outside --media-root
    #[arg(long, requires = "media_root")]
    unconfined: bool,
    /// The ffmpeg that decodes videos [default: the one on PATH]
    #[arg(long, value_name = "FILE")]
    ffmpeg: Option<PathBuf>,
    /// The ffprobe that reads a video's size and frame times [default: the one beside ffmpeg]
    #[arg(long, value_name = "FILE")]
    ffprobe: Option<PathBuf>,
    /// Download images and videos given by http(s) URL, from public addresses
    #[cfg(feature = "fetch")]
    #[arg(long)]
    fetch: bool,
    /// Download from private and loopback addresses too
    #[cfg(feature = "fetch")]
    #[arg(long, requires = "fetch")]
    fetch_private: bool,
    /// The time limit in seconds for all the downloads of one request [default: 30]
    #[cfg(feature = "fetch")]
    #[arg(long, value_name = "N", requires = "fetch")]
    fetch_timeout: Option<u32>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Resources")]
pub struct ResourceArgs {
    /// The most threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Set a limit, such as max_images=2048; the error for an exceeded limit gives its name
    #[arg(long, value_name = "NAME=N", value_parser = limit)]
    limit: Vec<(String, u64)>,
}

impl ResourceArgs {
    pub fn limits(&self) -> Result<Limits> {
        let mut limits = Limits::default();
        self.limit
            .iter()
            .try_for_each(|(name, value)| limits.set(name, *value))?;
        Ok(limits)
    }
}

impl ChatArgs {
    #[cfg(feature = "dataset")]
    pub fn has_media_root(&self) -> bool {
        self.media.media_root.is_some()
    }

    /// Gives `processor` these options. Media paths start at `base` unless there is a media root.
    pub fn configure(
        &self,
        processor: &Processor,
        resources: &ResourceArgs,
        base: &Path,
    ) -> Result<Processor> {
        let mut options = Options::default();
        options.dtype = self.dtype;
        options.resampler = self.resampler;
        options.alpha = self.alpha.unwrap_or_default();
        options.pixels = PixelRange {
            min: self.min_pixels.map(u64::from),
            max: self.max_pixels.map(u64::from),
        };
        (options.sampling.fps, options.sampling.num_frames) = (self.fps, self.num_frames);
        (options.ffmpeg, options.ffprobe) = (self.media.ffmpeg.clone(), self.media.ffprobe.clone());
        options.padding_side = self.padding_side;
        options.pad_to_multiple_of = self.pad_to_multiple_of;
        options.pad_token = self.pad_token.clone();
        options.allow_special = self
            .allow_special
            .iter()
            .cloned()
            .fold(Specials::None, Specials::union);
        options.max_tokens = self.max_tokens;
        options.overflow = self.overflow.unwrap_or_default();
        options.labels = self.labels;
        options.label_turns = self.label_turns.unwrap_or_default();
        options.positions = self.positions;
        options.threads = resources.threads;
        options.limits = resources.limits()?;
        let mut processor = processor.with_options(options)?;
        if let Some(file) = &self.chat_template {
            processor = with_template(&processor, file).naming(file.display())?;
        }
        self.media.attach(&processor, base)
    }
}

/// A file that exists wins over a template of that name.
fn with_template(processor: &Processor, file: &Path) -> Result<Processor> {
    let is_meant = |name: &&str| Path::new(name) == file && !file.exists();
    let source = match processor.template_names().find(is_meant) {
        Some(name) => name.into(),
        None => io::read_to_string(&text::read(File::open(file)?)?[..])?,
    };
    Ok(processor.with_template(&source)?)
}

impl MediaArgs {
    fn attach(&self, processor: &Processor, base: &Path) -> Result<Processor> {
        let files = match &self.media_root {
            Some(root) if self.unconfined => LocalMedia::unconfined(root),
            Some(root) => LocalMedia::confined(root).naming(root.display())?,
            None => LocalMedia::unconfined(base),
        };
        #[cfg(feature = "fetch")]
        if self.fetch {
            let mut fetch = modelfeed::Fetch::default().or(files);
            if self.fetch_private {
                fetch = fetch.with_address_rule(|_| true);
            }
            if let Some(seconds) = self.fetch_timeout {
                fetch = fetch.with_timeout(std::time::Duration::from_secs(seconds.into()));
            }
            return Ok(processor.with_media(fetch));
        }
        Ok(processor.with_media(files))
    }
}

/// Parses one of an enum's names, and lists them in the help.
fn choice<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse())
}

fn limit(text: &str) -> Result<(String, u64), String> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=N")?;
    let value = value
        .parse()
        .map_err(|_| format!("{value:?} is not a whole number"))?;
    Limits::default()
        .set(name, value)
        .map_err(|error| error.to_string())?;
    Ok((name.into(), value))
}
