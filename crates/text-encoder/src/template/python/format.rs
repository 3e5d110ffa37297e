//! `str.format`, as the sandbox's `string.Formatter` runs it.

use super::{
    access,
    arguments::Arguments,
    padding::{Field, number, one_of},
    repr,
    text::{Builder, Text},
    value::Value,
};
use crate::template::{
    budget::Budget,
    fault::{Result, broken, unsupported},
};

pub fn format<'a>(pattern: &Text<'a>, arguments: Arguments<'a>) -> Result<Text<'a>> {
    Formatter {
        arguments,
        automatic: 0,
        is_numbered: false,
    }
    .expand(pattern, 0)
}

struct Formatter<'a> {
    arguments: Arguments<'a>,
    /// How many fields had no name.
    automatic: usize,
    is_numbered: bool,
}

impl<'a> Formatter<'a> {
    fn expand(&mut self, pattern: &Text<'a>, depth: usize) -> Result<Text<'a>> {
        let budget = self.arguments.budget;
        budget.scan(pattern)?;
        let (mut out, mut done) = (Builder::new(budget), 0);
        while let Some(at) = pattern[done..].find(['{', '}']).map(|at| done + at) {
            let rest = &pattern[at..];
            if rest.starts_with("{{") || rest.starts_with("}}") {
                out.push_slice(pattern, done..at + 1)?;
                done = at + 2;
                continue;
            }
            let mut open = 0_i64;
            let end = rest.find(|c| {
                open += i64::from(c == '{') - i64::from(c == '}');
                open <= 0
            });
            let Some(end) = end.filter(|&end| end > 0 && depth < 2) else {
                return broken("the braces of a format do not pair up");
            };
            out.push_slice(pattern, done..at)?;
            out.push(&self.field(&pattern.slice(budget, at + 1..at + end)?, depth)?)?;
            done = at + end + 1;
        }
        out.push_slice(pattern, done..pattern.len())?;
        out.finish()
    }

    fn field(&mut self, field: &Text<'a>, depth: usize) -> Result<Text<'a>> {
        let budget = self.arguments.budget;
        let (head, specification) = field.split_once(':').unwrap_or((field, ""));
        let (path, conversion) = head.split_at(head.find('!').unwrap_or(head.len()));
        let value = self.value(path)?;
        let value = match conversion {
            "" => value,
            "!s" => Value::Str(repr::str(budget, &value)?),
            "!r" => Value::Str(repr::repr(budget, &value)?),
            "!a" => Value::Str(repr::ascii(budget, &value)?),
            _ => return broken("the format has an unknown conversion"),
        };
        let specification = field.slice(budget, field.len() - specification.len()..field.len())?;
        formatted(budget, &value, &self.expand(&specification, depth + 1)?)
    }

    /// The value of a field such as `0.role[1]`.
    fn value(&mut self, path: &str) -> Result<Value<'a>> {
        let Arguments {
            budget,
            positional,
            named,
        } = &self.arguments;
        budget.bytes(8 * named.len())?;
        let index = |name: &str| {
            name.parse::<usize>()
                .ok()
                .filter(|_| !name.starts_with('+'))
        };
        let (first, mut rest) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
        self.automatic += usize::from(path.is_empty());
        self.is_numbered |= index(path).is_some();
        if self.is_numbered && self.automatic > 0 {
            return broken("a format numbers some of its fields only");
        }
        let found = match index(first) {
            _ if path.is_empty() => positional.get(self.automatic - 1),
            Some(index) => positional.get(index),
            None => named
                .iter()
                .find(|(name, _)| &**name == first)
                .map(|(_, value)| value),
        };
        let Some(mut value) = found.cloned() else {
            return broken("the format lacks a value");
        };
        while !rest.is_empty() {
            budget.steps(1)?;
            let attribute = rest
                .strip_prefix('.')
                .map(|rest| rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())));
            let item = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
            let Some((name, after)) = attribute.or(item).filter(|(name, _)| !name.is_empty())
            else {
                return broken("the name of a field is malformed");
            };
            value = match index(name) {
                _ if attribute.is_some() => access::attribute(budget, &value, name)?,
                Some(index) => access::item(budget, &value, &Value::size(index))?,
                None => access::item(budget, &value, &Value::Str(name.to_owned().into()))?,
            };
            rest = after;
        }
        Ok(value)
    }
}

/// Python's `format(value, specification)`.
fn formatted<'a>(
    budget: &'a Budget,
    value: &Value<'a>,
    specification: &Text<'a>,
) -> Result<Text<'a>> {
    if specification.is_empty() {
        return repr::str(budget, value);
    }
    let second = specification.byte_of(1);
    let fill = specification[second..]
        .starts_with(['<', '>', '^', '='])
        .then_some(second);
    let rest = &mut &specification[fill.unwrap_or(0)..];
    let (align, sign) = (one_of(rest, "<>^="), one_of(rest, "+- "));
    let (alternate, has_zeros) = (
        one_of(rest, "#").is_some(),
        fill.is_none() && one_of(rest, "0").is_some(),
    );
    let fill = fill
        .map(|end| specification.slice(budget, 0..end))
        .transpose()?;
    let field = Field {
        fill: fill.or(has_zeros.then_some(Text::Own("0"))),
        align: align.or((has_zeros && value.as_text().is_none()).then_some('=')),
        plus: match sign {
            Some('+') => "+",
            Some(' ') => " ",
            _ => "",
        },
        alternate,
        width: number(rest).unwrap_or(0),
        grouping: one_of(rest, ",_"),
        precision: match one_of(rest, ".").map(|_| number(rest)) {
            Some(None) => return broken("the format lacks a precision"),
            precision => precision.flatten(),
        },
    };
    let style = one_of(rest, "sbdoxXeEfFgG%");
    let is_plain = sign.is_none() && !alternate && field.grouping.is_none() && align != Some('=');
    match (value, style, value.as_int(), value.as_float()) {
        _ if !rest.is_empty() => unsupported(format!("the format `{}`", &**specification)),
        (Value::Str(text) | Value::Markup(text), None | Some('s'), ..) if is_plain => {
            field.string(budget, text)
        }
        (_, None | Some('b' | 'd' | 'o' | 'x' | 'X'), Some(number), _) => match field.precision {
            None => field.integer(budget, number, style.unwrap_or('d')),
            Some(_) => broken("an integer has no precision"),
        },
        (.., Some(number)) => field.float(budget, number, style),
        _ => value.refuse("a value with this format"),
    }
}
