//! `fix_mistral_regex`: some of Mistral's vocabularies were converted with another model's splitter.

use serde_json::{Value, json};

const MODEL_TYPES: [&str; 5] = ["ministral", "mistral", "mistral3", "pixtral", "voxtral"];

/// A smaller vocabulary is of an older kind, and stays as it is.
pub(crate) const FEWEST_TOKENS: usize = 100_001;

const TEKKEN: &str = concat!(
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+|",
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*|",
    r"\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+",
);

/// Whether transformers heeds the switch for a model whose `config.json` has these values.
pub(crate) fn may_need_fix(model_type: Option<&str>, transformers_version: Option<&str>) -> bool {
    let is_before_5 = |version: &str| match version.strip_prefix("5.0.0") {
        Some(stage) => [".dev", "a", "b", "rc"]
            .iter()
            .any(|it| stage.starts_with(it)),
        None => version.split('.').next().and_then(|it| it.parse().ok()) < Some(5_u32),
    };
    model_type.is_none_or(|it| MODEL_TYPES.contains(&it))
        && transformers_version.is_none_or(is_before_5)
}

/// Makes Mistral's own splitter the first step of a `pre_tokenizer`.
pub(crate) fn fix(pre_tokenizer: &mut Value) {
    let split = json!({"type": "Split", "pattern": {"Regex": TEKKEN}, "behavior": "Isolated", "invert": false});
    if let Some(first) = pre_tokenizer.pointer_mut("/pretokenizers/0") {
        *first = split;
        return;
    }
    let second = match pre_tokenizer["type"].as_str() {
        None => return,
        Some("Metaspace") => {
            json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true, "use_regex": false})
        }
        Some(_) => pre_tokenizer.take(),
    };
    *pre_tokenizer = json!({"type": "Sequence", "pretokenizers": [split, second]});
}
