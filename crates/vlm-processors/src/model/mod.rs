//! From a folder to everything that is fixed about a model.

mod keywords;
mod modality;
mod overrides;
mod saving;
pub(crate) mod templates;

use std::{ops::Range, path::PathBuf, sync::Arc};

use encoding_core::Side;
use text_encoder::{Folder, Prompt, Tokenizer};

use self::keywords::Saved;
pub(crate) use self::{modality::Modality, overrides::VideoSettings};
use crate::{
    error::{Error, Result},
    family::{Kind, Spec, VideoSpec},
    settings::{self, Section, Settings, identify},
};

/// The files that are read here, beside the tokenizer's.
pub(crate) const FILES: [&str; 5] = [
    settings::PROCESSOR,
    settings::IMAGE,
    settings::VIDEO,
    templates::JSON_FILE,
    templates::JINJA_FILE,
];

#[derive(Debug)]
pub(crate) struct Model {
    pub folder: PathBuf,
    pub spec: &'static Spec,
    /// An image encoder's has no token.
    pub tokenizer: Tokenizer,
    pub templates: templates::Sources,
    /// One for each kind of item that it takes.
    pub modalities: Vec<Arc<Modality>>,
    pub video_spec: Option<&'static VideoSpec>,
    /// What is wrong with its video settings. It matters only to a request that has a video.
    video_fault: Option<String>,
    pub saved: Saved,
    pub looks_ahead: bool,
}

impl Model {
    pub fn load(folder: &Folder) -> Result<Self> {
        let settings = Settings::read(folder)?;
        Self::load_as(
            identify::family(&settings, folder.path())?,
            settings,
            folder,
        )
    }

    pub fn load_as(spec: &'static Spec, mut settings: Settings, folder: &Folder) -> Result<Self> {
        settings.adapt_to(spec)?;
        let (mut templates, mut saved) = (templates::Sources::new(), Saved::default());
        let tokenizer = if spec.takes_text {
            keywords::check(&settings.tokenizer, spec)?;
            let tokenizer = match Tokenizer::from_folder_with(folder, spec.added_tokens) {
                Err(text_encoder::Error::NoVocabulary { .. }) if spec.load.is_none() => {
                    return Err(identify::unknown(&settings, folder.path()));
                }
                loaded => loaded?,
            };
            check_tokens(&tokenizer, &settings.tokenizer, spec)?;
            templates = templates::read(folder, &settings, spec)?;
            if spec.load.is_some() {
                saved = Saved::read(&settings.tokenizer, &tokenizer);
            }
            settings.take_tokens(&tokenizer);
            tokenizer
        } else {
            no_vocabulary()?
        };
        let (video_spec, videos, video_fault) = match videos(spec, &settings, folder, &tokenizer) {
            Ok(found) => (found.as_ref().map(|it| it.0), found.map(|it| it.1), None),
            Err(fault) => (None, None, Some(fault.to_string())),
        };
        let looks_ahead = (spec.looks_ahead)(&settings);
        let images = spec
            .load
            .map(|load| Modality::images(spec, load, settings, &tokenizer));
        Ok(Self {
            folder: folder.path().into(),
            spec,
            tokenizer,
            templates,
            modalities: images.transpose()?.into_iter().chain(videos).collect(),
            video_spec,
            video_fault,
            saved,
            looks_ahead,
        })
    }

    /// Refuses `what`, which is or has text, if this is an image encoder.
    pub fn require_text(&self, what: impl Into<String>) -> Result<()> {
        match self.spec.takes_text {
            true => Ok(()),
            false => Err(Error::request(
                what,
                "cannot go to this model, which takes images alone",
            )),
        }
    }

    /// The refusal of the item `at` some place, which is of a kind that it does not take.
    pub fn not_taken(&self, kind: Kind, at: String) -> Error {
        let problem = match &self.video_fault {
            _ if self.is_text_only() => "this model takes text only".into(),
            None => format!(
                "this model ({}) is supported with images only",
                self.spec.name
            ),
            Some(fault) => {
                return Error::Setting {
                    path: self.folder.clone(),
                    key: "video".into(),
                    problem: format!("cannot be processed: {fault}"),
                };
            }
        };
        Error::request(at, format!("is {}, and {problem}", kind.with_article()))
    }

