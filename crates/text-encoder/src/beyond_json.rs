//! Python values that JSON cannot hold, written as JSON that a template reads as those values.
//!
//! Each is an object with one key, which is made of Unicode noncharacters. A user who writes such an
//! object gains only a number or a dict, whose strings pass through the shield like any other.

use serde_json::{Map, Value};

const FLOAT: &str = "\u{fdee}float\u{fdef}";
const INTEGER: &str = "\u{fdee}integer\u{fdef}";
const DICT: &str = "\u{fdee}dict\u{fdef}";

/// A float, which may be infinite or NaN.
pub fn float(number: f64) -> Value {
    if number.is_finite() {
        number.into()
    } else {
        tagged(FLOAT, number.to_string())
    }
}

/// The infinite or NaN float that [`float`] has written, if this is one.
pub fn non_finite(value: &Value) -> Option<f64> {
    match decode(value.as_object()?)? {
        Decoded::Float(number) => Some(number),
        _ => None,
    }
}

/// The integer with these decimal digits and an optional minus, if it fits an `i128`.
pub fn integer(digits: &str) -> Option<Value> {
    let number: i128 = digits.parse().ok().filter(|_| !digits.starts_with('+'))?;
    Some(match (i64::try_from(number), u64::try_from(number)) {
        (Ok(signed), _) => signed.into(),
        (_, Ok(unsigned)) => unsigned.into(),
        _ => tagged(INTEGER, digits),
    })
}

/// A dict whose keys may also be numbers, booleans or null.
pub fn dict(pairs: Vec<(Value, Value)>) -> Value {
    if pairs.iter().all(|(key, _)| key.is_string()) {
        let field = |(key, value): (Value, Value)| Some((key.as_str()?.to_owned(), value));
        Value::Object(pairs.into_iter().filter_map(field).collect())
    } else {
        let keys_and_values = pairs.into_iter().flat_map(|(key, value)| [key, value]);
        tagged(DICT, Value::from_iter(keys_and_values))
    }
}

fn tagged(tag: &str, content: impl Into<Value>) -> Value {
    Value::Object(Map::from_iter([(tag.into(), content.into())]))
}

/// What an object written by this module stands for.
pub(crate) enum Decoded<'a> {
    Float(f64),
    Integer(i128),
    Dict(&'a [[Value; 2]]),
}

pub(crate) fn decode(fields: &Map<String, Value>) -> Option<Decoded<'_>> {
    let (tag, content) = fields.iter().next().filter(|_| fields.len() == 1)?;
    match tag.as_str() {
        FLOAT => content.as_str()?.parse().ok().map(Decoded::Float),
        INTEGER => content.as_str()?.parse().ok().map(Decoded::Integer),
        DICT => match content.as_array()?.as_chunks() {
            (pairs, []) => Some(Decoded::Dict(pairs)),
            _ => None,
        },
        _ => None,
    }
}
