//! Jinja2's tests: what can follow `is`.

use std::mem::discriminant;

use crate::template::{
    budget::Budget,
    fault::{Result, unsupported},
    python::{
        arguments::Arguments,
        arithmetic::Operator,
        compare::{Comparison, equal, is_same},
        strings::call_on_str,
        value::{Class, Kind, Value},
    },
};

pub enum Test {
    Type(fn(&Value) -> bool),
    Compare(Comparison),
    /// The remainder by two.
    Parity(i128),
    Divisible,
    /// A method of the value as a string.
    Method(&'static str),
    Same,
}

pub fn find(name: &str) -> Option<Test> {
    use Value::*;
    Some(match name {
        "defined" => Test::Type(|value| !matches!(value, Undefined(_))),
        "undefined" => Test::Type(|value| matches!(value, Undefined(_))),
        "none" => Test::Type(|value| matches!(value, None)),
        "boolean" => Test::Type(|value| matches!(value, Bool(_))),
        "true" => Test::Type(|value| matches!(value, Bool(true))),
        "false" => Test::Type(|value| matches!(value, Bool(false))),
        "integer" => Test::Type(|value| matches!(value, Int(_))),
        "float" => Test::Type(|value| matches!(value, Float(_))),
        "number" => Test::Type(|value| value.as_float().is_some()),
        "string" => Test::Type(|value| value.as_text().is_some()),
        "escaped" => Test::Type(|value| matches!(value, Markup(_))),
        "mapping" => Test::Type(|value| matches!(value, Dict(_))),
        "sequence" => Test::Type(|value| match value {
            Seq(seq) => !matches!(seq.kind, Kind::View(_)),
            _ => matches!(value, Undefined(_) | Str(_) | Markup(_) | Dict(_)),
        }),
        "iterable" => Test::Type(|value| {
            matches!(
                value,
                Undefined(_)
                    | Str(_)
                    | Markup(_)
                    | Seq(_)
                    | Dict(_)
                    | Generator(_)
                    | Object(Class::Loop, _)
            )
        }),
        "callable" => Test::Type(|value| match value {
            Object(class, _) => *class != Class::Cycler,
            _ => matches!(value, Undefined(_) | Method(_) | Function(_)),
        }),
        "==" | "eq" | "equalto" => Test::Compare(Comparison::Equal),
        "!=" | "ne" => Test::Compare(Comparison::NotEqual),
        "<" | "lt" | "lessthan" => Test::Compare(Comparison::Less),
        "<=" | "le" => Test::Compare(Comparison::AtMost),
        ">" | "gt" | "greaterthan" => Test::Compare(Comparison::Greater),
        ">=" | "ge" => Test::Compare(Comparison::AtLeast),
        "in" => Test::Compare(Comparison::In),
        "even" => Test::Parity(0),
        "odd" => Test::Parity(1),
        "divisibleby" => Test::Divisible,
        "lower" => Test::Method("islower"),
        "upper" => Test::Method("isupper"),
        "sameas" => Test::Same,
        _ => return Option::None,
    })
}

impl Test {
    pub fn run<'a>(self, value: Value<'a>, arguments: Arguments<'a>) -> Result<bool> {
        let budget = arguments.budget;
        let leaves = |value, divisor, rest| {
            equal(
                budget,
                &Operator::Modulo.apply(budget, value, &divisor)?,
                &Value::Int(rest),
            )
        };
        match self {
            Self::Type(holds) => arguments.none().map(|()| holds(&value)),
            Self::Compare(Comparison::In) => {
                Comparison::In.holds(budget, &value, &arguments.one("seq")?)
            }
            Self::Compare(comparison) => comparison.holds(budget, &value, &arguments.one("")?),
            Self::Parity(rest) => arguments
                .none()
                .and_then(|()| leaves(value, Value::Int(2), rest)),
            Self::Divisible => leaves(value, arguments.one("num")?, 0),
            Self::Method(name) => Ok(call_on_str(value, name, arguments)?.is_true()),
            Self::Same => same(budget, &value, &arguments.one("other")?),
        }
    }
}

/// Python's `is`, where it does not depend on how CPython shares equal values.
fn same<'a>(budget: &Budget, left: &Value<'a>, right: &Value<'a>) -> Result<bool> {
    if discriminant(left) != discriminant(right) || !equal(budget, left, right)? {
        return Ok(false);
    }
    match left {
        Value::None | Value::Bool(_) | Value::Int(-5..=256) => Ok(true),
        _ if is_same(left, right) => Ok(true),
        Value::Dict(_) => Ok(false),
        Value::Seq(seq) if seq.kind == Kind::List => Ok(false),
        _ => unsupported(format!("`sameas` of {} and its equal", left.type_name())),
    }
}
