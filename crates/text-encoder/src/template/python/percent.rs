//! `%` on a string.

use super::{
    compare::lookup,
    float,
    padding::{Field, number, one_of},
    repr,
    text::{Builder, Text},
    value::{Kind, Value},
};
use crate::template::{
    budget::Budget,
    fault::{Result, broken, unsupported},
};

pub fn format<'a>(budget: &'a Budget, pattern: &Text<'a>, values: &Value<'a>) -> Result<Text<'a>> {
    // What has items by key or by index, other than a tuple or a string, need not be used up.
    let (mut unused, is_mapping) = match values {
        Value::Seq(seq) if seq.base() == Kind::Tuple => (values.to_vec(budget)?, false),
        Value::Seq(seq) => (vec![values.clone()], !matches!(seq.kind, Kind::View(_))),
        _ => (
            vec![values.clone()],
            matches!(values, Value::Dict(_) | Value::Undefined(_)),
        ),
    };
    unused.reverse();
    let (mut out, mut rest) = (Builder::new(budget), &**pattern);
    while let Some(at) = rest.find('%') {
        budget.steps(1)?;
        let done = pattern.len() - rest.len();
        let is_doubled = rest[at + 1..].starts_with('%');
        out.push_slice(pattern, done..done + at + usize::from(is_doubled))?;
        rest = &rest[at + 1 + usize::from(is_doubled)..];
        if is_doubled {
            continue;
        }
        if let Some((key, after)) = rest.strip_prefix('(').and_then(|rest| rest.split_once(')')) {
            let Value::Dict(dict) = values else {
                return values.refuse("a dict");
            };
            let found = lookup(budget, dict, &Value::Str(key.to_owned().into()))?;
            (unused, rest) = (
                found
                    .filter(|_| !key.contains('('))
                    .into_iter()
                    .cloned()
                    .collect(),
                after,
            );
        }
        out.push(&field(budget, &mut rest, &mut unused)?)?;
    }
    if !unused.is_empty() && !is_mapping {
        return broken("the format leaves values unused");
    }
    out.push_slice(pattern, pattern.len() - rest.len()..pattern.len())?;
    out.finish()
}

/// Reads a field from its flags on, and writes the last of `unused` in it.
fn field<'a>(budget: &'a Budget, rest: &mut &str, unused: &mut Vec<Value<'a>>) -> Result<Text<'a>> {
    let mut next = || {
        unused
            .pop()
            .map_or_else(|| broken("the format lacks a value"), Ok)
    };
    let before = rest.len();
    let mut flags: String = std::iter::from_fn(|| one_of(rest, "-+ #0")).collect();
    let width = if one_of(rest, "*").is_some() {
        let width = next()?.int()?;
        flags.extend((width < 0).then_some('-'));
        usize::try_from(width.unsigned_abs()).unwrap_or(usize::MAX)
    } else {
        number(rest).unwrap_or(0)
    };
    let precision = match one_of(rest, ".") {
        Some(_) if one_of(rest, "*").is_some() => Some(next()?.count()?),
        Some(_) => Some(number(rest).unwrap_or(0)),
        None => None,
    };
    one_of(rest, "hlL");
    budget.bytes(4 * (before - rest.len()))?;
    let Some(style) = one_of(rest, "sracdiuoxXeEfFgG") else {
        return broken("the format has an unknown conversion");
    };
    let has_zeros = flags.contains('0') && !flags.contains('-') && !"srac".contains(style);
    let field = Field {
        fill: has_zeros.then_some(Text::Own("0")),
        align: Some(if flags.contains('-') {
            '<'
        } else if has_zeros {
            '='
        } else {
            '>'
        }),
        plus: ["+", " "]
            .into_iter()
            .find(|sign| flags.contains(sign))
            .unwrap_or(""),
        alternate: flags.contains('#'),
        width,
        grouping: None,
        precision,
    };
    match (style, next()?) {
        ('s', value) => field.string(budget, &repr::str(budget, &value)?),
        ('r', value) => field.string(budget, &repr::repr(budget, &value)?),
        ('a', value) => field.string(budget, &repr::ascii(budget, &value)?),
        ('c', _) => unsupported("`%c`"),
        ('d' | 'i' | 'u', Value::Float(number)) => {
            field.integer(budget, float::truncate(number)?, 'd')
        }
        ('d' | 'i' | 'u' | 'o' | 'x' | 'X', value) => field.integer(budget, value.int()?, style),
        (_, value) => match value.as_float() {
            Some(number) => field.float(budget, number, Some(style)),
            None => value.refuse("a number"),
        },
    }
}
