//! The keywords of a call that were saved with the tokenizer, which a processor of transformers
//! applies to every row.

use std::num::NonZeroUsize;

use serde_json::Value;
use text_encoder::Tokenizer;

use crate::{
    error::Result,
    family::Spec,
    settings::{Section, whole},
};

/// Keywords of a tokenizer's call which, saved in its config, make transformers give other tensors.
const UNSUPPORTED_KEYWORDS: [&str; 9] = [
    "split_special_tokens",
    "sanitize_control_tokens",
    "is_split_into_words",
    "return_token_type_ids",
    "return_overflowing_tokens",
    "return_special_tokens_mask",
    "return_offsets_mapping",
    "return_length",
    "return_text_replacement_offsets",
];

/// Those of a tokenizer's own chats, which take no other keyword from its config.
const TEXT_ONLY_KEYWORDS: [&str; 2] = ["split_special_tokens", "model_input_names"];

#[derive(Debug, Default)]
pub(crate) struct Saved {
    /// The length at which transformers would cut a row.
    pub max_length: Option<usize>,
    /// The multiple to which transformers would pad a batch.
    pub multiple: Option<NonZeroUsize>,
}

impl Saved {
    pub(super) fn read(keywords: &Section, tokenizer: &Tokenizer) -> Self {
        let in_vocabulary = tokenizer.saved();
        let multiple = saved(
            keywords,
            "pad_to_multiple_of",
            in_vocabulary.pad_to_multiple_of,
        );
        Self {
            max_length: cut(keywords, in_vocabulary.max_length),
            multiple: multiple.and_then(NonZeroUsize::new),
        }
    }
}

/// A number in the tokenizer's config, which wins over that of `tokenizer.json` even if `null`.
fn saved(keywords: &Section, key: &str, in_vocabulary: Option<usize>) -> Option<usize> {
    match keywords.get(key) {
        Some(value) => whole(value)?.try_into().ok(),
        None => in_vocabulary.filter(|_| !keywords.is_null(key)),
    }
}

/// The length at which transformers cuts a row. A `max_length` alone is enough to make it.
fn cut(keywords: &Section, in_vocabulary: Option<usize>) -> Option<usize> {
    let max_length = saved(keywords, "max_length", in_vocabulary);
    match keywords.get("truncation") {
        Some(off) if off == false || off == "do_not_truncate" => None,
        Some(_) => max_length.or(saved(keywords, "model_max_length", None)),
        None => max_length.filter(|_| !always_pads(keywords)),
    }
}

fn always_pads(keywords: &Section) -> bool {
    keywords.get("padding").is_some_and(|on| on != false)
}

pub(super) fn check(tokenizer: &Section, spec: &Spec) -> Result<()> {
    let differs = |key: &str, usual: bool| tokenizer.get(key).is_some_and(|value| *value != usual);
    let input_names = tokenizer.get("model_input_names").and_then(Value::as_array);
    let lists = |name: &str| input_names.map(|names| names.iter().any(|listed| listed == name));
    let faults = UNSUPPORTED_KEYWORDS
        .map(|key| (key, differs(key, false)))
        .into_iter()
        .chain([
            (
                "add_special_tokens",
                differs("add_special_tokens", spec.calls.add_special_tokens),
            ),
            (
                "return_attention_mask",
                differs("return_attention_mask", true),
            ),
            (
                "return_mm_token_type_ids",
                differs("return_mm_token_type_ids", spec.token_types.is_some()),
            ),
            (
                "padding",
                tokenizer
                    .get("padding")
                    .is_some_and(|padding| padding == "max_length")
                    || always_pads(tokenizer) && tokenizer.get("pad_to_multiple_of").is_some(),
            ),
            (
                "model_input_names",
                lists("token_type_ids") == Some(true) || lists("attention_mask") == Some(false),
            ),
        ]);
    let applies = |key| spec.load.is_some() || TEXT_ONLY_KEYWORDS.contains(&key);
    match faults
        .into_iter()
        .find(|&(key, at_fault)| at_fault && applies(key))
    {
        Some((key, _)) => Err(tokenizer.refuse_value(key, "it is not supported; remove it")),
        None => Ok(()),
    }
}
