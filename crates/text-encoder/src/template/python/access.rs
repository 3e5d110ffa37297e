//! `a.b`, `a[b]` and `a[b:c]` under Jinja2's immutable sandbox.

use std::rc::Rc;

use super::{
    compare::lookup,
    text::Builder,
    value::{Kind, Value},
};
use crate::template::{
    budget::Budget,
    fault::{Result, broken, unsupported},
};

#[rustfmt::skip]
const STRING_METHODS: &[&str] = &[
    "split", "strip", "startswith", "endswith", "lstrip", "rstrip", "replace", "capitalize",
    "casefold", "center", "count", "encode", "expandtabs", "find", "format", "format_map", "index",
    "isalnum", "isalpha", "isascii", "isdecimal", "isdigit", "isidentifier", "islower", "isnumeric",
    "isprintable", "isspace", "istitle", "isupper", "join", "ljust", "lower", "maketrans",
    "partition", "removeprefix", "removesuffix", "rfind", "rindex", "rjust", "rpartition", "rsplit",
    "splitlines", "swapcase", "title", "translate", "upper", "zfill",
];

#[rustfmt::skip]
const NUMBER_ATTRIBUTES: &[&str] = &[
    "real", "imag", "numerator", "denominator", "conjugate", "bit_length", "bit_count", "to_bytes",
    "from_bytes", "as_integer_ratio", "is_integer", "hex", "fromhex",
];

/// Python's own attribute of that name. The sandbox makes one that would mutate undefined.
pub fn own_attribute<'a>(
    budget: &Budget,
    value: &Value<'a>,
    name: &str,
) -> Result<Option<Value<'a>>> {
    let beyond = || {
        unsupported(format_args!(
            "the attribute `{name}` of {}",
            value.type_name()
        ))
    };
    let methods: &[&str] = match (value, name) {
        (Value::Dict(_), "clear" | "pop" | "popitem" | "setdefault" | "update") => {
            return Ok(Some(Value::MISSING));
        }
        (Value::Dict(_), _) => &["get", "items", "keys", "values", "copy", "fromkeys"],
        (Value::Undefined(_), _) => return value.refuse("a value with attributes"),
        (Value::Markup(_), "escape" | "unescape" | "striptags") => return beyond(),
        (Value::Str(_) | Value::Markup(_), _) => STRING_METHODS,
        (Value::Namespace(fields), _) => {
            let fields = fields.borrow();
            budget.bytes(fields.len() * 4)?;
            return Ok(fields
                .iter()
                .find(|(key, _)| &**key == name)
                .map(|(_, field)| field.clone()));
        }
        (Value::Seq(seq), _) => match (seq.kind, name) {
            (Kind::Group, "grouper" | "list") => {
                return Ok(Some(seq.at(usize::from(name == "list"))));
            }
            (Kind::Range { .. }, "start" | "stop" | "step")
            | (Kind::View(_), "mapping" | "isdisjoint") => return beyond(),
            (Kind::View(_), _) => &[],
            (Kind::List, _) => &["count", "index", "copy"],
            _ => &["count", "index"],
        },
        (Value::Bool(_) | Value::Int(_) | Value::Float(_), _)
            if NUMBER_ATTRIBUTES.contains(&name) =>
        {
            return beyond();
        }
        (Value::Generator(_), _)
            if ["send", "throw", "close"].contains(&name) || name.starts_with("gi_") =>
        {
            return beyond();
        }
        (Value::Function("dict"), "fromkeys") | (Value::Object(..), _) => return beyond(),
        _ => &[],
    };
    Ok(method(value, methods, name))
}

/// The method `name` of `value`, if it is one of `methods`.
pub fn method<'a>(value: &Value<'a>, methods: &[&'static str], name: &str) -> Option<Value<'a>> {
    let name = methods.iter().find(|&&method| method == name)?;
    Some(Value::Method(Rc::new((value.clone(), name))))
}

/// `value.name`: the attribute, or else the item.
pub fn attribute<'a>(budget: &Budget, value: &Value<'a>, name: &str) -> Result<Value<'a>> {
    budget.bytes(name.len())?;
    Ok(match (own_attribute(budget, value, name)?, value) {
        (Some(found), _) => found,
        (None, Value::Dict(dict)) => dict.get(name).cloned().unwrap_or(Value::MISSING),
        (None, _) => Value::MISSING,
    })
}

