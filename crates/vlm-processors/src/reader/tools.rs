//! Function schemas and calls, in the form that chat templates expect.

use serde_json::{Value, json};

use super::{
    input::{Input, Node},
    object::{Field, objects},
};
use crate::error::Result;

/// The `tools` of a request, or `None` for a table's empty cell. transformers hands a list to the
/// template as it is, even an empty one; ShareGPT's [`functions`] get their wrapping.
pub(super) fn schemas<V: Input>(tools: Field<V>, is_sharegpt: bool) -> Result<Option<Vec<Value>>> {
    match &tools.node {
        Node::List(_) if !is_sharegpt => tools.objects().map(Some),
        Node::Text(text) if text.trim().is_empty() => Ok(None),
        empty if empty.is_empty() => Ok(None),
        _ => functions(tools).map(Some),
    }
}

/// Functions or calls of them as ShareGPT has them: one or a list, perhaps as JSON text, and
/// without OpenAI's wrapping.
pub(super) fn functions<V: Input>(field: Field<V>) -> Result<Vec<Value>> {
    let at = field.at;
    let json = match field.json()? {
        Value::String(text) => serde_json::from_str(&text)
            .map_err(|error| at.refuse(format!("does not hold JSON: {error}")))?,
        other => other,
    };
    let wrap = |item: Value| match item.get("name").is_some() && item.get("type").is_none() {
        true => json!({"type": "function", "function": item}),
        false => item,
    };
    let items = objects(if json.is_array() { json } else { json!([json]) }, at)?;
    Ok(items.into_iter().map(wrap).collect())
}

/// OpenAI sends a call's arguments as JSON text, and templates expect an object. Text that is not
/// JSON, as when a model was cut off, stays text.
pub(super) fn with_parsed_arguments(mut call: Value) -> Value {
    let pointer = match call.get("function") {
        Some(_) => "/function/arguments",
        None => "/arguments",
    };
    if let Some(arguments) = call.pointer_mut(pointer)
        && let Some(text) = arguments.as_str()
        && let Ok(parsed) = serde_json::from_str(if text.trim().is_empty() { "{}" } else { text })
    {
        *arguments = parsed;
    }
    call
}
