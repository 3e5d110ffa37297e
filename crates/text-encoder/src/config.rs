//! `tokenizer_config.json`: which token plays which part, and tokens added after training.

use std::collections::BTreeMap;

use encoding_core::Side;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{Folder, added::AddedToken, error::Result};

const FILE: &str = "tokenizer_config.json";

/// What a transformers class assumes where the file is silent.
struct ClassDefaults {
    class: &'static str,
    padding_side: Side,
    named: &'static [(&'static str, &'static str)],
}

const END_OF_TEXT: &str = "<|endoftext|>";
const CLASS_DEFAULTS: [ClassDefaults; 3] = [
    ClassDefaults {
        class: "LlamaTokenizer",
        padding_side: Side::Left,
        named: &[
            ("bos_token", "<s>"),
            ("eos_token", "</s>"),
            ("unk_token", "<unk>"),
        ],
    },
    ClassDefaults {
        class: "Qwen2Tokenizer",
        padding_side: Side::Right,
        named: &[
            ("eos_token", END_OF_TEXT),
            ("pad_token", END_OF_TEXT),
            ("unk_token", END_OF_TEXT),
        ],
    },
    ClassDefaults {
        class: "GPT2Tokenizer",
        padding_side: Side::Right,
        named: &[
            ("bos_token", END_OF_TEXT),
            ("eos_token", END_OF_TEXT),
            ("unk_token", END_OF_TEXT),
        ],
    },
];

#[derive(Default, Deserialize)]
struct File {
    tokenizer_class: Option<String>,
    padding_side: Option<Side>,
    added_tokens_decoder: Option<BTreeMap<u32, AddedToken>>,
    #[serde(flatten)]
    rest: Map<String, Value>,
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
}

impl Config {
    pub fn read(folder: &Folder) -> Result<Self> {
        let mut file: File = folder.json(FILE)?.unwrap_or_default();
        // transformers reads this older file only for folders saved before `added_tokens_decoder`.
        if file.added_tokens_decoder.is_none() {
            file.rest.extend(
                folder
                    .json::<Map<_, _>>("special_tokens_map.json")?
                    .unwrap_or_default(),
            );
        }
        let class = file
            .tokenizer_class
            .as_deref()
            .map(|class| class.trim_end_matches("Fast"));
        let defaults = CLASS_DEFAULTS
            .iter()
            .find(|defaults| Some(defaults.class) == class);
        let mut config = Self {
            added: file
                .added_tokens_decoder
                .into_iter()
                .flat_map(BTreeMap::into_values)
                .collect(),
            padding_side: file
                .padding_side
                .or(defaults.map(|defaults| defaults.padding_side)),
            ..Self::default()
        };
        for &(name, token) in defaults.iter().flat_map(|defaults| defaults.named) {
            if !file.rest.contains_key(name) {
                config.named.insert(name.into(), token.into());
            }
        }

        let extra =
            ["extra_special_tokens", "additional_special_tokens"].map(|key| file.rest.get(key));
        let by_name = extra[0].and_then(Value::as_object).into_iter().flatten();
        for (name, value) in file
            .rest
            .iter()
            .filter(|(key, _)| key.ends_with("_token"))
            .chain(by_name)
        {
            if let Some(token) = mentioned_token(value) {
                config.named.insert(name.clone(), token.content.clone());
                config.mentioned.push(token);
            }
        }
        let listed = extra
            .iter()
            .filter_map(|list| (*list)?.as_array())
            .find(|list| !list.is_empty());
        config
            .mentioned
            .extend(listed.into_iter().flatten().filter_map(mentioned_token));
        Ok(config)
    }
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
