//! Values written as Python writes them: `str`, `repr` and `json.dumps`.

use std::{borrow::Cow, fmt::Write, sync::LazyLock};

use minijinja::{Error, State, Value, value::ValueKind};
use regex::Regex;

use super::builtins::invalid;
use crate::marks;

/// A template can build a value that holds itself.
const MAX_DEPTH: usize = 200;
/// The bytes that cost a step. Escaping is slower than copying.
const STEP_BYTES: usize = 8;

/// Python also counts the four ASCII separators as whitespace.
pub(crate) fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\x1c'..='\x1f').contains(&c)
}

/// `str.title`, for which a word is a run of letters that have a case.
pub(super) fn title(text: &str) -> Cow<'_, str> {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\p{Cased})(\p{Cased}*)").expect("a valid pattern"));
    WORD.replace_all(text, |word: &regex::Captures| {
        // The capital of `ß` is two letters, of which only the first stays a capital.
        let mut capital = word[1].to_uppercase();
        let rest = capital.split_off(capital.chars().next().map_or(0, char::len_utf8));
        capital + &(rest + &word[2]).to_lowercase()
    })
}

pub(super) fn str<'v>(state: &State, value: &'v Value) -> Result<Cow<'v, str>, Error> {
    match value.as_str() {
        Some(text) => Ok(text.into()),
        None if value.is_undefined() => Ok("".into()),
        None => Writer::write(state, value, None).map(Cow::from),
    }
}

pub(super) fn json(state: &State, value: &Value, style: &JsonStyle) -> Result<String, Error> {
    Writer::write(state, value, Some(style))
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
    /// Takes steps from the template, which can build a value that doubles at every level.
    charge: &'a dyn Fn(u64) -> Result<(), Error>,
    /// The bytes of `out` that are paid for.
    paid: usize,
}

impl Writer<'_> {
    fn write(state: &State, value: &Value, json: Option<&JsonStyle>) -> Result<String, Error> {
        let mut writer = Writer {
            out: String::new(),
            json,
            charge: &|steps| state.consume_fuel(steps),
            paid: 0,
        };
        writer.value(value, 0)?;
        Ok(writer.out)
    }

    fn value(&mut self, value: &Value, depth: usize) -> Result<(), Error> {
        if depth > MAX_DEPTH {
            return Err(invalid("a value is too deep to write"));
        }
        let due = self.out.len() + value.as_str().map_or(0, str::len);
        (self.charge)(1 + (due.saturating_sub(self.paid) / STEP_BYTES) as u64)?;
        self.paid = due;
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
                self.key(&key, depth + 1)?;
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

    /// JSON has only strings for keys, and Python makes one of a number, a boolean or none.
    fn key(&mut self, key: &Value, depth: usize) -> Result<(), Error> {
        let quote = match (key.kind(), self.json) {
            (ValueKind::String, _) | (_, None) => "",
            (ValueKind::Number | ValueKind::Bool | ValueKind::None, _) => "\"",
            (kind, _) => return Err(invalid(format!("tojson cannot write a key that is {kind}"))),
        };
        self.out += quote;
        self.value(key, depth)?;
        self.out += quote;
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
            Ok(c @ ' '..='~') => out.push(c),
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
