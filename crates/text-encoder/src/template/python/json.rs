//! `json.dumps`, with the parameters and the defaults that transformers gives `tojson`.

use super::{
    arguments::{Arguments, given, is_set},
    compare::sorted,
    float,
    text::{Builder, Text},
    value::Value,
};
use crate::template::{budget::Budget, fault::Result};

pub fn dumps<'a>(value: Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let budget = arguments.budget;
    let [ensure_ascii, indent, separators, sort_keys] =
        arguments.optional(["ensure_ascii", "indent", "separators", "sort_keys"])?;
    let indent = match given(indent) {
        None => None,
        Some(Value::Str(text)) => Some((text, 1)),
        Some(width) => Some((Text::Own(" "), width.count()?)),
    };
    let separators = match given(separators)
        .map(|pair| pair.unpack(budget, 2))
        .transpose()?
    {
        Some(pair) => [pair[0].text()?.clone(), pair[1].text()?.clone()],
        None => [if indent.is_some() { "," } else { ", " }, ": "].map(Text::Own),
    };
    let mut writer = Writer {
        budget,
        out: Builder::new(budget),
        ensure_ascii: is_set(&ensure_ascii),
        sort_keys: is_set(&sort_keys),
        indent,
        separators,
    };
    writer.value(&value, 0)?;
    writer.out.finish().map(Value::Str)
}

struct Writer<'a> {
    budget: &'a Budget,
    out: Builder<'a>,
    ensure_ascii: bool,
    sort_keys: bool,
    /// A text, and how often one level repeats it.
    indent: Option<(Text<'a>, usize)>,
    /// Between items, and after a key.
    separators: [Text<'a>; 2],
}

impl<'a> Writer<'a> {
    fn value(&mut self, value: &Value<'a>, depth: usize) -> Result<()> {
        let _level = self.budget.enter()?;
        match value {
            Value::Str(text) | Value::Markup(text) => self.string(text),
            Value::Seq(seq) if seq.is_list_or_tuple() => {
                self.items(["[", "]"], seq.iter(), depth, |writer, item| {
                    writer.value(&item, depth + 1)
                })
            }
            Value::Dict(dict) => {
                let in_order = self
                    .sort_keys
                    .then(|| sorted(self.budget, dict.entries.clone(), false))
                    .transpose()?;
                let entries = in_order.as_ref().unwrap_or(&dict.entries);
                self.items(["{", "}"], entries.iter(), depth, |writer, (key, item)| {
                    writer.key(key)?;
                    writer.value(item, depth + 1)
                })
            }
            _ => self.scalar(value),
        }
    }

    fn scalar(&mut self, value: &Value) -> Result<()> {
        match *value {
            Value::None => self.out.push_str("null"),
            Value::Bool(flag) => self.out.push_str(if flag { "true" } else { "false" }),
            Value::Int(number) => self.out.push_str(&number.to_string()),
            Value::Float(number) if number.is_nan() => self.out.push_str("NaN"),
            Value::Float(number) => self
                .out
                .push_str(&float::repr(number).replace("inf", "Infinity")),
            _ => value.refuse("something that tojson can write here"),
        }
    }

    /// JSON has only strings for keys, and Python makes one of a number, a boolean or none.
    fn key(&mut self, key: &Value) -> Result<()> {
        if let Some(text) = key.as_text() {
            self.string(text)?;
        } else {
            self.out.push_str("\"")?;
            self.scalar(key)?;
            self.out.push_str("\"")?;
        }
        self.out.push(&self.separators[1])
    }

    fn items<T>(
        &mut self,
        [open, close]: [&str; 2],
        items: impl Iterator<Item = T>,
        depth: usize,
        write: impl Fn(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        self.out.push_str(open)?;
        let mut is_empty = true;
        for item in items {
            if !std::mem::take(&mut is_empty) {
                self.out.push(&self.separators[0])?;
            }
            self.new_line(depth + 1)?;
            write(self, item)?;
        }
        if !is_empty {
            self.new_line(depth)?;
        }
        self.out.push_str(close)
    }

    fn new_line(&mut self, depth: usize) -> Result<()> {
        if let Some((text, times)) = &self.indent {
            self.out.push_str("\n")?;
            self.out.push_repeated(text, times.saturating_mul(depth))?;
        }
        Ok(())
    }

    fn string(&mut self, text: &Text) -> Result<()> {
        self.out.push_str("\"")?;
        self.out.push_rewritten(text, |c, out| match c {
            '"' | '\\' | '\n' | '\r' | '\t' => out.extend(c.escape_default()),
            '\x08' => out.push_str("\\b"),
            '\x0c' => out.push_str("\\f"),
            _ if c < ' ' || self.ensure_ascii && c > '~' => {
                out.extend(
                    c.encode_utf16(&mut [0; 2])
                        .iter()
                        .map(|unit| format!("\\u{unit:04x}")),
                );
            }
            _ => out.push(c),
        })?;
        self.out.push_str("\"")
    }
}