/// `value[key]`: the item, or else the attribute.
pub fn item<'a>(budget: &'a Budget, value: &Value<'a>, key: &Value<'a>) -> Result<Value<'a>> {
    let place = |len: usize| {
        let index = key.as_int()?;
        usize::try_from(if index < 0 {
            index + len as i128
        } else {
            index
        })
        .ok()
        .filter(|&index| index < len)
    };
    let found = match value {
        Value::Dict(dict) => lookup(budget, dict, key)?.cloned(),
        Value::Seq(seq) if !matches!(seq.kind, Kind::View(_)) => {
            place(seq.len()).map(|index| seq.at(index))
        }
        Value::Str(text) | Value::Markup(text) if key.as_int().is_some() => {
            match place(text.count(budget)?) {
                Some(index) => Some(
                    value.like(text.slice(budget, text.byte_of(index)..text.byte_of(index + 1))?),
                ),
                None => None,
            }
        }
        Value::Undefined(_) => return value.refuse("a value with items"),
        _ => None,
    };
    Ok(match (found, key.as_text()) {
        (Some(found), _) => found,
        (None, Some(name)) => own_attribute(budget, value, name)?.unwrap_or(Value::MISSING),
        (None, None) => Value::MISSING,
    })
}

/// `value[start:stop:step]`.
pub fn slice<'a>(
    budget: &'a Budget,
    value: &Value<'a>,
    bounds: &[Value<'a>; 3],
) -> Result<Value<'a>> {
    match value {
        Value::Str(text) | Value::Markup(text) => {
            let span = Span::new(text.count(budget)?, bounds)?;
            if span.step == 1 {
                let [start, stop] = [span.start, span.stop.max(span.start)]
                    .map(|index| text.byte_of(index as usize));
                return Ok(value.like(text.slice(budget, start..stop)?));
            }
            budget.bytes(text.len() * size_of::<usize>())?;
            let starts: Vec<_> = text
                .char_indices()
                .map(|(at, _)| at)
                .chain([text.len()])
                .collect();
            let mut out = Builder::new(budget);
            span.indices()
                .try_for_each(|index| out.push_slice(text, starts[index]..starts[index + 1]))?;
            Ok(value.like(out.finish()?))
        }
        Value::Seq(seq) if !matches!(seq.kind, Kind::View(_)) => {
            let span = Span::new(seq.len(), bounds)?;
            if let Kind::Range { start, step, .. } = seq.kind {
                let at = |index: i128| Value::Int(i128::from(start) + index * i128::from(step));
                return range(&[
                    at(span.start),
                    at(span.stop),
                    Value::Int(span.step * i128::from(step)),
                ]);
            }
            let items: Vec<_> = span.indices().map(|index| seq.at(index)).collect();
            budget.bytes(size_of_val(&*items))?;
            Value::seq(seq.base(), items)
        }
        _ => value.refuse("a value with slices"),
    }
}

/// The sandbox's `range`.
pub fn range<'a>(bounds: &[Value<'a>]) -> Result<Value<'a>> {
    let bound = |value: &Value| {
        i64::try_from(value.int()?).or_else(|_| unsupported("a range beyond 64 bits"))
    };
    let (start, stop, step) = match bounds.iter().map(bound).collect::<Result<Vec<_>>>()?[..] {
        [stop] => (0, stop, 1),
        [start, stop] => (start, stop, 1),
        [start, stop, step] if step != 0 => (start, stop, step),
        _ => return broken("a range takes up to two bounds and a step that is not zero"),
    };
    match Value::seq(Kind::Range { start, stop, step }, Vec::new())? {
        Value::Seq(seq) if seq.len() > 100_000 => broken("a range has more than 100000 items"),
        range => Ok(range),
    }
}

/// What `slice.indices` gives.
pub struct Span {
    pub start: i128,
    pub stop: i128,
    step: i128,
}

impl Span {
    pub fn new(len: usize, [start, stop, step]: &[Value; 3]) -> Result<Self> {
        let number = |bound: &Value| match bound {
            Value::None => Ok(None),
            _ => bound
                .int()
                .map(|bound| Some(bound.clamp((-i64::MAX).into(), i64::MAX.into()))),
        };
        let (len, step) = (len as i128, number(step)?.unwrap_or(1));
        let (first, last) = match step {
            0 => return broken("the step of a slice is zero"),
            1.. => (0, len),
            _ => (len - 1, -1),
        };
        let place = |bound: i128| {
            (if bound < 0 { bound + len } else { bound }).clamp(first.min(last), first.max(last))
        };
        Ok(Self {
            start: number(start)?.map_or(first, place),
            stop: number(stop)?.map_or(last, place),
            step,
        })
    }

    pub fn indices(&self) -> impl Iterator<Item = usize> {
        let all = std::iter::successors(Some(self.start), |index| Some(index + self.step));
        all.take_while(|index| (self.stop - index) * self.step.signum() > 0)
            .map(|index| index as usize)
    }
}
