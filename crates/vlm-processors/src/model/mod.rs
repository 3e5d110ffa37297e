//! From a folder to everything that is fixed about a model.

mod identify;
mod keywords;
mod modality;
mod overrides;
pub(crate) mod templates;

use std::{ops::Range, path::PathBuf, sync::Arc};

use encoding_core::Side;
use text_encoder::{Folder, Prompt, Tokenizer};

use self::keywords::Saved;
pub(crate) use self::modality::Modality;
use crate::{
    error::{Error, Result},
    family::{Kind, Spec},
    settings::{self, Settings},
};

/// The files that are read here, beside the tokenizer's.
pub(crate) const FILES: [&str; 4] = [
    settings::PROCESSOR,
    settings::IMAGE,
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
    pub saved: Saved,
}

impl Model {
    pub fn load(folder: &Folder) -> Result<Self> {
        let settings = Settings::read(folder)?;
        Self::load_as(identify::family(&settings, folder)?, settings, folder)
    }

    pub fn load_as(spec: &'static Spec, mut settings: Settings, folder: &Folder) -> Result<Self> {
        identify::check_image_processor(&settings, spec)?;
        settings.image.remove(spec.ignored_settings);
        let (mut templates, mut saved) = (templates::Sources::new(), Saved::default());
        let tokenizer = if spec.takes_text {
            keywords::check(&settings.tokenizer, spec)?;
            keywords::apply_to_images(&mut settings, spec);
            let tokenizer = match Tokenizer::from_folder_with(folder, spec.added_tokens) {
                Err(text_encoder::Error::NoVocabulary { .. }) if spec.load.is_none() => {
                    return Err(identify::unknown(&settings, folder));
                }
                loaded => loaded?,
            };
            identify::check_tokens(&tokenizer, &settings.tokenizer, spec)?;
            templates = templates::read(folder, &settings, spec)?;
            if spec.load.is_some() {
                saved = Saved::read(&settings.tokenizer, &tokenizer);
            }
            settings.take_tokens(&tokenizer);
            tokenizer
        } else {
            no_vocabulary()?
        };
        let images = spec
            .load
            .map(|load| Modality::images(spec, load, settings, &tokenizer));
        Ok(Self {
            folder: folder.path().into(),
            spec,
            tokenizer,
            templates,
            modalities: images.into_iter().collect::<Result<_>>()?,
            saved,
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

    /// The placeholders of a prompt in order, without those that a user typed.
    pub fn placeholders(&self, prompt: &Prompt) -> Vec<(Range<usize>, Kind)> {
        let mut found = Vec::new();
        for modality in &self.modalities {
            let token = modality.placeholder.as_str();
            let starts = prompt.text().match_indices(token).map(|(at, _)| at);
            let written = starts.filter(|&at| prompt.has_token_at(token, at));
            found.extend(written.map(|at| (at..at + token.len(), modality.kind)));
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

/// A tokenizer that refuses every text.
fn no_vocabulary() -> Result<Tokenizer> {
    let json = r#"{"model": {"type": "WordLevel", "vocab": {}, "unk_token": ""}}"#;
    let files = [("tokenizer.json".into(), json.into())].into();
    Ok(Tokenizer::from_folder(&Folder::in_memory("", files))?)
}
