//! JSON text as a value.

use std::{borrow::Cow, sync::LazyLock};

use regex::bytes::{Captures, Regex};
use serde_json::Value;
use text_encoder::beyond_json;

use super::input::Fault;
use crate::error::{Error, Result};

/// Parses a request or an array of them, as Python writes JSON: with `NaN` and `Infinity`, and
/// with half a surrogate pair where a text was cut inside one. Such a text becomes
/// [unreadable](Fault::into_value), which matters only if it is read.
pub fn parse_json(bytes: &[u8]) -> Result<Value> {
    serde_json::from_slice(bytes).or_else(|_| {
        // Stand-ins of the same length leave a slip in the syntax where it is.
        let blanked = with_non_finite(bytes, |word| format!("{:1$}", "[]", word.len()));
        let blanked = with_lone_surrogates(&blanked, |_| br"\ufffd".into());
        serde_json::from_slice::<Value>(&blanked).map_err(Error::Json)?;

        let number = |word: &str| beyond_json::float(word.parse().unwrap_or(f64::NAN)).to_string();
        let finite = with_non_finite(bytes, number);
        let tagged = with_lone_surrogates(&finite, |unit| [TAG.as_bytes(), unit].concat());
        let mut value = serde_json::from_slice(&tagged).map_err(Error::Json)?;
        mark_unreadable(&mut value);
        Ok(value)
    })
}

fn with_non_finite(bytes: &[u8], replace: impl Fn(&str) -> String) -> Cow<'_, [u8]> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s-u)"(?:\\.|[^"\\])*"|-?Infinity|NaN"#).expect("a valid pattern")
    });
    let mut replaced = Vec::new();
    let mut done = 0;
    for word in WORD.find_iter(bytes).filter(|it| it.as_bytes()[0] != b'"') {
        replaced.extend(&bytes[done..word.start()]);
        replaced.extend(replace(&String::from_utf8_lossy(word.as_bytes())).bytes());
        done = word.end();
    }
    match done {
        0 => bytes.into(),
        _ => [&replaced, &bytes[done..]].concat().into(),
    }
}

/// `replace` gets the four digits of each.
fn with_lone_surrogates(bytes: &[u8], replace: impl Fn(&[u8]) -> Vec<u8>) -> Cow<'_, [u8]> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\(?:ud[89ab]..\\ud[c-f]..|u(d[89a-f][0-9a-f]{2})|\\)")
            .expect("a valid pattern")
    });
    ESCAPE.replace_all(bytes, |escape: &Captures| match escape.get(1) {
        Some(unit) => replace(unit.as_bytes()),
        None => escape[0].to_vec(),
    })
}

const TAG: &str = "\u{10ffff}surrogate ";

fn mark_unreadable(value: &mut Value) {
    let in_text = |text: &str| {
        let unit = text.split_once(TAG)?.1.get(..4)?;
        u32::from_str_radix(unit, 16)
            .ok()
            .map(Fault::lone_surrogate)
    };
    let fault = match value {
        Value::String(text) => in_text(text),
        Value::Array(items) => return items.iter_mut().for_each(mark_unreadable),
        Value::Object(fields) => {
            fields.values_mut().for_each(mark_unreadable);
            let in_key = fields.keys().find_map(|key| in_text(key));
            in_key.map(|fault| fault.inside(".(a key)".into()))
        }
        _ => None,
    };
    if let Some(fault) = fault {
        *value = fault.into_value();
    }
}
