//! Values written as Python writes them: `str`, `repr` and `json.dumps`.

use std::{borrow::Cow, fmt::Write, sync::LazyLock};

use minijinja::{Error, Value, value::ValueKind};
use regex::Regex;

use super::builtins::invalid;
use crate::marks;

/// A template can build a value that holds itself, or one that doubles at every level.
const MAX_DEPTH: usize = 200;
const MAX_BYTES: usize = 1 << 27;

/// Python also counts the four ASCII separators as whitespace.
pub(crate) fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\x1c'..='\x1f').contains(&c)
}

pub(super) fn str(value: &Value) -> Result<Cow<'_, str>, Error> {
    match value.as_str() {
        Some(text) => Ok(text.into()),
        None if value.is_undefined() => Ok("".into()),
        None => Writer {
            out: String::new(),
            json: None,
        }
        .finish(value)
        .map(Cow::from),
    }
}

pub(super) fn json(value: &Value, style: &JsonStyle) -> Result<String, Error> {
    Writer {
        out: String::new(),
        json: Some(style),
    }
    .finish(value)
}

pub(super) struct JsonStyle {
    pub ensure_ascii: bool,
    pub sort_keys: bool,
    pub indent: Option<String>,
    pub item_separator: String,
    pub key_separator: String,
}

/// Writes JSON in a style, or else `repr`; the two differ only in spelling.
struct Writer<'a> {
    out: String,
    json: Option<&'a JsonStyle>,
}

impl Writer<'_> {
    fn finish(mut self, value: &Value) -> Result<String, Error> {
        self.value(value, 0)?;
        Ok(self.out)
    }

    fn value(&mut self, value: &Value, depth: usize) -> Result<(), Error> {
        if depth > MAX_DEPTH || self.out.len() > MAX_BYTES {
            return Err(invalid("a value is too deep or too large to write"));
        }
        match (value.kind(), self.json) {
            (ValueKind::String, Some(style)) => {
                json_string(&mut self.out, &value.to_string(), style.ensure_ascii)
            }
            (ValueKind::String, None) => repr_string(&mut self.out, &value.to_string()),
            (ValueKind::Number, _) if !value.is_integer() => {
                self.out += &float(f64::try_from(value.clone())?)
            }
            (ValueKind::Seq | ValueKind::Iterable, _) => {
                let brackets = if value.is_tuple() && self.json.is_none() {
                    "()"
                } else {
                    "[]"
                };
                self.items(brackets, value.try_iter()?.map(|item| (None, item)), depth)?;
            }
            (ValueKind::Map, style) => {
                let mut keys: Vec<_> = value.try_iter()?.collect();
                if style.is_some_and(|style| style.sort_keys) {
                    keys.sort();
                }
                let entry = |key| (value.get_item(&key).unwrap_or_default(), key);
                self.items(
                    "{}",
                    keys.into_iter()
                        .map(entry)
                        .map(|(item, key)| (Some(key), item)),
                    depth,
                )?;
            }
            (ValueKind::None, Some(_)) => self.out += "null",
            (ValueKind::Bool, Some(_)) => {
                self.out += if value.is_true() { "true" } else { "false" }
            }
            (ValueKind::Number, _) | (_, None) => write!(self.out, "{value}")?,
            (kind, Some(_)) => {
                return Err(invalid(format!(
                    "tojson cannot write a value that is {kind}"
                )));
            }
        }
        Ok(())
    }

    fn items(
        &mut self,
        brackets: &str,
        items: impl Iterator<Item = (Option<Value>, Value)>,
        depth: usize,
    ) -> Result<(), Error> {
        let (between, after_key) = self.json.map_or((", ", ": "), |style| {
            (&style.item_separator, &style.key_separator)
        });
        self.out += &brackets[..1];
        let mut count = 0;
        for (key, item) in items {
            self.out += if count > 0 { between } else { "" };
            self.new_line(depth + 1);
            if let Some(key) = key {
                // JSON has only strings for keys.
                let key = match self.json {
                    Some(style) if key.as_str().is_none() => json(&key, style)?.into(),
                    _ => key,
                };
                self.value(&key, depth + 1)?;
                self.out += after_key;
            }
            self.value(&item, depth + 1)?;
            count += 1;
        }
        match count {
            0 => {}
            1 if brackets == "()" => self.out += ",",
            _ => self.new_line(depth),
        }
        self.out += &brackets[1..];
        Ok(())
    }

    fn new_line(&mut self, depth: usize) {
        if let Some(indent) = self.json.and_then(|style| style.indent.as_deref()) {
            self.out.push('\n');
            self.out.extend(std::iter::repeat_n(indent, depth));
        }
    }
}

/// The shortest digits that read back, with an exponent below 1e-4 and from 1e16.
fn float(number: f64) -> String {
    let shortest = format!("{number:?}");
    let (digits, power) = shortest.split_once('e').unwrap_or((&shortest, ""));
    let decimals = digits
        .split_once('.')
        .map_or(0, |(_, decimals)| decimals.len());
    // Of two that are equally near, Python takes the even one, as Rust does only at a set precision.
    let even = match power {
        "" => format!("{number:.decimals$}"),
        _ => format!("{number:.decimals$e}"),
    };
    let text = if even.parse() == Ok(number) {
        even
    } else {
        shortest
    };
    match text
        .split_once('e')
        .and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?)))
    {
        Some((digits, power)) => format!("{digits}e{power:+03}"),
        None => text,
    }
}

/// The characters of a string. Marks come as `Err`, to be copied whatever is escaped.
fn characters(text: &str) -> impl Iterator<Item = Result<char, char>> {
    text.chars().map(|c| {
        if marks::ALL.contains(&c) {
            Err(c)
        } else {
            Ok(c)
        }
    })
}

fn json_string(out: &mut String, text: &str, ensure_ascii: bool) {
    out.push('"');
    for c in characters(text) {
        match c {
            Ok(c @ ('"' | '\\' | '\n' | '\r' | '\t')) => out.extend(c.escape_default()),
            Ok('\x08') => out.push_str("\\b"),
            Ok('\x0c') => out.push_str("\\f"),
            Ok(c) if c < ' ' || ensure_ascii && c > '~' => {
                out.extend(
                    c.encode_utf16(&mut [0; 2])
                        .iter()
                        .map(|unit| format!("\\u{unit:04x}")),
                );
            }
            Ok(c) | Err(c) => out.push(c),
        }
    }
    out.push('"');
}

fn repr_string(out: &mut String, text: &str) {
    static UNPRINTABLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[\p{C}\p{Z}--\x20]").expect("a valid pattern"));
    let quote = if text.contains('\'') && !text.contains('"') {
        '"'
    } else {
        '\''
    };
    out.push(quote);
    for c in characters(text) {
        match c {
            Ok(c) if c == quote || matches!(c, '\\' | '\n' | '\r' | '\t') => {
                out.extend(c.escape_default())
            }
            Ok(c) if UNPRINTABLE.is_match(c.encode_utf8(&mut [0; 4])) => {
                out.push_str(&match u32::from(c) {
                    code @ ..0x100 => format!("\\x{code:02x}"),
                    code @ ..0x10000 => format!("\\u{code:04x}"),
                    code => format!("\\U{code:08x}"),
                })
            }
            Ok(c) | Err(c) => out.push(c),
        }
    }
    out.push(quote);
}
