//! From the bytes of a file to requests.

mod columns;
mod markers;
mod record;
mod split;
mod turns;

use serde_json::{Map, Value};

pub use self::{columns::request_from_row, record::Origin};
pub(super) use self::{record::Record, split::Records};
use super::RowError;

type Fields = Map<String, Value>;

/// Takes out the value that goes by one of `names`, with the name it has.
///
/// An empty value counts as none: a table gives every row every column.
fn take<'a>(fields: &mut Fields, names: &[&'a str]) -> Result<Option<(&'a str, Value)>, RowError> {
    let mut found = names
        .iter()
        .filter_map(|&name| Some((name, fields.shift_remove(name)?)))
        .filter(|(_, value)| !is_empty(value));
    match (found.next(), found.next()) {
        (Some((first, _)), Some((second, _))) => Err(RowError::form(
            second,
            format!("is given beside {first}; keep one of them"),
        )),
        (only, _) => Ok(only),
    }
}

fn is_empty(value: &Value) -> bool {
    value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty)
}

/// The items of a list, or else the value alone.
fn one_or_many(value: Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items,
        one => vec![one],
    }
}

/// The value, or what it spells if it is JSON text, as ShareGPT has it for tools and their calls.
fn unquoted(value: Value, at: &str) -> Result<Value, RowError> {
    match value {
        Value::String(text) => serde_json::from_str(&text)
            .map_err(|error| RowError::form(at, format!("does not hold JSON: {error}"))),
        other => Ok(other),
    }
}

/// A function or a call of one, in the wrapping that chat templates expect.
fn as_function(value: Value) -> Value {
    match value.get("name").is_some() && value.get("type").is_none() {
        true => serde_json::json!({"type": "function", "function": value}),
        false => value,
    }
}

fn must_be(at: impl Into<String>, expected: &str, found: &Value) -> RowError {
    RowError::form(
        at,
        format!("must be {expected}, not {:.60}", found.to_string()),
    )
}
