//! `tokenizer_config.json`: which token plays which part, and tokens added after training.

use std::collections::BTreeMap;

use encoding_core::Side;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{Folder, added::AddedToken, error::Result};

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

/// What a transformers class assumes where the files are silent.
#[derive(Default)]
struct Class {
    padding_side: Side,
    named: &'static [(&'static str, &'static str)],
}

impl Class {
    /// The class that `AutoTokenizer` picks. For some model types it overrules the declared one.
    fn of(declared: Option<&str>, model_type: Option<&str>) -> Self {
        const END: &str = "<|endoftext|>";
        let declared = declared.map(|class| class.trim_end_matches("Fast"));
        match (model_type.unwrap_or_default(), declared) {
            ("llava" | "llava_next" | "vipllava" | "smolvlm", _) => Self::default(),
            ("qwen2" | "qwen3_5" | "qwen3_5_moe", _)
            | ("qwen2_vl" | "qwen2_5_vl" | "qwen3_vl" | "qwen3_vl_moe", None)
            | (_, Some("Qwen2Tokenizer" | "Qwen3_5Tokenizer")) => Self {
                padding_side: Side::Right,
                named: &[("eos_token", END), ("unk_token", END), ("pad_token", END)],
            },
            ("gpt2", None) | (_, Some("GPT2Tokenizer")) => Self {
                padding_side: Side::Right,
                named: &[("bos_token", END), ("eos_token", END), ("unk_token", END)],
            },
            (_, Some("LlamaTokenizer")) => Self {
                padding_side: Side::Left,
                named: &[
                    ("bos_token", "<s>"),
                    ("eos_token", "</s>"),
                    ("unk_token", "<unk>"),
                ],
            },
            _ => Self::default(),
        }
    }
}

#[derive(Default, Deserialize)]
struct File {
    tokenizer_class: Option<String>,
    padding_side: Option<Side>,
    added_tokens_decoder: Option<BTreeMap<u32, AddedToken>>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Default, Deserialize)]
struct ModelFile {
    model_type: Option<String>,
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
    pub padding_side: Option<Side>,
    /// The side if neither this config nor `tokenizer.json` gives one.
    pub class_padding_side: Side,
}

impl Config {
    pub fn read(folder: &Folder) -> Result<Self> {
        let mut file: File = folder.json(FILE)?.unwrap_or_default();
        // Python writes `Infinity` into some models' configs. None of those types is known here.
        let model: ModelFile = folder.json(MODEL_FILE).ok().flatten().unwrap_or_default();
        let class = Class::of(
            file.tokenizer_class.or(model.tokenizer_class).as_deref(),
            model.model_type.as_deref(),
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

        let named = named_tokens(&file.rest);
        let special: Vec<_> = named
            .iter()
            .map(|(_, token)| token.clone())
            .chain(listed.into_iter().flatten())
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
            padding_side: file.padding_side,
            class_padding_side: class.padding_side,
        })
    }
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
