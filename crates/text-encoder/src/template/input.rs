//! A request's JSON as template values.

use serde_json::Value as Json;

use super::{
    budget::Budget,
    fault::Result,
    python::{compare, text::Text, value::Value},
};
use crate::beyond_json::{self, Decoded};

/// The steps that a template may fairly take for each value, besides one for each byte of text.
const STEPS_PER_VALUE: u64 = 200;

/// Borrows the strings of `json`, and adds its allowance to `budget`.
pub(super) fn value<'a>(budget: &Budget, json: &'a Json) -> Result<Value<'a>> {
    budget.grant(STEPS_PER_VALUE);
    let _level = budget.enter()?;
    match json {
        Json::Null => Ok(Value::None),
        Json::Bool(flag) => Ok(Value::Bool(*flag)),
        Json::Number(number) => Ok(match number.as_i128() {
            Some(integer) => Value::Int(integer),
            None => Value::Float(number.as_f64().unwrap_or(f64::NAN)),
        }),
        Json::String(text) => Ok(typed(budget, text)),
        Json::Array(items) => Value::list(all(items.iter(), |item| value(budget, item))?),
        Json::Object(fields) => match beyond_json::decode(fields) {
            Some(Decoded::Float(number)) => Ok(Value::Float(number)),
            Some(Decoded::Integer(number)) => Ok(Value::Int(number)),
            Some(Decoded::Dict(pairs)) => compare::dict(
                budget,
                all(pairs.iter(), |[key, item]| {
                    Ok((value(budget, key)?, value(budget, item)?))
                })?,
            ),
            None => Value::distinct(all(fields.iter(), |(key, item)| {
                Ok((typed(budget, key), value(budget, item)?))
            })?),
        },
    }
}

fn typed<'a>(budget: &Budget, text: &'a str) -> Value<'a> {
    budget.grant(text.len() as u64);
    Value::Str(Text::Typed(text))
}

/// Collects with one allocation, which collecting into a `Result` does not.
fn all<I: ExactSizeIterator, T>(
    items: I,
    convert: impl Fn(I::Item) -> Result<T>,
) -> Result<Vec<T>> {
    let mut converted = Vec::with_capacity(items.len());
    for item in items {
        converted.push(convert(item)?);
    }
    Ok(converted)
}
