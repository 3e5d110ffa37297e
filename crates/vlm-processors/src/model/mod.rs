//! From a folder to everything that is fixed about a model.

mod identify;
mod keywords;
pub(crate) mod templates;

use std::{ops::Range, path::PathBuf, sync::Arc};

use text_encoder::{Folder, Prompt, Tokenizer};

use self::keywords::Saved;
use crate::{
    error::{Error, Result},
    family::{Kind, Spec, Vision},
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
    pub tokenizer: Tokenizer,
    pub templates: templates::Sources,
    /// One for each kind of item that it takes.
    pub modalities: Vec<Arc<Modality>>,
    pub saved: Saved,
}

/// How a model takes one kind of item.
#[derive(Debug)]
pub(crate) struct Modality {
    pub kind: Kind,
    /// What the template writes for an item.
    pub placeholder: String,
    /// The token that is repeated for an item's features.
    pub fill_token: String,
    pub fill_id: u32,
    pub vision: Vision,
}

impl Model {
    pub fn load(folder: &Folder) -> Result<Self> {
        let settings = Settings::read(folder)?;
        Self::load_as(identify::family(&settings, folder)?, &settings, folder)
    }

    pub fn load_as(spec: &'static Spec, settings: &Settings, folder: &Folder) -> Result<Self> {
        identify::check_image_processor(&settings.image, spec)?;
        keywords::check(&settings.tokenizer, spec)?;
        let vision = spec.load.map(|load| load(settings)).transpose()?;
        let tokenizer = match Tokenizer::from_folder(folder) {
            Err(text_encoder::Error::NoVocabulary { .. }) if vision.is_none() => {
                return Err(identify::unknown(settings, folder));
            }
            loaded => loaded?,
        };
        identify::check_tokens(&tokenizer, &settings.tokenizer, spec)?;
        let images = vision.map(|vision| Modality::images(vision, spec, settings, &tokenizer));
        Ok(Self {
            folder: folder.path().into(),
            spec,
            templates: templates::read(folder, settings, spec)?,
            saved: match images {
                Some(_) => Saved::read(&settings.tokenizer, &tokenizer),
                None => Saved::default(),
            },
            modalities: images.into_iter().collect::<Result<_>>()?,
            tokenizer,
        })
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

impl Modality {
    fn images(
        vision: Vision,
        spec: &Spec,
        settings: &Settings,
        tokenizer: &Tokenizer,
    ) -> Result<Arc<Self>> {
        const KEY: &str = "image_token";
        let named = tokenizer.named_token(KEY).or(settings.processor.text(KEY)?);
        // Where the two differ, transformers' `image_token` is the one that is repeated.
        let fill_token = named.or(vision.fill_token).unwrap_or(spec.image_token);
        let placeholder = vision.fill_token.map_or(fill_token, |_| spec.image_token);
        let missing = || {
            let problem = format!("{fill_token} is not in the vocabulary");
            settings.tokenizer.refuse(KEY, problem)
        };
        Ok(Arc::new(Self {
            kind: Kind::Image,
            placeholder: placeholder.into(),
            fill_token: fill_token.into(),
            fill_id: tokenizer.token_to_id(fill_token).ok_or_else(missing)?,
            vision,
        }))
    }
}