    /// Where a call of transformers' processor pads.
    pub fn padding_side(&self) -> Side {
        match self.tokenizer.given_padding_side() {
            None if self.spec.calls.pad_left => Side::Left,
            _ => self.tokenizer.padding_side(),
        }
    }

    /// Whether transformers gives it a tokenizer, and not a processor.
    pub fn is_text_only(&self) -> bool {
        self.modalities.is_empty()
    }

    pub fn modality(&self, kind: Kind) -> Option<&Arc<Modality>> {
        self.modalities.iter().find(|it| it.kind == kind)
    }

    /// The placeholder of a video, if it is ordinary text and not a token.
    pub fn plain_placeholder(&self) -> Option<&str> {
        let placeholder = self.modality(Kind::Video)?.placeholder.as_str();
        self.tokenizer
            .token_to_id(placeholder)
            .is_none()
            .then_some(placeholder)
    }

    /// The placeholders of a prompt in order, without those that a user typed.
    pub fn placeholders(&self, prompt: &Prompt, with_videos: bool) -> Vec<(Range<usize>, Kind)> {
        let mut found = Vec::new();
        let is_sought = |it: &&Arc<Modality>| with_videos || it.kind != Kind::Video;
        for modality in self.modalities.iter().filter(is_sought) {
            let token = modality.placeholder.as_str();
            let starts = prompt.text().match_indices(token).map(|(at, _)| at);
            let written = starts.filter(|&at| prompt.has_token_at(token, at));
            let wrapper = modality
                .vision
                .motion
                .as_ref()
                .and_then(|it| it.wrapper.as_ref());
            let with_wrapper = |at: usize| {
                let ([before, after], end) = (wrapper?, at + token.len());
                let start = at.checked_sub(before.len())?;
                let is_wrapped =
                    prompt.has_token_at(before, start) && prompt.has_token_at(after, end);
                is_wrapped.then_some(start..end + after.len())
            };
            let ranges = written.map(|at| with_wrapper(at).unwrap_or(at..at + token.len()));
            found.extend(ranges.map(|range| (range, modality.kind)));
        }
        found.sort_by_key(|(range, _)| range.start);
        found
    }

    /// The refusal of rows that need padding, by a model that has no token for it.
    pub fn no_pad_token(&self) -> Error {
        Error::Setting {
            path: self.folder.join(settings::TOKENIZER),
            key: "pad_token".into(),
            problem: "is needed to pad rows; name one there or with the option pad_token".into(),
        }
    }
}

fn check_tokens(tokenizer: &Tokenizer, config: &Section, spec: &Spec) -> Result<()> {
    for &(name, text) in spec.fixed_tokens {
        if let Some(other) = tokenizer.named_token(name).filter(|&named| named != text) {
            return Err(config.refuse(name, format!("is {other}: it must be {text}")));
        }
    }
    let is_missing = |token: &&&str| tokenizer.token_to_id(token).is_none();
    match spec.needed_tokens.iter().find(is_missing) {
        Some(token) => Err(config.refuse("extra_special_tokens", format!("must have {token}"))),
        None => Ok(()),
    }
}

fn videos(
    spec: &Spec,
    settings: &Settings,
    folder: &Folder,
    tokenizer: &Tokenizer,
) -> Result<Option<(&'static VideoSpec, Arc<Modality>)>> {
    if (spec.video)(settings).is_none() {
        return Ok(None);
    }
    // These settings may name another of the family's video processors.
    let settings = settings.for_videos(folder)?;
    let load = |spec| Ok((spec, Modality::videos(spec, settings.clone(), tokenizer)?));
    (spec.video)(&settings).map(load).transpose()
}

/// A tokenizer that refuses every text.
fn no_vocabulary() -> Result<Tokenizer> {
    let json = r#"{"model": {"type": "WordLevel", "vocab": {}, "unk_token": ""}}"#;
    let files = [("tokenizer.json".into(), json.into())].into();
    Ok(Tokenizer::from_folder(&Folder::in_memory("", files))?)
}
