//! `tokenizer_config.json`: which token plays which part, and tokens added after training.

use std::collections::BTreeMap;

use encoding_core::Side;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{Folder, added::AddedToken, class::Class, error::Result, mistral};

pub(crate) const FILE: &str = "tokenizer_config.json";
pub(crate) const MODEL_FILE: &str = "config.json";
/// These two are read only from a folder that was saved without `added_tokens_decoder`.
pub(crate) const SPECIAL_FILE: &str = "special_tokens_map.json";
pub(crate) const ADDED_FILE: &str = "added_tokens.json";

const EXTRA: &str = "extra_special_tokens";
const ADDITIONAL: &str = "additional_special_tokens";

/// The parts that every tokenizer has, in the order in which new tokens for them get their ids.
const PARTS: [&str; 7] = [
    "bos_token",
    "eos_token",
    "unk_token",
    "sep_token",
    "pad_token",
    "cls_token",
    "mask_token",
];

#[derive(Default, Deserialize)]
struct File {
    tokenizer_class: Option<String>,
    padding_side: Option<Side>,
    truncation_side: Option<Side>,
    added_tokens_decoder: Option<BTreeMap<u32, AddedToken>>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Default, Deserialize)]
struct ModelFile {
    model_type: Option<String>,
    #[serde(default)]
    transformers_version: Value,
    tokenizer_class: Option<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Config {
    /// Tokens to add, or whose flags replace those of `tokenizer.json`.
    pub added: Vec<AddedToken>,
    /// Tokens that the config mentions, to be added unless they already are.
    pub mentioned: Vec<AddedToken>,
    /// `pad_token`, `image_token` and the like.
    pub named: BTreeMap<String, String>,
    /// The special tokens that the config lists, which play no part.
    pub listed: Vec<String>,
    pub padding_side: Option<Side>,
    /// The side if neither this config nor `tokenizer.json` gives one.
    pub class_padding_side: Side,
    pub truncation_side: Side,
    pub model_max_length: Option<usize>,
    pub fix_mistral_regex: bool,
}

impl Config {
    /// `vocabulary` is the text of `tokenizer.json`, if there is one.
    pub fn read(folder: &Folder, vocabulary: Option<&str>) -> Result<Self> {
        let mut file: File = folder.json(FILE)?.unwrap_or_default();
        let model: ModelFile = folder.json(MODEL_FILE).ok().flatten().unwrap_or_default();
        let class = Class::of(
            file.tokenizer_class.or(model.tokenizer_class).as_deref(),
            model.model_type.as_deref(),
            || vocabulary.is_some_and(|json| json.contains("\"ByteLevel\"")),
        );
        let mut listed = list(&file.rest, EXTRA)
            .filter(|tokens| !tokens.is_empty())
            .or_else(|| list(&file.rest, ADDITIONAL));
        let mut by_id = BTreeMap::new();
        if file.added_tokens_decoder.is_none() {
            let older: Map<_, _> = folder.json(SPECIAL_FILE)?.unwrap_or_default();
            if let Some(more) = list(&older, EXTRA) {
                listed.get_or_insert_default().extend(more);
            }
            listed = listed.or_else(|| list(&older, ADDITIONAL));
            file.rest.extend(older);
            let ids: BTreeMap<String, u32> = folder.json(ADDED_FILE)?.unwrap_or_default();
            by_id.extend(ids.into_iter().map(|(content, id)| (id, content)));
        }
        for &(name, token) in class.named {
            file.rest.entry(name).or_insert(token.into());
        }

        let (named, listed) = (named_tokens(&file.rest), listed.unwrap_or_default());
        let special: Vec<_> = named
            .iter()
            .map(|(_, token)| token.clone())
            .chain(listed.iter().cloned())
            .collect();
        let numbered = by_id.into_values().map(|content| {
            let mut token = AddedToken::special(content);
            token.special = special.iter().any(|other| other.content == token.content);
            token
        });
        Ok(Self {
            added: file
                .added_tokens_decoder
                .into_iter()
                .flat_map(BTreeMap::into_values)
                .collect(),
            mentioned: numbered.chain(special.iter().cloned()).collect(),
            named: named
                .into_iter()
                .map(|(name, token)| (name.into(), token.content))
                .collect(),
            listed: listed.into_iter().map(|token| token.content).collect(),
            padding_side: file.padding_side,
            class_padding_side: class.padding_side,
            truncation_side: file.truncation_side.unwrap_or(Side::Right),
            model_max_length: model_max_length(&file.rest),
            fix_mistral_regex: file
                .rest
                .get("fix_mistral_regex")
                .is_some_and(|it| it == true)
                && mistral::may_need_fix(
                    model.model_type.as_deref(),
                    model.transformers_version.as_str(),
                ),
        })
    }
}

/// transformers saves a length of 10^30 to say that there is none.
fn model_max_length(keys: &Map<String, Value>) -> Option<usize> {
    let length = keys.get("model_max_length").or(keys.get("max_len"))?;
    let length = length.as_f64().filter(|n| (1.0..1e19).contains(n))?;
    Some(length as usize)
}

/// The tokens that play a part: the usual parts first, then the model's own.
fn named_tokens(keys: &Map<String, Value>) -> Vec<(&str, AddedToken)> {
    let by_name = keys.get(EXTRA).and_then(Value::as_object);
    let mut named: Vec<_> = keys
        .iter()
        .filter(|(name, _)| name.ends_with("_token"))
        .chain(by_name.into_iter().flatten())
        .filter_map(|(name, value)| Some((name.as_str(), mentioned_token(value)?)))
        .collect();
    named.sort_by_key(|(name, _)| PARTS.iter().take_while(|&part| part != name).count());
    named
}

fn list(keys: &Map<String, Value>, key: &str) -> Option<Vec<AddedToken>> {
    let values = keys.get(key)?.as_array()?;
    Some(values.iter().filter_map(mentioned_token).collect())
}

/// A token is written as its text or as an object. Switches such as `add_bos_token` are neither.
fn mentioned_token(value: &Value) -> Option<AddedToken> {
    match value {
        Value::String(content) => Some(AddedToken::special(content)),
        Value::Object(_) => {
            let mut token = AddedToken::deserialize(value).ok()?;
            token.special = true;
            Some(token)
        }
        _ => None,
    }
}
