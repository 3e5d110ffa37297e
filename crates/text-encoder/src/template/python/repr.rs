//! `str` and `repr`.

use super::{
    characters::{escaped, is_printable},
    float,
    text::{Builder, Text},
    value::{Kind, Seq, Value},
};
use crate::template::{
    budget::Budget,
    fault::{Result, unsupported},
};

pub fn str<'a>(budget: &'a Budget, value: &Value<'a>) -> Result<Text<'a>> {
    match value {
        Value::Str(text) | Value::Markup(text) => Ok(text.clone()),
        Value::Undefined(_) => Ok(Text::Own("")),
        _ => repr(budget, value),
    }
}

pub fn repr<'a>(budget: &'a Budget, value: &Value<'a>) -> Result<Text<'a>> {
    let mut out = Builder::new(budget);
    write(budget, &mut out, value)?;
    out.finish()
}

/// `repr` with escapes for all that is not ASCII.
pub fn ascii<'a>(budget: &'a Budget, value: &Value<'a>) -> Result<Text<'a>> {
    repr(budget, value)?.rewritten(budget, |c, out| match c.is_ascii() {
        true => out.push(c),
        false => out.push_str(&escaped(c)),
    })
}

fn write(budget: &Budget, out: &mut Builder, value: &Value) -> Result<()> {
    let _level = budget.enter()?;
    match value {
        Value::Undefined(_) => out.push_str("Undefined"),
        Value::None => out.push_str("None"),
        Value::Bool(flag) => out.push_str(if *flag { "True" } else { "False" }),
        Value::Int(number) => out.push_str(&number.to_string()),
        Value::Float(number) => out.push_str(&float::repr(*number)),
        Value::Str(text) => string(out, text),
        Value::Markup(text) => between(out, ["Markup(", ")"], |out| string(out, text)),
        Value::Seq(seq) => sequence(budget, out, seq),
        Value::Dict(dict) => between(out, ["{", "}"], |out| {
            entries(budget, out, dict.entries.iter().cloned())
        }),
        Value::Namespace(fields) => between(out, ["<Namespace {", "}>"], |out| {
            let fields = fields.borrow();
            entries(
                budget,
                out,
                fields
                    .iter()
                    .map(|(name, value)| (Value::Str(name.clone()), value.clone())),
            )
        }),
        // Python prints most of these with their address in memory.
        _ => unsupported(format_args!("printing {}", value.type_name())),
    }
}

fn between(
    out: &mut Builder,
    [open, close]: [&str; 2],
    inside: impl FnOnce(&mut Builder) -> Result<()>,
) -> Result<()> {
    out.push_str(open)?;
    inside(out)?;
    out.push_str(close)
}

fn sequence(budget: &Budget, out: &mut Builder, seq: &Seq) -> Result<()> {
    let brackets = match seq.kind {
        Kind::List => ["[", "]"],
        Kind::Tuple | Kind::Group => ["(", if seq.len() == 1 { ",)" } else { ")" }],
        Kind::View(name) => out.push_str(name).map(|()| ["([", "])"])?,
        Kind::Range {
            start,
            stop,
            step: 1,
        } => return out.push_str(&format!("range({start}, {stop})")),
        Kind::Range { start, stop, step } => {
            return out.push_str(&format!("range({start}, {stop}, {step})"));
        }
    };
    between(out, brackets, |out| {
        for (index, item) in seq.iter().enumerate() {
            out.push_str(if index > 0 { ", " } else { "" })?;
            write(budget, out, &item)?;
        }
        Ok(())
    })
}

fn entries<'a>(
    budget: &Budget,
    out: &mut Builder,
    entries: impl Iterator<Item = (Value<'a>, Value<'a>)>,
) -> Result<()> {
    for (index, (key, value)) in entries.enumerate() {
        out.push_str(if index > 0 { ", " } else { "" })?;
        write(budget, out, &key)?;
        out.push_str(": ")?;
        write(budget, out, &value)?;
    }
    Ok(())
}

fn string(out: &mut Builder, text: &Text) -> Result<()> {
    let quote = if text.contains('\'') && !text.contains('"') {
        "\""
    } else {
        "'"
    };
    between(out, [quote; 2], |out| {
        out.push_rewritten(text, |c, out| match c {
            '\\' | '\n' | '\r' | '\t' => out.extend(c.escape_default()),
            '\'' if quote == "'" => out.push_str("\\'"),
            _ if is_printable(c) => out.push(c),
            _ => out.push_str(&escaped(c)),
        })
    })
}
