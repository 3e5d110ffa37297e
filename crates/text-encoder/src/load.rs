//! From a model folder to a [`Tokenizer`].

use std::{path::PathBuf, sync::Arc};

use crate::{
    Folder, Tokenizer,
    added::{AddedToken, Matcher},
    config::{self, Config},
    engine::{Engine, Ranks, SavedPadding, TokenizerJson},
    error::{Error, Result},
    qwen_vl::{self, ImageTags},
    tokenizer::{Parts, Saved},
    vocabulary::AddedVocabulary,
};

const JSON_FILE: &str = "tokenizer.json";

impl Tokenizer {
    /// The files of a model folder that a tokenizer is made from, the vocabularies last.
    pub const FILES: &[&str] = &[
        config::MODEL_FILE,
        config::FILE,
        config::SPECIAL_FILE,
        config::ADDED_FILE,
        JSON_FILE,
        qwen_vl::FILE,
    ];

    /// Loads the tokenizer of the model folder at `path`.
    pub fn from_path(path: impl Into<PathBuf>) -> Result<Self> {
        Self::from_folder(&Folder::open(path)?)
    }

    /// Loads `tokenizer.json`, else Qwen-VL's `qwen.tiktoken`, with `tokenizer_config.json`.
    pub fn from_folder(folder: &Folder) -> Result<Self> {
        Self::from_folder_with(folder, &[])
    }

    /// The same with more special tokens, which get the next ids unless the folder has them.
    #[doc(hidden)]
    pub fn from_folder_with(folder: &Folder, special: &[&str]) -> Result<Self> {
        let json = folder.text(JSON_FILE)?;
        let mut config = Config::read(folder, json.as_deref())?;
        (config.mentioned).extend(special.iter().copied().map(AddedToken::special));
        config
            .listed
            .extend(special.iter().map(ToString::to_string));
        if let Some(json) = json {
            let file = TokenizerJson::parse(&json, config.fix_mistral_regex)
                .map_err(|why| folder.malformed(JSON_FILE, why))?;
            from_json(file, config)
        } else if let Some(ranks) = folder.text(qwen_vl::FILE)? {
            let ranks = Ranks::parse(&ranks);
            from_ranks(
                ranks.map_err(|why| folder.malformed(qwen_vl::FILE, why))?,
                config,
            )
        } else {
            Err(Error::NoVocabulary {
                folder: folder.path().into(),
            })
        }
    }

    fn new(parts: Parts) -> Self {
        Self {
            parts: parts.into(),
            frame: Arc::default(),
        }
    }
}

fn from_json(file: TokenizerJson, mut config: Config) -> Result<Tokenizer> {
    if let Some(padding) = &file.padding {
        config.padding_side.get_or_insert(padding.side());
        config
            .named
            .entry("pad_token".into())
            .or_insert_with(|| padding.pad_token.clone());
    }
    let added = gather(file.added, &mut config, &file.pipeline);
    let pipeline = file.pipeline.with_added(added.iter())?;

    let truncated_to = file.truncation.map(|truncation| truncation.max_length);
    let saved = Saved {
        max_length: truncated_to.or(file.padding.as_ref().and_then(SavedPadding::length)),
        pad_to_multiple_of: file.padding.and_then(|padding| padding.pad_to_multiple_of),
    };
    let parts = assemble(Box::new(pipeline), added, config)?;
    Tokenizer::new(Parts { saved, ..parts }).with_post_processor(file.post_processor)
}

fn from_ranks(ranks: Ranks, mut config: Config) -> Result<Tokenizer> {
    config
        .named
        .entry("pad_token".into())
        .or_insert_with(|| qwen_vl::END_OF_TEXT.into());
    let added = gather(qwen_vl::special_tokens().collect(), &mut config, &ranks);
    let image_tags = ImageTags::find(&added);
    let parts = assemble(Box::new(ranks), added, config)?;
    Ok(Tokenizer::new(Parts {
        image_tags,
        ..parts
    }))
}

/// The vocabulary's own added tokens, then those of the config.
fn gather(own: Vec<AddedToken>, config: &mut Config, engine: &dyn Engine) -> AddedVocabulary {
    let mut added = AddedVocabulary::default();
    for token in own.into_iter().chain(config.added.drain(..)) {
        added.insert(token, engine);
    }
    for token in config.mentioned.drain(..) {
        if added.id(&token.content).is_none() {
            added.insert(token, engine);
        }
    }
    added
}

fn assemble(engine: Box<dyn Engine>, added: AddedVocabulary, config: Config) -> Result<Parts> {
    let raw = added.iter().filter(|token| !token.is_normalised());
    Ok(Parts {
        matcher: Matcher::new(raw.map(|token| (token.content.clone(), token.clone())))?,
        engine,
        added,
        named: config.named,
        listed: config.listed,
        padding_side: config.padding_side,
        class_padding_side: config.class_padding_side,
        truncation_side: config.truncation_side,
        model_max_length: config.model_max_length,
        saved: Saved::default(),
        image_tags: None,
    })
}
