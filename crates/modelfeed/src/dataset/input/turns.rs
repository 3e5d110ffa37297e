//! ShareGPT's turns as the messages of a request.

use serde_json::Value;

use super::{Fields, as_function, is_empty, must_be, one_or_many, unquoted};
use crate::dataset::RowError;

/// Stands for an assistant's message whose content is calls.
const CALL: &str = "function_call";

/// Each role, with the names that datasets have for it.
const ROLES: [(&str, &[&str]); 5] = [
    ("user", &["human", "user"]),
    (
        "assistant",
        &[
            "gpt",
            "assistant",
            "chatgpt",
            "model",
            "bot",
            "bing",
            "bard",
        ],
    ),
    ("system", &["system"]),
    (
        "tool",
        &["observation", "tool", "function_response", "tool_response"],
    ),
    (CALL, &[CALL, "tool_call"]),
];

pub(super) fn messages(column: &str, turns: Value) -> Result<Value, RowError> {
    let Value::Array(turns) = turns else {
        return Err(must_be(column, "a list", &turns));
    };
    let read = |(index, turn)| match turn {
        Value::Object(turn) => message(turn, |key| format!("{column}[{index}].{key}")),
        other => Err(must_be(format!("{column}[{index}]"), "an object", &other)),
    };
    turns.into_iter().enumerate().map(read).collect()
}

/// `at` gives the full name of one of the turn's keys.
fn message(mut turn: Fields, at: impl Fn(&str) -> String) -> Result<Value, RowError> {
    turn.retain(|_, value| !value.is_null());
    let is_sharegpt = !turn.contains_key("role") && turn.contains_key("from");
    let (speaker, words) = match is_sharegpt {
        true => ("from", "value"),
        false => ("role", "content"),
    };
    let others = if is_sharegpt { "content" } else { "value" };
    if turn.contains_key(others) {
        return Err(RowError::form(
            at(others),
            "would be lost: a turn has from and value, or role and content",
        ));
    }
    let name = turn
        .get(speaker)
        .and_then(Value::as_str)
        .unwrap_or_default();
    let is_name = |known: &&str| known.eq_ignore_ascii_case(name.trim());
    let Some(&(role, _)) = ROLES.iter().find(|(_, names)| names.iter().any(is_name)) else {
        // A template may know roles of its own.
        return match is_sharegpt {
            true => Err(must_be(
                at(speaker),
                "human, gpt, system, function_call or observation",
                &turn[speaker],
            )),
            false if turn.get(speaker).is_some_and(is_empty) => {
                Err(RowError::form(at(speaker), "is empty"))
            }
            false => Ok(turn.into()),
        };
    };
    let is_masked = |key: &&str| {
        turn.get(*key)
            .is_some_and(|value| *value == false || *value == 0.0)
    };
    if let ("assistant" | CALL, Some(key)) = (
        role,
        ["weight", "loss", "train"].into_iter().find(is_masked),
    ) {
        return Err(RowError::form(
            at(key),
            "keeps the turn out of the labels, which is not supported",
        ));
    }

    turn.shift_remove(speaker);
    let content = turn.shift_remove(words);
    let (role, key, content) = match (role, content) {
        (CALL, Some(calls)) if !turn.contains_key("tool_calls") => {
            let calls = one_or_many(unquoted(calls, &at(words))?);
            (
                "assistant",
                "tool_calls",
                calls.into_iter().map(as_function).collect(),
            )
        }
        (CALL, _) => return Err(RowError::form(at(words), "must hold the turn's calls")),
        (_, Some(content @ (Value::String(_) | Value::Array(_)))) => (role, "content", content),
        (_, None) if !is_sharegpt || turn.contains_key("tool_calls") => {
            (role, "content", Value::Null)
        }
        (_, other) => {
            return Err(must_be(
                at(words),
                "a string or a list of parts",
                &other.unwrap_or_default(),
            ));
        }
    };
    turn.insert("role".into(), role.into());
    turn.insert(key.into(), content);
    Ok(turn.into())
}
