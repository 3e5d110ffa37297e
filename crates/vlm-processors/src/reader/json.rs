//! JSON text as a value.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use serde_json::Value;

use super::input::Fault;
use crate::error::{Error, Result};

/// Parses a request or an array of them.
pub fn parse_json(bytes: &[u8]) -> Result<Value> {
    serde_json::from_slice(bytes)
        .map_err(|error| lone_surrogate(bytes).unwrap_or(Error::Json(error)))
}

/// JavaScript and Python write half a surrogate pair when a text was cut inside one. To find the
/// field, each such escape is turned into a tag that parses.
fn lone_surrogate(bytes: &[u8]) -> Option<Error> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\(?:ud[89ab]..\\ud[c-f]..|u(d[89a-f][0-9a-f]{2})|\\)")
            .expect("a valid pattern")
    });
    let tagged = ESCAPE.replace_all(bytes, |escape: &Captures| match escape.get(1) {
        Some(unit) => [TAG.as_bytes(), unit.as_bytes()].concat(),
        None => escape[0].to_vec(),
    });
    let refuse = |request: &Value| {
        let Fault { at, problem } = find_tag(request)?;
        Some(Error::request(at.trim_start_matches('.'), problem))
    };
    match serde_json::from_slice(&tagged).ok()? {
        Value::Array(rows) => (rows.iter().enumerate())
            .find_map(|(index, row)| Some(refuse(row)?.in_batch(index, rows.len()))),
        one => refuse(&one),
    }
}

const TAG: &str = "\u{10ffff}surrogate ";

fn find_tag(value: &Value) -> Option<Fault> {
    let in_text = |text: &str| {
        let unit = text.split_once(TAG)?.1.get(..4)?;
        u32::from_str_radix(unit, 16)
            .ok()
            .map(Fault::lone_surrogate)
    };
    match value {
        Value::String(text) => in_text(text),
        Value::Array(items) => (items.iter().enumerate())
            .find_map(|(index, item)| Some(find_tag(item)?.inside(format!("[{index}]")))),
        Value::Object(fields) => fields.iter().find_map(|(key, value)| {
            let in_key = in_text(key).map(|fault| fault.inside(".(a key)".into()));
            in_key.or_else(|| Some(find_tag(value)?.inside(format!(".{key}"))))
        }),
        _ => None,
    }
}
