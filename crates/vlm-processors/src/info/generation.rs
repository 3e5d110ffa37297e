//! When a model stops generating, and how long its context is.

use serde_json::Value;

use crate::{
    error::Result,
    settings::{Section, whole},
};

pub(super) const FILE: &str = "generation_config.json";
const STOP: &str = "eos_token_id";
/// Where `config.json` keeps the settings of the language model. The last place is its top level.
const PLACES: [&str; 4] = ["text_config.", "llm_config.", "language_config.", ""];
/// The names of the context length, of which all but the first are those of older architectures.
const LENGTHS: [&str; 5] = [
    "max_position_embeddings",
    "n_positions",
    "max_seq_len",
    "max_sequence_length",
    "seq_length",
];

pub(super) fn stop_ids(generation: &Section, model: &Section) -> Result<Vec<u32>> {
    let id = |value: &Value| u32::try_from(whole(value)?).ok();
    let ids = |value: &Value| match value {
        Value::Array(several) => several.iter().map(id).collect(),
        one => id(one).map(|id| vec![id]),
    };
    // As in transformers, the top level wins over the language model's own.
    let in_model = PLACES.iter().rev().map(|at| (model, format!("{at}{STOP}")));
    let mut places = [(generation, STOP.into())].into_iter().chain(in_model);
    match places.find(|(file, key)| file.get(key).is_some()) {
        Some((file, key)) => file.value(&key, None, "an id or a list of ids", ids),
        None => Ok(Vec::new()),
    }
}

pub(super) fn context_length(model: &Section) -> Result<Option<usize>> {
    let length = |value: &Value| usize::try_from(whole(value)?).ok().filter(|&it| it > 0);
    let mut keys = (PLACES.iter()).flat_map(|at| LENGTHS.map(|name| format!("{at}{name}")));
    match keys.find(|key| model.get(key).is_some()) {
        Some(key) => (model.value(&key, None, "a positive whole number", length)).map(Some),
        None => Ok(match model.text("text_config.model_type")? {
            Some(own) => usual_length(own),
            None => (model.text("model_type")?).and_then(|it| usual_length(&format!("{it}_text"))),
        }),
    }
}

/// transformers 4 left out of a `text_config` whatever was the default of its class.
fn usual_length(model_type: &str) -> Option<usize> {
    Some(match model_type {
        "llama" | "granite" | "granite4_vision_text" => 2_048,
        "deepseek_v3" => 4_096,
        "qwen2" | "qwen3" | "glm4v_text" | "qwen2_vl_text" | "qwen2_5_vl_text" | "qwen3_5_text"
        | "qwen3_5_moe_text" => 32_768,
        "glm4v_moe_text" => 65_536,
        "lfm2" | "qwen3_vl_text" | "qwen3_vl_moe_text" => 128_000,
        "mistral"
        | "gemma3_text"
        | "gemma4_text"
        | "diffusion_gemma_text"
        | "llama4_text"
        | "paddleocr_vl_text" => 131_072,
        "ministral3" => 262_144,
        "glm5_next_text" | "mistral_large4_text" => 1_048_576,
        _ => return None,
    })
}
