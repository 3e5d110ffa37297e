//! The arithmetic operators, on numbers, strings and lists.

use super::{markup::escape, percent, text::Builder, value::Value};
use crate::template::{
    budget::Budget,
    fault::{Result, broken, unsupported},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Modulo,
    Power,
}

impl Operator {
    pub fn symbol(self) -> &'static str {
        ["+", "-", "*", "/", "//", "%", "**"][self as usize]
    }

    pub fn apply<'a>(
        self,
        budget: &'a Budget,
        left: Value<'a>,
        right: &Value<'a>,
    ) -> Result<Value<'a>> {
        use Value::*;
        match (left, self, right) {
            (Str(left), Self::Add, Str(right)) => left.followed_by(budget, right).map(Str),
            (left @ (Str(_) | Markup(_)), Self::Add, Str(_) | Markup(_)) => escape(budget, &left)?
                .followed_by(budget, &escape(budget, right)?)
                .map(Markup),
            (Seq(left), Self::Add, Seq(right))
                if left.is_list_or_tuple() && left.base() == right.base() =>
            {
                budget.bytes((left.len() + right.len()) * size_of::<Value>())?;
                Value::seq(left.base(), left.iter().chain(right.iter()).collect())
            }
            (Str(pattern), Self::Modulo, _) => percent::format(budget, &pattern, right).map(Str),
            (Markup(_), Self::Modulo, _) => unsupported("`%` on markup"),
            (left @ (Str(_) | Markup(_) | Seq(_)), Self::Multiply, Int(_) | Bool(_)) => {
                repeat(budget, &left, right.count()?)
            }
            (left @ (Int(_) | Bool(_)), Self::Multiply, Str(_) | Markup(_) | Seq(_)) => {
                repeat(budget, right, left.count()?)
            }
            (left, ..) => self.on_numbers(&left, right),
        }
    }

    fn on_numbers<'a>(self, left: &Value<'a>, right: &Value<'a>) -> Result<Value<'a>> {
        let (Some(x), Some(y)) = (left.as_float(), right.as_float()) else {
            let mut operands = [left, right].into_iter();
            return match operands
                .find(|value| matches!(value, Value::Undefined(name) if !name.is_empty()))
            {
                Some(undefined) => undefined.refuse("defined"),
                None => broken(format!(
                    "`{}` does not take {} and {}",
                    self.symbol(),
                    left.type_name(),
                    right.type_name()
                )),
            };
        };
        let divides = matches!(self, Self::Divide | Self::FloorDivide | Self::Modulo);
        if divides && y == 0.0 || self == Self::Power && x == 0.0 && y < 0.0 {
            return broken("division by zero");
        }
        let Some((left, right)) = left.as_int().zip(right.as_int()) else {
            return self.on_floats(x, y);
        };
        // Python rounds a quotient down, where Rust rounds it towards zero.
        let is_rounded_up = || {
            left.checked_rem(right)
                .is_some_and(|rest| rest != 0 && (rest < 0) != (right < 0))
        };
        let exact = match self {
            Self::Add => left.checked_add(right),
            Self::Subtract => left.checked_sub(right),
            Self::Multiply => left.checked_mul(right),
            Self::FloorDivide => left
                .checked_div(right)
                .map(|whole| whole - i128::from(is_rounded_up())),
            Self::Modulo => left
                .checked_rem(right)
                .map(|rest| if is_rounded_up() { rest + right } else { rest }),
            Self::Power if right >= 0 => u32::try_from(right)
                .ok()
                .and_then(|power| left.checked_pow(power)),
            Self::Divide if x as i128 != left || y as i128 != right => {
                return unsupported("`/` on an integer that no float equals");
            }
            Self::Power | Self::Divide => return self.on_floats(x, y),
        };
        within_128_bits(exact)
    }

    fn on_floats<'a>(self, x: f64, y: f64) -> Result<Value<'a>> {
        Ok(Value::Float(match self {
            Self::Add => x + y,
            Self::Subtract => x - y,
            Self::Multiply => x * y,
            Self::Divide => x / y,
            Self::FloorDivide => divmod(x, y).0,
            Self::Modulo => divmod(x, y).1,
            Self::Power => match x.powf(y) {
                power if power.is_finite() || !x.is_finite() || !y.is_finite() => power,
                _ => return broken("a power is too large or not real"),
            },
        }))
    }
}

pub fn within_128_bits<'a>(exact: Option<i128>) -> Result<Value<'a>> {
    exact.map_or_else(
        || unsupported("an integer beyond 128 bits"),
        |exact| Ok(Value::Int(exact)),
    )
}

/// A number with `+` or `-` before it.
pub fn signed<'a>(negative: bool, value: &Value<'a>) -> Result<Value<'a>> {
    match (value, value.as_int()) {
        (_, Some(number)) => within_128_bits(if negative {
            number.checked_neg()
        } else {
            Some(number)
        }),
        (Value::Float(number), _) => Ok(Value::Float(if negative { -number } else { *number })),
        _ => value.refuse("a number"),
    }
}

/// CPython's `float_divmod`.
fn divmod(x: f64, y: f64) -> (f64, f64) {
    let mut rest = x % y;
    let mut whole = (x - rest) / y;
    if rest == 0.0 {
        rest = 0.0_f64.copysign(y);
    } else if (y < 0.0) != (rest < 0.0) {
        (whole, rest) = (whole - 1.0, rest + y);
    }
    if whole == 0.0 {
        return (0.0_f64.copysign(x / y), rest);
    }
    (whole.floor() + f64::from(whole - whole.floor() > 0.5), rest)
}

fn repeat<'a>(budget: &'a Budget, value: &Value<'a>, times: usize) -> Result<Value<'a>> {
    match value {
        Value::Seq(seq) if seq.is_list_or_tuple() => {
            let len = seq.len().saturating_mul(times);
            budget.bytes(len.saturating_mul(size_of::<Value>()))?;
            Value::seq(
                seq.base(),
                (0..len).map(|index| seq.at(index % seq.len())).collect(),
            )
        }
        _ => {
            let mut out = Builder::new(budget);
            out.push_repeated(value.text()?, times)?;
            Ok(value.like(out.finish()?))
        }
    }
}
