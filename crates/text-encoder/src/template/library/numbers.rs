//! The filters that give numbers.

use std::num::IntErrorKind;

use crate::template::{
    fault::{Result, broken, unsupported},
    python::{
        arguments::Arguments,
        arithmetic::{Operator, signed, within_128_bits},
        float,
        value::Value,
    },
};

pub fn abs<'a>(value: &Value<'a>) -> Result<Value<'a>> {
    signed(value.as_float().is_some_and(f64::is_sign_negative), value)
}

/// Python's `float`, if it takes the value.
fn to_float(value: &Value) -> Result<Option<f64>> {
    match value {
        Value::Undefined(_) => value.refuse("a number"),
        Value::Str(text) | Value::Markup(text) => float::parse(text),
        _ => Ok(value.as_float()),
    }
}

pub fn float<'a>(value: Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    arguments
        .budget
        .scan(value.as_text().map_or("", |text| text))?;
    let [default] = arguments.optional(["default"])?;
    Ok(to_float(&value)?
        .map(Value::Float)
        .or(default)
        .unwrap_or(Value::Float(0.0)))
}

pub fn int<'a>(value: Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    arguments
        .budget
        .scan(value.as_text().map_or("", |text| text))?;
    let [default, base] = arguments.optional(["default", "base"])?;
    let exact = match value.as_text() {
        Some(text) => parse(text, base.map_or(Ok(10), |base| base.int())?)?,
        None => value.as_int(),
    };
    match (exact, to_float(&value)?) {
        (Some(exact), _) => Ok(Value::Int(exact)),
        (_, Some(number))
            if number.is_finite() || number.is_infinite() && value.as_text().is_none() =>
        {
            float::truncate(number).map(Value::Int)
        }
        _ => Ok(default.unwrap_or(Value::Int(0))),
    }
}

fn parse(text: &str, base: i128) -> Result<Option<i128>> {
    let prefix = match base {
        2 => "0b",
        8 => "0o",
        16 => "0x",
        3..=36 => "",
        _ => return unsupported(format!("the base {base}")),
    };
    let Some(text) = float::numeral(&text.to_ascii_lowercase(), |c| c.is_ascii_alphanumeric())?
    else {
        return Ok(None);
    };
    let (sign, digits) = text.split_at(usize::from(text.starts_with(['+', '-'])));
    let digits = digits.strip_prefix(prefix).unwrap_or(digits);
    if !digits.chars().all(|c| c.is_digit(base as u32)) {
        return Ok(None);
    }
    match i128::from_str_radix(&format!("{sign}{digits}"), base as u32) {
        Err(error)
            if matches!(
                error.kind(),
                IntErrorKind::PosOverflow | IntErrorKind::NegOverflow
            ) =>
        {
            unsupported("an integer beyond 128 bits")
        }
        parsed => Ok(parsed.ok()),
    }
}

pub fn round<'a>(value: Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let budget = arguments.budget;
    let [precision, method] = arguments.optional(["precision", "method"])?;
    let precision = precision.unwrap_or(Value::Int(0));
    budget.steps(float::STEPS)?;
    let direction = match &**method.unwrap_or(Value::str("common")).text()? {
        "common" => return half_to_even(&value, precision.int()?),
        "ceil" => f64::ceil,
        "floor" => f64::floor,
        _ => return broken("the method of rounding is \"common\", \"ceil\" or \"floor\""),
    };
    let scale = Operator::Power.apply(budget, Value::Int(10), &precision)?;
    let whole = match Operator::Multiply.apply(budget, value, &scale)? {
        Value::Float(scaled) => float::truncate(direction(scaled))?,
        scaled => scaled.int()?,
    };
    Operator::Divide.apply(budget, Value::Int(whole), &scale)
}

/// Python's `round`.
fn half_to_even<'a>(value: &Value<'a>, precision: i128) -> Result<Value<'a>> {
    match (value, precision) {
        (&Value::Float(number), 0..) => {
            let digits = float::styled(number, 'f', precision.min(400) as usize)?;
            Ok(Value::Float(
                digits
                    .parse()
                    .map_or(number, |size: f64| size.copysign(number)),
            ))
        }
        (Value::Float(_), _) => unsupported("rounding a float to tens"),
        (_, 0..) => value.int().map(Value::Int),
        _ => {
            let (number, places) = (value.int()?, u32::try_from(precision.unsigned_abs()).ok());
            within_128_bits(
                places
                    .and_then(|places| 10_i128.checked_pow(places))
                    .and_then(|unit| {
                        let (whole, rest) = (number.div_euclid(unit), number.rem_euclid(unit));
                        (whole + i128::from(rest + (whole & 1) > unit / 2)).checked_mul(unit)
                    }),
            )
        }
    }
}
